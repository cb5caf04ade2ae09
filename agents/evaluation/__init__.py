"""Scores. The `Evaluator` carries out a plan with the solver or with sampled games."""
