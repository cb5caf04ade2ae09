"""Checks on actions, made before any table is touched."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.errors import InputError
from chase_env.game.rules import PASS, SWAP

Masks = NDArray[np.bool_]

_USUAL = {int, np.int64}  # Looked for first: this check runs on every step.


def both_actions(*batch: int) -> Masks:
    """Return a mask [*batch, action] that allows everything: a player may always pass, and always swap."""
    return np.ones((*batch, 2), np.bool_)


def read_action(action: Any) -> bool:
    """Tell whether one action is a swap. Integers count, alone or in an array or tensor of one; nothing else does."""
    if type(action) in _USUAL:
        value = int(action)
    elif hasattr(action, "item") and math.prod(getattr(action, "shape", (0,))) == 1:
        value = action.item()
    else:
        value = action
    if isinstance(value, int) and PASS <= value <= SWAP:
        return value == SWAP
    _refuse_a_prediction(action)
    raise InputError(f"an action must be 0 (pass) or 1 (swap), got {action!r}")


def read_actions(actions: Any, tables: int) -> NDArray[np.bool_]:
    """Tell whether each of a batch of actions is a swap."""
    _refuse_a_prediction(actions)
    array = np.asarray(actions.detach().cpu() if hasattr(actions, "detach") else actions)
    if array.shape not in ((tables,), (tables, 1)):
        raise InputError(f"actions must have shape ({tables},), one for each table, got {array.shape}")
    if array.dtype.kind not in "iub":
        raise InputError(f"actions must be the integers 0 (pass) or 1 (swap), got an array of {array.dtype}")
    array = array.reshape(tables)
    swaps = array.astype(np.bool_)
    if np.count_nonzero(array == SWAP) < np.count_nonzero(swaps):
        wrong = np.flatnonzero(array != swaps)[0]
        raise InputError(f"an action must be 0 (pass) or 1 (swap), got {array[wrong]} for table {wrong}")
    return swaps


def _refuse_a_prediction(actions: Any) -> None:
    if type(actions) is tuple and len(actions) == 2 and isinstance(actions[1], tuple | None):
        raise InputError("got a pair of action and state, as predict returns; write: action, _ = model.predict(obs)")
