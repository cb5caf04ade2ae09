"""What plays Chase the Ace, and what scores it.

`__init__.pyi` lists the public names. Each is imported on first use, because torch takes seconds to load.
"""

from contextlib import suppress

import gymnasium
import lazy_loader

# Libraries that we import later need this module, and it cannot be imported once the main thread has ended.
with suppress(RuntimeError):
    import concurrent.futures.thread  # noqa: F401

__version__ = "0.1.0"

gymnasium.register("chase_env/ChaseTheAceTabular-v0", entry_point="agents:TabularEnv")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
