"""The same as `chase eval`.

The scoring starts at `evaluate` in agents/api/scoring.py, and the exact sums are in agents/exact/solver.py.
For a learner that trains and is scored in one file, read examples/reinforce.py.
"""

import sys

from agents.cli.main import launch

if __name__ == "__main__":
    launch(["eval", *sys.argv[1:]])
