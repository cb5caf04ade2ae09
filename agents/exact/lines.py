"""Every way that a round can go, found by playing it on the engine.

Only Kings change how cards move. So once it is fixed which cards are Kings and who swaps, the
engine can play the round with *labels* in place of the other cards, and show who sees which card
and who ends with it. Such a play is a *line*. The solver knows the rules only through its lines.

A slot is a place in the deck as it is dealt: slot p goes to position p, and the cards to draw follow.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from chase_env import Rules
from chase_env.compiling.jit import compiled, inlined
from chase_env.game import engine
from chase_env.game.engine import NO_CARD, NO_DECKS, Table, Tables
from chase_env.game.rules import DECK_SIZE, KING, SUITS

Integers = NDArray[np.int64]

FIRST_LABEL = KING + 1  # Slot s holds the label FIRST_LABEL + s, unless it holds a King.
MOST_DRAWS = SUITS + 1  # Only the dealer, and those with nothing but Kings after them, reach the deck.
VIEW = 3  # A player decides on the card in hand and at most two given away.


@dataclass(frozen=True)
class Lines:
    """The ways that a round can be played, with one in each row. Cards are labels, KING or NO_CARD."""

    cards: Integers  # [line, slot]
    swaps: NDArray[np.bool_]  # [line, position]
    views: Integers  # [line, position, VIEW]: what the player has seen when their turn comes.
    turns: Integers  # [line, position, (outcome, partner)]: what the table sees of that turn.
    shown_kings: Integers  # [line, position]: who has shown a King before that turn, as bits.
    hands: Integers  # [line, position]: the cards at the showdown.
    draws: Integers  # [line]: how many cards left the top of the deck.


def play_lines(rules: Rules, survivors: int) -> Lines:
    slots = survivors + MOST_DRAWS
    places = [kings for count in range(SUITS + 1) for kings in combinations(range(slots), count)]
    deals = np.tile(FIRST_LABEL + np.arange(slots), (len(places), 1))
    for deal, kings in zip(deals, places, strict=True):
        deal[list(kings)] = KING
    choices = (np.arange(2**survivors)[:, None] >> np.arange(survivors)) & 1 == 1

    cards = np.repeat(deals, len(choices), axis=0)
    swaps = np.tile(choices, (len(deals), 1))
    views = np.zeros((*swaps.shape, VIEW), np.int64)
    turns = np.zeros((*swaps.shape, 2), np.int64)
    kings_shown, hands = np.zeros((2, *swaps.shape), np.int64)
    draws = np.zeros(len(cards), np.int64)
    tables = engine.new_tables(replace(rules, players=survivors), 1)
    _play(tables, np.ones(survivors, np.int8), cards, swaps, views, turns, kings_shown, hands, draws)

    # Plays that differ only in cards that stay in the deck are one line.
    keep = ~((cards == KING) & (np.arange(slots) >= survivors + draws[:, None])).any(axis=1)
    return Lines(*(array[keep] for array in (cards, swaps, views, turns, kings_shown, hands, draws)))


@inlined
def lay_out(table: Table, counters: NDArray[np.int8], cards: Integers) -> None:
    """Start a round that the last seat deals, with these cards in the slots."""
    engine.start_game(table, np.uint64(0), table.players - 1, counters, NO_DECKS)
    for slot in range(len(cards)):
        table.deck[slot] = cards[slot]
    engine.hand_out(table, DECK_SIZE)


@inlined
def shown_kings(table: Table) -> int:
    """Return the seats that have shown a King, as bits."""
    seats = 0
    for seat in range(table.players):
        seats |= table.seats[seat].showed_king << seat
    return seats


@compiled
def _play(
    tables: Tables,
    counters: NDArray[np.int8],
    cards: Integers,
    swaps: NDArray[np.bool_],
    views: Integers,
    turns: Integers,
    kings_shown: Integers,
    hands: Integers,
    draws: Integers,
) -> None:
    table = tables[0]
    for line in range(len(cards)):
        lay_out(table, counters, cards[line])
        for position in range(table.players):
            player = table.seats[position]
            assert player.given[VIEW - 1] == NO_CARD
            views[line, position, 0] = player.card
            views[line, position, 1] = player.given[0]
            views[line, position, 2] = player.given[1]
            kings_shown[line, position] = shown_kings(table)
            engine.take_turn(table, swaps[line, position])
            turns[line, position, 0], turns[line, position, 1] = player.outcome, player.partner
        for position in range(table.players):
            hands[line, position] = table.seats[position].card
        draws[line] = table.top - table.players
