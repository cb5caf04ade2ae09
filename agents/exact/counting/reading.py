"""Reading an observation in the order of play, without the empty seats."""

from agents.exact.lines import Integers
from chase_env import engine
from chase_env import observation as layout
from chase_env.jit import compiled
from chase_env.observation import Observations, entry
from chase_env.rules import KING


@compiled
def read_order(seen: Observations, players: int, offsets: Integers, positions: Integers) -> int:
    """Fill in each position's seat, as an offset from the observer, and the reverse. Returns the survivors."""
    offset = 0
    while offset < players - 1 and seen[entry(layout.DEALER, offset, players)] < 0.5:
        offset += 1
    survivors = 0
    for _ in range(players):
        offset = offset + 1 if offset + 1 < players else 0
        offsets[survivors], positions[offset] = offset, survivors
        survivors += seen[entry(layout.ALIVE, offset, players)] > 0.5
    return survivors


@compiled
def read_outcome(seen: Observations, players: int, offset: int) -> int:
    for outcome in range(engine.PASSED, engine.REFUSED_BY_DECK + 1):
        if seen[entry(layout.OUTCOMES + outcome - engine.PASSED, offset, players)] > 0.5:
            return outcome
    return engine.WAITING


@compiled
def read_partner(seen: Observations, players: int, offset: int) -> int:
    """The offset of the seat that accepted this one's offer."""
    return (offset + round(seen[entry(layout.PARTNER, offset, players)] * players)) % players


@compiled
def read_given(seen: Observations, slot: int) -> int:
    return min(max(round(seen[layout.GIVEN + slot] * KING), 0), KING)


@compiled
def is_turn(seen: Observations, players: int, offsets: Integers, me: int, survivors: int) -> bool:
    """Whether the observer is the one to act."""
    if survivors < 2 or seen[layout.CARD] < 0.5 or me >= survivors or offsets[me] != 0:
        return False
    waited_for = me == 0 or read_outcome(seen, players, offsets[me - 1]) != engine.WAITING
    return waited_for and read_outcome(seen, players, 0) == engine.WAITING
