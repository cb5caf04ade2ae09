"""Numba's decorators, and the threads that run compiled code."""
