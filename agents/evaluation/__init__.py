"""Scores. A `Table` carries out a plan with the solver or with sampled games."""
