"""Reading an observation in compiled code, and finding its situation by the key that is made of it."""

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from chase_env.compiling.jit import inlined
from chase_env.game import engine
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, entry
from chase_env.game.rules import KING, MAX_COUNTERS

KeyIndex = tuple[Integers, Integers]  # A round's keys in order, and the situation that each stands for.


def index_keys(keys: Integers) -> KeyIndex:
    return np.sort(keys), np.argsort(keys)


def find_keys(index: KeyIndex, keys: Integers) -> tuple[NDArray[np.bool_], Integers]:
    """Which of `keys` are in the index, and the situations of those."""
    sorted_keys, situations = index
    at = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    known = sorted_keys[at] == keys
    return known, situations[at[known]]


@inlined
def read_dealer(seen: Observations, players: int) -> int:
    offset = 0
    while offset < players - 1 and seen[entry(layout.DEALER, offset, players)] < 0.5:
        offset += 1
    return offset


@inlined
def read_counters(seen: Observations, players: int, offset: int) -> int:
    return round(seen[entry(layout.COUNTERS, offset, players)] * MAX_COUNTERS)


@inlined
def read_order(seen: Observations, players: int, offsets: Integers, positions: Integers) -> int:
    """Fill in each position's seat, as an offset from the observer, and the reverse. Returns the survivors."""
    offset, survivors = read_dealer(seen, players), 0
    for _ in range(players):
        offset = offset + 1 if offset + 1 < players else 0
        offsets[survivors], positions[offset] = offset, survivors
        survivors += seen[entry(layout.ALIVE, offset, players)] > 0.5
    return survivors


@inlined
def read_outcome(seen: Observations, players: int, offset: int) -> int:
    for outcome in range(engine.PASSED, engine.REFUSED_BY_DECK + 1):
        if seen[entry(layout.OUTCOMES + outcome - engine.PASSED, offset, players)] > 0.5:
            return outcome
    return engine.WAITING


@inlined
def read_partner(seen: Observations, players: int, offset: int) -> int:
    """The offset of the seat that accepted this one's offer."""
    return (offset + round(seen[entry(layout.PARTNER, offset, players)] * players)) % players


@inlined
def read_given(seen: Observations, slot: int) -> int:
    return min(max(round(seen[layout.GIVEN + slot] * KING), 0), KING)


@inlined
def is_turn(seen: Observations, players: int, offsets: Integers, me: int, survivors: int) -> bool:
    """Whether the observer is the one to act."""
    if survivors < 2 or seen[layout.CARD] < 0.5 or me >= survivors or offsets[me] != 0:
        return False
    waited_for = me == 0 or read_outcome(seen, players, offsets[me - 1]) != engine.WAITING
    return waited_for and read_outcome(seen, players, 0) == engine.WAITING
