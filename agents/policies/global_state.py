"""Using state that belongs to the whole process, such as torch's generator, without disturbing the caller's."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

_TURNS = threading.RLock()  # Our threads take turns with the generators.


def without_compiling() -> AbstractContextManager[object]:
    """Make whatever `torch.compile` has wrapped run as plain code, which does not print pages for each bad input."""
    if "torch._dynamo" not in sys.modules:  # Then nothing has been compiled.
        return nullcontext()
    return sys.modules["torch"].compiler.set_stance("force_eager")


@contextmanager
def borrowed_torch() -> Iterator[None]:
    """Run torch on one thread, and put the thread count and the global generators back afterwards.

    With networks this small a second thread gains little, and its rounding would make the weights
    depend on the machine.
    """
    import torch

    with _TURNS, torch.random.fork_rng(devices=[]):
        threads = torch.get_num_threads()
        python_state = random.getstate()
        numpy_state = np.random.get_state()  # noqa: NPY002
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
