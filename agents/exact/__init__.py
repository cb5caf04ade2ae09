"""The solver: exact win rates, best responses and an equilibrium. docs/solver.md explains the method."""
