"""Using Stable-Baselines3, which works on global state, without disturbing the caller's."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from agents.policies.process_state import PROCESS_STATE


@contextmanager
def borrowed_torch() -> Iterator[None]:
    """Run torch on one thread, and put the thread count and the global generators back afterwards.

    With networks this small a second thread gains little, and its rounding would make the weights
    depend on the machine. Another thread waits its turn, or the two would draw from one generator.
    """
    with PROCESS_STATE, _restored():
        yield


@contextmanager
def _restored() -> Iterator[None]:
    threads = torch.get_num_threads()
    python_state, numpy_state, torch_state = random.getstate(), np.random.get_state(), torch.get_rng_state()  # noqa: NPY002
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        torch.set_rng_state(torch_state)
