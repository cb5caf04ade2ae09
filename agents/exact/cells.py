"""Cells: the kinds of turn that a card player would tell apart. Lessons and strategy maps speak in these terms.

A cell has five coordinates, which are the axes of an array of `cell_shape`:

| axis | its places |
|---|---|
| card | Ace to King |
| trade | the player gave away no card, a higher one, one of the same rank, or a lower one |
| position | first, second and so on. The last place is the dealer's, however few players are left |
| survivors | two, three and so on |
| earlier swap | nobody before the player has chosen to swap in this round, or somebody has |
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from chase_env import View
from chase_env.game.rules import KING

TRADES = GAVE_NONE, GAVE_HIGHER, GAVE_EQUAL, GAVE_LOWER = range(4)


class Turns(NamedTuple):
    """What a player would say of some turns. A `View` has the same fields."""

    card: Integers
    lowest_given: Integers
    position: Integers
    survivors: Any
    earlier_swaps: Integers


def trade_of(turns: Turns | View) -> Integers:
    """Say for each turn how the lowest card that was given away compares with the card in hand."""
    compared = GAVE_EQUAL + np.sign(turns.card - turns.lowest_given)
    return np.where(turns.lowest_given == 0, GAVE_NONE, compared)


def cell_shape(players: int) -> tuple[int, ...]:
    return KING, len(TRADES), players, players - 1, 2


def cells_of(turns: Turns | View, players: int) -> Integers:
    """Return each turn's place in a flattened array of `cell_shape`."""
    is_dealer = turns.position == turns.survivors - 1
    position = np.where(is_dealer, players - 1, turns.position)
    cells = turns.card - 1, trade_of(turns), position, turns.survivors - 2, turns.earlier_swaps > 0
    return np.ravel_multi_index(cells, cell_shape(players), mode="clip")


def possible_cells(players: int) -> NDArray[np.bool_]:
    """Mark the cells whose coordinates do not contradict one another."""
    card, trade, position, survivors, earlier_swap = np.indices(cell_shape(players))
    card += 1
    survivors += 2
    possible = (position == players - 1) | (position < survivors - 1)
    possible &= (position > 0) | (earlier_swap == 0)  # Nobody acts before the first player.
    possible &= (trade == GAVE_NONE) | (earlier_swap == 1)  # Only a swap takes a card away.
    possible &= (trade != GAVE_HIGHER) | (card < KING)
    possible &= (trade != GAVE_LOWER) | (card > 1)
    return possible
