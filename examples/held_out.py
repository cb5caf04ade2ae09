"""A paper's table: methods that trained on the even thresholds, against those and against the odd ones.

Usage: python examples/held_out.py SWEEP_FOLDER
"""

import sys

import agents
from chase_env import Field

even = Field([f"threshold:{cutoff}" for cutoff in range(0, 14, 2)], draw="table")
odd = Field([f"threshold:{cutoff}" for cutoff in range(1, 14, 2)], draw="table")
result = agents.tournament([sys.argv[1], "tuned"], against={"even": even, "odd": odd, "threshold:6": "threshold:6"})
print(result.to_markdown())  # Or to_latex().
