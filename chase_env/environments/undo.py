"""Leaving a game as it was when an opponent's policy fails half-way through a step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray


@contextmanager
def undone_on_failure(owners: Sequence[object], arrays: Sequence[NDArray[Any]]) -> Iterator[None]:
    """On an error, put back the owners' attributes, lists, dicts and generators, and what the arrays held."""
    attributes = []
    generators = []
    for owner in owners:
        if owner is None:
            continue
        saved = dict(vars(owner))
        for name, value in saved.items():
            if type(value) in (list, dict):
                saved[name] = value.copy()
            elif type(value) is np.random.Generator:
                generators.append(value)
        attributes.append((owner, saved))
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
