"""Checks on actions, made before any table is touched."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.errors import InputError
from chase_env.rules import PASS, SWAP

Masks = NDArray[np.bool_]

_USUAL = {int, np.int64}  # Looked for first: this check runs on every step.
_IS_SWAP = {PASS: False, SWAP: True}


def both_actions(*batch: int) -> Masks:
    """[*batch, action]: a player may always pass, and always swap."""
    return np.ones((*batch, 2), np.bool_)


def read_action(action: Any) -> bool:
    """Whether one action is a swap. Integers count, alone or in an array or tensor of one; nothing else does."""
    value = action
    if type(value) not in _USUAL and hasattr(value, "item") and math.prod(getattr(value, "shape", (0,))) == 1:
        value = value.item()
    if (type(value) in _USUAL or isinstance(value, int)) and value in _IS_SWAP:
        return _IS_SWAP[value]
    raise InputError(f"an action must be 0 (pass) or 1 (swap), got {action!r}")


def read_actions(actions: Any, tables: int) -> NDArray[np.bool_]:
    """Whether each of a batch of actions is a swap."""
    array = np.asarray(actions.detach().cpu() if hasattr(actions, "detach") else actions)
    if array.shape not in ((tables,), (tables, 1)):
        raise InputError(f"actions must have shape ({tables},), one for each table, got {array.shape}")
    if array.dtype.kind not in "iub":
        raise InputError(f"actions must be the integers 0 (pass) or 1 (swap), got an array of {array.dtype}")
    array = array.reshape(tables)
    wrong = np.flatnonzero((array < PASS) | (array > SWAP))
    if len(wrong):
        raise InputError(f"an action must be 0 (pass) or 1 (swap), got {array[wrong[0]]} for table {wrong[0]}")
    return array.astype(np.bool_)
