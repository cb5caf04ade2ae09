"""Random streams small enough for every table to carry its own.

A stream is one 64-bit key, and its n-th number is a hash of the key and n (SplitMix64).
A round's shuffle therefore depends on the game's key and the round's number alone: not on
what anyone played, on the other tables, or on how the work is spread over threads.
"""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.compiling.jit import inlined
from chase_env.errors import InputError


def check_seed(seed: Any) -> int | None:
    """Return the seed as an int, or None for a fresh one."""
    if seed is None:
        return None
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed must be a whole number, 0 or more, got {seed!r}")
    return int(seed)


def new_keys(generator: np.random.Generator, count: int) -> NDArray[np.uint64]:
    """Draw a key for each of `count` games."""
    return generator.bit_generator.random_raw(count)


@inlined
def number(key: np.uint64, index: int) -> np.uint64:
    """Return the stream's number at `index`. It can serve as the key of another stream."""
    mixed = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inlined
def below(key: np.uint64, index: int, bound: int) -> np.int64:
    """Return the stream's number at `index`, as an integer in [0, bound)."""
    return np.int64(((number(key, index) >> np.uint64(8)) * np.uint64(bound)) >> np.uint64(56))


@inlined
def uniform(key: np.uint64, index: int) -> np.float64:
    """Return the stream's number at `index`, as a float in [0, 1)."""
    return np.float64(np.int64(number(key, index) >> np.uint64(11))) / 2.0**53
