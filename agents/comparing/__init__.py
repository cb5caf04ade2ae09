"""Comparing agents, and methods over their seeds: who is compared, against whom, and the table that results."""
