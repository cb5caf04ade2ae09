"""Reading an observation in compiled code, and finding its situation by the code that is made of it."""

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from chase_env.compiling.jit import inlined
from chase_env.game import engine
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, entry
from chase_env.game.rules import KING, MAX_COUNTERS


class SituationIndex:
    """Finds a round's situations by their codes, whose bits from `first_king_bit` on tell who has shown a King.

    Under most rules the turns so far tell that too. Those bits are then left out, unless `always_kings`.
    """

    def __init__(self, codes: Integers, first_king_bit: int, always_kings: bool = False) -> None:
        self._bits = (1 << first_king_bit) - 1
        if always_kings or len(np.unique(codes & self._bits)) < len(codes):
            self._bits = -1
        self.situations = np.argsort(codes & self._bits)
        self.codes = codes[self.situations] & self._bits

    def find(self, codes: Integers) -> tuple[NDArray[np.bool_], Integers]:
        """Return which of `codes` are in the index, and the situations of those."""
        codes = codes & self._bits
        at = np.searchsorted(self.codes, codes).clip(max=len(self.codes) - 1)
        known = self.codes[at] == codes
        return known, self.situations[at[known]]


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
    offset = read_dealer(seen, players)
    survivors = 0
    for _ in range(players):
        offset = offset + 1 if offset + 1 < players else 0
        offsets[survivors] = offset
        positions[offset] = survivors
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
    """Return the offset of the seat that accepted this one's offer."""
    return (offset + round(seen[entry(layout.PARTNER, offset, players)] * players)) % players


@inlined
def read_shown_kings(seen: Observations, players: int) -> int:
    """Return who has shown a King, with a bit for each survivor from the observer leftwards."""
    shown = survivors = 0
    for offset in range(players):
        shown |= (seen[entry(layout.SHOWED_KING, offset, players)] > 0.5) << survivors
        survivors += seen[entry(layout.ALIVE, offset, players)] > 0.5
    return shown


@inlined
def read_given(seen: Observations, slot: int) -> int:
    return min(max(round(seen[layout.GIVEN + slot] * KING), 0), KING)


@inlined
def is_turn(seen: Observations, players: int, offsets: Integers, me: int, survivors: int) -> bool:
    """Tell whether the observer is the one to act."""
    if survivors < 2 or seen[layout.CARD] < 0.5 or me >= survivors or offsets[me] != 0:
        return False
    waited_for = me == 0 or read_outcome(seen, players, offsets[me - 1]) != engine.WAITING
    return waited_for and read_outcome(seen, players, 0) == engine.WAITING
