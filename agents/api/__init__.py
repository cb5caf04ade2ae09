"""The public functions for scoring. Each loads its arguments, and hands them to a `Scorer`."""
