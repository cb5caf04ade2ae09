"""To a threshold player a card is low (swap it), high, or a King. A set of those classes is a *mask* of bits."""

import numpy as np

from chase_env import Policy
from chase_env.compiling.jit import inlined
from chase_env.game.rules import DECK_SIZE, KING
from chase_env.players.play import chart_at, chart_of

LOW, HIGH, ROYAL = 1, 2, 4
PLAIN = LOW | HIGH
ANY = PLAIN | ROYAL
MASKS = ANY + 1

# ARRANGEMENTS[n, k] = n x (n - 1) x ... : the ways to deal k of n cards in order. Zero if k > n.
_FACTORS = np.maximum(np.arange(DECK_SIZE + 1.0)[:, None] - np.arange(2 * DECK_SIZE), 0)
ARRANGEMENTS = np.concatenate([np.ones((DECK_SIZE + 1, 1)), np.cumprod(_FACTORS, axis=1)], axis=1)


def cutoffs_of(policy: Policy, players: int) -> tuple[int, ...] | None:
    """Return the policy's cutoff for each number of survivors, if it plays as a threshold does."""
    if chart_of(policy) is None:
        return None
    cutoffs = [0, 0]
    for survivors in range(2, players + 1):
        chart = chart_at(policy, survivors)[1:]
        cutoffs.append(int(chart[:, 0].sum()))
        if not (chart == (np.arange(1, KING + 1) <= cutoffs[-1])[:, None]).all():
            return None
    return tuple(cutoffs)


@inlined
def class_of(rank: int, cutoff: int) -> int:
    if rank == KING:
        return ROYAL
    return LOW if rank <= cutoff else HIGH


@inlined
def swapped(cutoff: int) -> int:
    """Return the classes that a player with this cutoff swaps."""
    return ANY if cutoff == KING else LOW


@inlined
def arrangements(cards: int, dealt: int) -> float:
    return ARRANGEMENTS[max(cards, 0), dealt]
