"""A user's table, or function of the state, as a policy."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from agents.exact.lines import Integers
from agents.exact.round import Floats
from agents.exact.strategy import FALLBACK
from agents.mdp.states import UNKNOWN, States
from agents.policies.adapter import are_distributions
from chase_env import PASS, SWAP
from chase_env.errors import InputError, describe_error
from chase_env.game.observation import Observations
from chase_env.game.rules import one_of, whole_number
from chase_env.players.answers import ROUNDING, PolicyError, to_numpy
from chase_env.players.functions import FunctionPolicy

Outputs = Literal["values", "probability"]
SwapChances = Callable[[Integers], Floats]  # From states to the chance of a swap in each.

OTHER_FORMS = "for any other form, give a function of the state, such as lambda state: Q[key_of(state)]"


class StatePolicy:
    """Plays by the number of the state. At a turn that is in no state, it plays FALLBACK."""

    def __init__(self, states: States, swap_chances: SwapChances) -> None:
        self.states = states
        self.swap_chances = swap_chances
        self.players = states.players

    def swap_probability(self, observations: Observations) -> Floats:
        found = self.states.find(observations)
        answers = FALLBACK.swap_probability(observations)
        known = (found != UNKNOWN) & (found != self.states.end)
        if known.any():
            answers[known] = self.swap_chances(found[known])
        return answers


def read_table(table: Any, states: int, outputs: Outputs | None) -> SwapChances:
    """Read a user's table. A function is asked anew at each turn, so the check by play can tell if it tosses coins."""
    if outputs is not None:
        one_of("outputs", outputs, get_args(Outputs))
    is_function = callable(table) and not isinstance(table, Mapping)
    entries = _ask(table, np.arange(states - 1)) if is_function else _entries(table, states)
    if outputs is None and _may_be_probabilities(entries[: states - 1]):
        raise InputError(
            "each row of the table sums to 1, so it may hold probabilities or Q-values; say which, with "
            'env.policy(table, outputs="probability") or env.policy(table, outputs="values")'
        )
    chances = _swap_chances(entries, outputs)
    return partial(_live_chances, table, outputs) if is_function else chances.take


def _may_be_probabilities(entries: Floats) -> bool:
    """Tell whether these are pairs that could be probabilities, and would play otherwise if they were Q-values."""
    if entries.ndim != 2:
        return False
    pairs = entries[entries.any(axis=1)]  # A state that was never visited may have been left as zeros.
    return len(pairs) > 0 and are_distributions(pairs) and not np.isin(pairs, (0, 1)).all()


def _live_chances(function: Callable[[int], Any], outputs: Outputs | None, states: Integers) -> Floats:
    return _swap_chances(_ask(function, states), outputs)


def _ask(function: Callable[[Any], Any], states: Integers) -> Floats:
    try:
        return np.asarray(
            FunctionPolicy("table", function, batched=False).swap_probability(states.tolist()), np.float64
        )
    except Exception as error:
        raise PolicyError(f"the function of the state failed: {describe_error(error)}") from error


def _entries(table: Any, states: int) -> Floats:
    wanted = f"the table must be pairs of shape ({states}, 2), or actions or chances of a swap of shape ({states},)"
    try:
        entries = to_numpy(_listed(table, states) if isinstance(table, Mapping) else table).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}; {error}; {OTHER_FORMS}") from error
    if entries.shape not in ((states, 2), (states,)):
        raise InputError(f"{wanted}, got shape {entries.shape}; {OTHER_FORMS}")
    return entries


def _listed(table: Mapping[Any, Any], states: int) -> Floats:
    """Turn a dict by state, or by state and action, into an array. JSON may have turned its keys into text."""
    cells: dict[tuple[int, ...], Any] = {}
    for key, entry in table.items():
        parts = key if isinstance(key, tuple) else (key,)
        if isinstance(entry, Mapping):
            cells |= {_cell((*parts, action), states): value for action, value in entry.items()}
        else:
            cells[_cell(parts, states)] = entry
    if any(len(cell) > 1 for cell in cells):  # It is by state and action.
        entries = np.zeros((states, 2))
    else:
        first_entry = next(iter(cells.values()), 0)
        entries = np.zeros((states, *np.shape(first_entry)))
    for cell, value in cells.items():
        if np.shape(value) != entries[cell].shape:
            raise InputError(f"the entry of state {cell[0]} has another shape than the others")
        entries[cell] = value
    return entries


def _cell(key: tuple[Any, ...], states: int) -> tuple[int, ...]:
    """Check a dict's key, and return it as an index: a state, or a state and an action."""
    parts = []
    for part in key:
        is_digits = isinstance(part, str) and part.isdecimal()
        parts.append(int(part) if is_digits else part)
    state, *actions = parts
    if len(actions) > 1:
        raise InputError(f"a dict's key must be a state, or a state and an action, got {key!r}")
    state = whole_number("the state in a dict's key", state, 0, states - 1)
    return state, *(whole_number("the action in a dict's key", action, PASS, SWAP) for action in actions)


def _swap_chances(entries: Floats, outputs: Outputs | None) -> Floats:
    if np.isnan(entries).any():
        raise PolicyError("the table holds NaN; has its training diverged?")
    if entries.ndim == 1 and outputs != "values":
        if entries.min() < -ROUNDING or entries.max() > 1 + ROUNDING:
            raise PolicyError(
                "a table with one entry a state must hold actions or chances of a swap, "
                f"got values from {entries.min()} to {entries.max()}"
            )
        return entries.clip(0, 1)
    if entries.shape[1:] != (2,):
        raise PolicyError(f"each entry must be a pair, for a pass and for a swap, got shape {entries.shape[1:]}")
    if outputs != "probability":
        return (entries[:, SWAP] > entries[:, PASS]).astype(np.float64)
    if entries.any() and not are_distributions(entries[entries.any(axis=1)]):
        raise PolicyError(
            'the pairs of the table do not sum to 1, so they are not probabilities; give outputs="values"'
        )
    return entries[:, SWAP].clip(0, 1)
