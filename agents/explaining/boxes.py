"""Choosing the box of cells for a lesson. docs/reference/methods.md gives the reasons for its rules.

Arrays of boxes have the five axes of the cells, with a span at each place where the cells have a single value.
"""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.cells import cell_shape
from agents.exact.round import Floats
from agents.explaining.wording import Box, Span, sentence_of
from chase_env.game.rules import SWAP

MOST_WORDS = 25
NEARLY_BEST = 0.98  # A box is a candidate if its sum is at least this share of the greatest.
WORTH_AN_END = 1.5  # A span stops short of its axis's end only if that makes the habit this much more frequent in it.
SUM_WEIGHT = 10  # So that the 2% between candidates' sums counts for half of an end.
TIE_BREAK = 1e-9  # Of boxes that cover the same turns, the smaller one makes fewer claims.
# At a large table, spans of positions and of survivors start only at these places, or at the last.
STARTS = (0, 1, 2, 3, 4, 5, 6, 8, 13, 23)


class Advice(NamedTuple):
    """What it would do to force one action, as arrays of `cell_shape`."""

    worth: Floats  # What each cell counts for a box that holds it.
    turns: Floats  # How many times a game the agent meets each cell.
    changed_turns: Floats  # How many of those it now plays otherwise.
    contradicts: NDArray[np.bool_]  # The cells that another lesson gives to the other action.


def best_box(advice: Advice, players: int) -> tuple[float, Box] | None:
    """Choose the box in which to give this advice, and return its sum with it. Return None if no box gains."""
    spans = _spans(players)
    too_costly = -1 - np.abs(advice.worth).sum()
    sums = _sum_in_each_box(np.where(advice.contradicts, too_costly, advice.worth), spans)
    sums[_word_counts(players) > MOST_WORDS] = 0
    if (greatest := sums.max()) <= TIE_BREAK:
        return None

    candidates = np.unravel_index(np.flatnonzero(sums >= NEARLY_BEST * greatest), sums.shape)
    firsts = np.array([axis_spans[chosen, 0] for axis_spans, chosen in zip(spans, candidates, strict=True)])
    lasts = np.array([axis_spans[chosen, 1] for axis_spans, chosen in zip(spans, candidates, strict=True)])
    lengths = np.array(cell_shape(players))[:, None]
    ends = (firsts > 0).sum(axis=0) + (lasts < lengths - 1).sum(axis=0)
    habit = _sum_in(advice.changed_turns, firsts, lasts) / _sum_in(advice.turns, firsts, lasts)

    merit = np.log(habit) - np.log(WORTH_AN_END) * ends
    merit += SUM_WEIGHT * sums[candidates] / greatest
    merit -= TIE_BREAK * (lasts - firsts).sum(axis=0)
    best = merit.argmax()
    box = Box(*map(Span, firsts[:, best].tolist(), lasts[:, best].tolist()))
    return float(sums[candidates][best]), box


@cache
def _spans(players: int) -> list[NDArray[np.int64]]:
    """List the spans along each axis, as an array [span, (first, last)]."""
    cards, trades, positions, survivors, earlier_swap = cell_shape(players)
    return [
        _spans_from(list(range(cards)), cards),
        _spans_from(list(range(trades)), trades),
        _spans_from([start for start in STARTS if start < positions - 1] + [positions - 1], positions),
        _spans_from([start for start in STARTS if start < survivors - 1] + [survivors - 1], survivors),
        _spans_from(list(range(earlier_swap)), earlier_swap),
    ]


def _spans_from(starts: list[int], length: int) -> NDArray[np.int64]:
    """Cut an axis into pieces at `starts`, and list every run of pieces."""
    lasts = [start - 1 for start in starts[1:]] + [length - 1]
    pieces = combinations_with_replacement(range(len(starts)), 2)
    return np.array([(starts[low], lasts[high]) for low, high in pieces])


def _sum_in_each_box(values: Floats, spans: list[NDArray[np.int64]]) -> Floats:
    """Sum the values in every box, one axis at a time. A span's sum is the difference of two running totals."""
    for axis in reversed(range(values.ndim)):
        totals = np.insert(values.cumsum(axis), 0, 0, axis)
        firsts, lasts = spans[axis].T
        values = totals.take(lasts + 1, axis) - totals.take(firsts, axis)
    return values


def _sum_in(values: Floats, firsts: NDArray[np.int64], lasts: NDArray[np.int64]) -> Floats:
    """Sum the values in some boxes, which are given as arrays [axis, box].

    Take running totals along every axis. A box's sum is then those at its corners, with alternating signs.
    """
    totals = np.pad(values, (1, 0))
    for axis in range(values.ndim):
        totals = totals.cumsum(axis)
    sums = np.zeros(firsts.shape[1])
    for is_near in np.ndindex((2,) * values.ndim):
        corner = np.where(np.array(is_near)[:, None], firsts, lasts + 1)
        sums += (-1) ** sum(is_near) * totals[tuple(corner)]
    return sums


@cache
def _word_counts(players: int) -> NDArray[np.int8]:
    """Count the words in each box's sentence, or at most a few too many.

    The words about the player's card do not depend on those about the table, so each half is counted alone.
    """
    spans_by_axis = []
    for axis in _spans(players):
        spans_by_axis.append([Span(*ends) for ends in axis.tolist()])
    cards, trades, positions, survivors, earlier_swap = spans_by_axis
    whole = Box(*(Span(0, length - 1) for length in cell_shape(players)))

    def words(**spans: Span) -> int:
        return len(sentence_of(SWAP, whole._replace(**spans), players).split())

    about_the_card = np.zeros((len(cards), len(trades), 1, 1, len(earlier_swap)), np.int8)
    for card, trade, _, _, swap in np.ndindex(about_the_card.shape):
        about_the_card[card, trade, 0, 0, swap] = words(
            cards=cards[card], trades=trades[trade], earlier_swap=earlier_swap[swap]
        )
    about_the_table = np.zeros((len(positions), len(survivors), 1), np.int8)
    an_ace = Span(0, 0)
    for position, left, _ in np.ndindex(about_the_table.shape):
        with_the_table = words(cards=an_ace, positions=positions[position], survivors=survivors[left])
        about_the_table[position, left] = with_the_table - words(cards=an_ace)
    return about_the_card + about_the_table
