"""Differences between agents that played the same deals. Much of the luck of the cards cancels out."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from agents.evaluation.sampling import SHARES, Z_95, Finishes

MAX_PAIRED_GAMES = 10**8  # Each agent's result in each game takes a byte.
GAMES_AT_ONCE = 2**20
CLEAR_GAP = 4  # Standard errors between the yardsticks, under which a share of that distance means nothing.


@dataclass(frozen=True)
class Comparison:
    difference: float  # The first agent's win rate, less the second's.
    interval: tuple[float, float] | None = None  # 95%; None when exact.

    @property
    def method(self) -> Literal["exact", "sampled"]:
        return "exact" if self.interval is None else "sampled"


@dataclass(frozen=True)
class Headroom:
    """The share of the distance from the best threshold to the ceiling that an agent covers."""

    share: float
    interval: tuple[float, float] | None = None


def headroom_record(headroom: Headroom | None, ceiling: str | None) -> dict[str, Any]:
    share, interval = (headroom.share, headroom.interval) if headroom else (None, None)
    return {"headroom": share, "headroom_interval": interval, "ceiling": ceiling}


def paired_difference(first: Finishes, second: Finishes) -> Comparison:
    """Half a game each way is added to the spread, which keeps the interval honest for agents that seldom differ."""
    games, total, squares = len(first), 0.0, 1.0
    for start in range(0, games, GAMES_AT_ONCE):
        gaps = SHARES[first[start : start + GAMES_AT_ONCE]] - SHARES[second[start : start + GAMES_AT_ONCE]]
        total, squares = total + float(gaps.sum()), squares + float(np.square(gaps).sum())
    mean = total / games
    half = Z_95 * math.sqrt((squares / games - mean**2) / games)
    return Comparison(mean, (max(mean - half, -1.0), min(mean + half, 1.0)))


def paired_headroom(agent: Finishes, threshold: Finishes, ceiling: Finishes) -> Headroom | None:
    """A ratio of two mean differences, with the delta method's interval."""
    lead, gap = SHARES[agent] - SHARES[threshold], SHARES[ceiling] - SHARES[threshold]
    if gap.sum() <= CLEAR_GAP * math.sqrt(np.square(gap).sum()):
        return None
    share = float(lead.sum() / gap.sum())
    half = Z_95 * math.sqrt(np.square(lead - share * gap).sum()) / float(gap.sum())
    return Headroom(share, (share - half, share + half))
