"""The same as `chase train`.

The training loop is `_learn` in agents/learning/training.py, and PPO's settings are in agents/learning/ppo.py.
For a whole learner in one file, read examples/reinforce.py.
"""

import sys

from agents.cli.main import launch

if __name__ == "__main__":
    launch(["train", *sys.argv[1:]])
