"""Agents that play Chase the Ace, and their exact scores.

`evaluate` gives any agent's win rate. `train` runs one of our learners, a `Recorder` follows a training loop of your
own, and `make_report` draws the results. `AnswerKey`, `true_values` and `TabularEnv` give what the solver knows.
"""

from contextlib import suppress

import gymnasium
import lazy_loader

# Libraries that we import later need this module, and it cannot be imported once the main thread has ended.
with suppress(RuntimeError):
    import concurrent.futures.thread  # noqa: F401

__version__ = "0.5.0"

gymnasium.register("chase_env/ChaseTheAceTabular-v0", entry_point="agents:TabularEnv")

# `__init__.pyi` lists the public names. Each is imported on first use, because torch takes seconds to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
