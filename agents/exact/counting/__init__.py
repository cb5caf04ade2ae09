"""Rounds against thresholds, solved by counting cards instead of searching deals."""
