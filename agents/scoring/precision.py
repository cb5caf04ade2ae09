"""Sampling until an interval is as narrow as was asked for. A precision is half of the interval's width."""

import math

from agents.naming import option
from agents.scoring.intervals import Z_95
from agents.scoring.limits import TooLargeError

MAX_GAMES = 10**9
MAX_PAIRED_GAMES = 10**8  # A comparison keeps a byte for each agent's result in each game.
FINEST = 1e-6  # Even a sample of regret needs more than MAX_GAMES to get below this.


def games_to_count(win_rate: float, precision: float) -> int:
    """Estimate the games that a count of wins needs. Refuse if they are too many."""
    return _within_the_limit(Z_95**2 * win_rate * (1 - win_rate) / precision**2, MAX_GAMES)


def games_needed(games: int, interval: tuple[float, float] | None, precision: float, most: int = MAX_GAMES) -> int:
    """Estimate the games that are needed in all, from the interval that so many gave. Refuse if they are too many."""
    low, high = interval or (0, 0)
    return _within_the_limit(games * ((high - low) / (2 * precision)) ** 2, most)


def _within_the_limit(games: float, most: int) -> int:
    if games > most:
        raise TooLargeError(
            f"that precision needs about {games:,.0f} games here, and the limit is {most:,}; "
            f"give a larger {option('precision')}"
        )
    return max(math.ceil(games), 1)
