"""What players learn at a showdown: which card each seat passed with, or chose to swap.

Trades are public, so a card that is shown at the showdown can be traced back to everyone who decided on it. A card that
went into the deck is known only to those who held it, unless it was shown as a King.

An observer's memory is laid out as it ends their observation; docs/memory.md has the table of its slices. Each entry
is kept as a byte that counts in eighths, since floats for every seat would not fit the processor's cache.
"""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from chase_env.compiling.jit import inlined, unsigned
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game.engine import DREW, PASSED, REFUSED_BY_DECK, TRADED, Table
from chase_env.game.rules import DECK_SIZE, KING, one_of

Memory = Literal["round", "game"]
KINDS: tuple[Memory, ...] = get_args(Memory)
Memories = NDArray[np.uint8]  # [observer, entry], for the first so many seats of one table.

MOST_COUNTED = 8  # This is 1 in an observation.
# The length of the slice `rounds`. Both are odd, so no observation with memory is as long as one without.
ROUNDS_COUNTED = {"round": 1, "game": 7}
MOST_BYTES = 2**30

# These slices come first. Then `kept` and `swapped`, with KING entries a seat, and last `rounds`.
HIGHEST_SWAPPED, LOWEST_KEPT, COUNTS = 0, KING, 2 * KING
# [rank, place]: the thermometers of those first two slices.
RANKS_UP_TO = MOST_COUNTED * np.tri(KING + 1, KING, -1, np.uint8)
RANKS_FROM = MOST_COUNTED - MOST_COUNTED * np.tri(KING + 2, KING, -2, np.uint8)


def check_memory(memory: Any) -> Memory | None:
    one_of("memory", memory, (None, *KINDS))
    return memory


def memory_slices(players: int, memory: Memory | None) -> dict[str, int]:
    """Return the length of each slice of memory, in order."""
    if memory is None:
        return {}
    counts = {"kept": players * KING, "swapped": players * KING}
    return {"highest_swapped": KING, "lowest_kept": KING, **counts, "rounds": ROUNDS_COUNTED[memory]}


def memory_size(players: int, memory: Memory | None) -> int:
    return sum(memory_slices(players, memory).values())


def new_memories(tables: int, observers: int, players: int, memory: Memory | None) -> Memories:
    """Make blank memories [table, observer, entry]. Without `memory`, no table has an observer."""
    size = memory_size(players, memory)
    each = 4 * observers * size  # The bytes at one table, once they are observations.
    if each * tables > MOST_BYTES:
        raise InputError(
            f"with memory at {players} players, there can be {MOST_BYTES // each:,} tables, got {tables:,}"
        )
    return np.zeros((tables, observers if memory else 0, size), np.uint8)


def as_entries(memories: Memories) -> NDArray[np.float32]:
    """Turn memories into the numbers that an observation has."""
    return memories * np.float32(1 / MOST_COUNTED)


@inlined
def forget(memories: Memories) -> None:
    for observer in range(len(memories)):
        for index in range(memories.shape[1]):
            memories[observer, index] = 0


@inlined
def recall(memories: Memories, observer: int, out: NDArray[np.float32]) -> None:
    """Write an observer's memory at the end of their observation."""
    memory = memories[unsigned(observer)]
    end = out[len(out) - memories.shape[1] :]
    for index in range(len(memory)):
        end[index] = np.float32(memory[index]) * np.float32(1 / MOST_COUNTED)


@inlined
def remember(table: Table, memories: Memories) -> None:
    """Add this round. Call it after the dealer's turn, and before `finish_round` clears the hands."""
    players = engine.seat_count(table)
    first_round = COUNTS + 2 * players * KING
    rounds = memories.shape[1] - first_round
    if rounds == 1:
        forget(memories)
    trace_cards(table)
    for observer in range(len(memories)):
        memory = memories[observer]
        me = table.seats[observer]
        memory[unsigned(first_round + min(table.round, rounds - 1))] = MOST_COUNTED
        highest_swapped = 0
        lowest_kept = KING + 1
        for seat in range(players):  # The cards are random, so this loop avoids branches, which would be mispredicted.
            player = table.seats[seat]
            card = table.seats[player.decided_on]
            # A card reaches the deck only by its holders' own offers, so all who held it decided on it.
            was_mine = (me.counters > 0) & (me.decided_on == player.decided_on)
            is_known = (player.counters > 0) & (was_mine | (not card.is_unseen))
            swapped = player.outcome != PASSED
            rank = dealt_rank(card)
            offset = seat - observer + players * (seat < observer)
            at = unsigned((COUNTS + (players * swapped + offset) * KING + rank - 1) * is_known)
            memory[at] += is_known & (memory[at] < MOST_COUNTED)
            is_anothers = is_known & (offset > 0)
            highest_swapped = max(highest_swapped, rank * (is_anothers & swapped))
            lowest_kept = min(lowest_kept, rank if is_anothers & (not swapped) else KING + 1)
        for place in range(KING):
            memory[HIGHEST_SWAPPED + place] |= RANKS_UP_TO[highest_swapped, place]
            memory[LOWEST_KEPT + place] |= RANKS_FROM[lowest_kept, place]


@inlined
def trace_cards(table: Table) -> None:
    """Go through the round's turns again, and know each card by the seat that it was dealt to.

    This finds the card that each player `decided_on`, and whether each card `is_unseen` by those who never held it.
    Nobody decides on a card from the deck, because whoever draws one has had their turn.
    """
    for seat in range(engine.seat_count(table)):
        table.seats[seat].holds = table.seats[seat].decided_on = seat
        table.seats[seat].is_unseen = False
    later_draws = 0
    for seat in range(engine.seat_count(table)):
        later_draws += table.seats[seat].outcome == DREW or table.seats[seat].outcome == REFUSED_BY_DECK
    seat = table.dealer
    for _ in range(table.survivors):
        seat = engine.left_of(table, seat)
        player = table.seats[seat]
        player.decided_on = player.holds
        later_draws -= player.outcome == DREW or player.outcome == REFUSED_BY_DECK
        if player.outcome == TRADED:
            partner = table.seats[player.partner]
            player.holds, partner.holds = partner.holds, player.holds
        elif player.outcome == DREW:  # At the largest tables, the deck is so thin that the card comes up again.
            table.seats[player.holds].is_unseen = later_draws < DECK_SIZE - table.survivors
    for seat in range(engine.seat_count(table)):
        card = table.seats[table.seats[seat].decided_on]
        if table.seats[seat].showed_king and dealt_rank(card) == KING:
            card.is_unseen = False


@inlined
def dealt_rank(player: Any) -> int:
    return np.int64(player.given[0] if player.given_count else player.card)  # type: ignore[return-value]
