"""Leaving a game as it was when an opponent's policy fails half-way through a step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray


@contextmanager
def undone_on_failure(owners: Sequence[object], arrays: Sequence[NDArray[Any]]) -> Iterator[None]:
    """On an error, put back the owners' attributes, lists, dicts and generators, and what the arrays held."""
    attributes = [
        (owner, {name: value.copy() if type(value) in (list, dict) else value for name, value in vars(owner).items()})
        for owner in owners
        if owner is not None
    ]
    generators = [value for _, saved in attributes for value in saved.values() if type(value) is np.random.Generator]
    states = [generator.bit_generator.state for generator in generators]
    contents = [array.copy() for array in arrays]
    try:
        yield
    except BaseException:
        for owner, saved in attributes:
            owner.__dict__ = saved
        for generator, state in zip(generators, states, strict=True):
            generator.bit_generator.state = state
        for array, content in zip(arrays, contents, strict=True):
            array[...] = content
        raise
