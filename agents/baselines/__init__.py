"""The heuristics that learners are measured against, a file for each."""
