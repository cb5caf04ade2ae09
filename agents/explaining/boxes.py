"""A box of turns: a range of cards, of trades, of positions and of survivors. Finding the best, and saying it."""

from itertools import combinations

import numpy as np

from agents.exact.overlay import HIGHER, NO_HIGHER, NO_TRADE
from agents.exact.round import Floats
from agents.text import ordinal
from chase_env.game.rules import KING, SWAP
from chase_env.rendering.narration import a_card

Box = tuple[tuple[int, int], ...]  # The start and the stop along each axis of an array of `cell_shape`.
MOST_EDGES = 14  # Along one axis. At a larger table, ranges start and end only at so many places.
WORTH_OF_AN_END = (2, 1, 1, 1)  # By axis. A needless range of cards misleads most.
TRADES = {
    (NO_TRADE, NO_TRADE): "you gave no card away",
    (NO_TRADE, NO_HIGHER): "your card is not higher than one that you gave away",
    (NO_HIGHER, NO_HIGHER): "you gave a card away and hold no higher one",
    (NO_HIGHER, HIGHER): "you gave a card away",
    (HIGHER, HIGHER): "your card is higher than one that you gave away",
}


def best_box(gains: Floats, slack: float) -> tuple[float, Box]:
    """Find the box whose cells gain most, and return its sum with it.

    A range that reaches an end of its axis is shorter to say, so each such end may cost the share `slack` of the sum.
    Among sentences as short, the narrower box leaves more to later lessons. A box of everything leaves nothing.
    """
    ranges = [_ranges(length) for length in gains.shape]
    sums = gains
    brevity = np.zeros(())
    for length, (starts, stops), worth in zip(gains.shape, ranges, WORTH_OF_AN_END, strict=True):
        before = np.concatenate([np.zeros_like(sums[:1]), sums.cumsum(axis=0)])
        sums = np.moveaxis(before[stops] - before[starts], 0, -1)  # The first axis is now one of ranges, and goes last.
        brevity = brevity[..., None] + worth * (starts == 0) + worth * (stops == length) - (stops - starts) / 1000
    brevity.flat[brevity.argmax()] -= 1.5  # The box of everything.
    best = np.unravel_index(np.argmax(sums + slack * sums.max() * brevity), sums.shape)
    return sums[best], tuple(
        (int(starts[one]), int(stops[one])) for (starts, stops), one in zip(ranges, best, strict=True)
    )


def _ranges(length: int) -> np.ndarray:
    """Return the starts and the stops of an axis's ranges. The last place, which may be the dealer's, is one."""
    edges = sorted({*np.linspace(0, length - 1, MOST_EDGES - 1).round().astype(int).tolist(), length})
    return np.array(list(combinations(edges, 2))).T


def sentence(action: int, box: Box, players: int) -> str:
    """Say what to do in a box. A range that is whole is left out."""
    (card, top_card), trades, (position, last_position), (fewest, most) = ((start, stop - 1) for start, stop in box)
    cards = _span(a_card(card + 1), a_card(top_card + 1), card == 0, top_card == KING - 1, "lower", "higher")
    left = _span(str(fewest + 2), str(most + 2), fewest == 0, most == players - 2, "fewer", "more")
    clauses = [
        cards and f"you hold {cards}",
        TRADES.get(trades),
        _places(position, last_position, dealer=players - 1),
        left and f"{left} players are left",
    ]
    verb = "Swap" if action == SWAP else "Pass"
    said = ", and ".join(filter(None, clauses))
    return f"{verb} when {said}." if said else f"{verb} in every case that is left."


def _span(low: str, high: str, from_the_start: bool, to_the_end: bool, less: str, more: str) -> str:
    if from_the_start and to_the_end:
        return ""
    if low == high:
        return low
    return f"{high} or {less}" if from_the_start else f"{low} or {more}" if to_the_end else f"{low} to {high}"


def _places(first: int, last: int, dealer: int) -> str:
    """Say a range of positions. The dealer has the last of them, however few players are left."""
    if first == dealer:
        return "you are the dealer"
    if last == dealer:
        return f"you are the dealer or act {ordinal(first + 1)} or later" if first else ""
    if first == last == 0:
        return "you act first"
    turns = (
        ordinal(first + 1)
        if first == last
        else f"{ordinal(first + 1)} {'or' if last == first + 1 else 'to'} {ordinal(last + 1)}"
    )
    return "you are not the dealer" if (first, last) == (0, dealer - 1) else f"you act {turns} but are not the dealer"
