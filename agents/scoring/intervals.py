"""From sampled games to estimates with 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.scoring.scores import Comparison, Headroom, Score
from chase_env.compiling.threads import blocks
from chase_env.game.rules import SUITS

Outcomes = NDArray[np.uint8]  # For each game: 0 if it was lost, and else how many players shared the win.
SHARES = np.array([0, *(1 / sharers for sharers in range(1, SUITS + 1))])  # Of the win, by outcome.

Z_95 = 1.959964
GAMES_AT_ONCE = 2**20
CLEAR_GAP = 4  # In standard errors. If the yardsticks are closer than this, a share of their gap means nothing.


def wilson_score(wins: float, games: int) -> Score:
    """Estimate a win rate by Wilson's interval, which holds near 0 and 1. Shared wins only make it cautious."""
    rate = wins / games
    pull = Z_95**2 / games
    middle = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Score(rate, (min(rate, max(0.0, middle - half)), max(rate, min(1.0, middle + half))), games)


@dataclass
class Regrets:
    """Running sums of what an agent's choices gave away in each game."""

    games: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, by_game: NDArray[np.float64]) -> None:
        self.games += len(by_game)
        self.total += float(by_game.sum())
        self.squares += float(np.square(by_game).sum())


def regret_score(optimum: float, regrets: Regrets, costliest: float, wins: float) -> Score:
    """Estimate a win rate as the optimum, less the mean of what the agent's choices gave away in each game.

    Good agents lose most of that in a few rare games, so a normal interval would be too narrow. This is Fay and
    Feuer's gamma interval, which allows for one more mistake than was seen, of the `costliest` kind. For a poor agent,
    the count of its `wins` in the same games can be the sharper estimate, and is then given instead.
    """
    games = regrets.games
    total = regrets.total
    variance = max(regrets.squares - total**2 / games, 0.0)
    least = _gamma_quantile(total, variance, -Z_95)
    most = _gamma_quantile(total + costliest, variance + costliest**2, Z_95)
    rate = optimum - total / games
    low, high = optimum - most / games, optimum - least / games

    by_wins = wilson_score(wins, games)
    if by_wins.interval and by_wins.interval[1] - by_wins.interval[0] < high - low:
        rate = by_wins.win_rate
        low, high = by_wins.interval
    rate, low, high = np.clip([rate, low, high], 0, optimum).tolist()
    return Score(rate, (low, high), games)


def _gamma_quantile(mean: float, variance: float, z: float) -> float:
    """Approximate a gamma quantile as Wilson and Hilferty do, at the level where a standard normal is `z`."""
    spread = math.sqrt(variance) / (3 * mean) if mean else 0.0
    return mean * max(1 - spread**2 + z * spread, 0.0) ** 3


def difference_of(first: Score, second: Score) -> Comparison:
    """Subtract two scores, as if their samples were independent. On the same deals that is cautious."""
    if first.interval is None and second.interval is None:
        return Comparison(first.win_rate - second.win_rate)
    first_low, first_high = first.interval or (first.win_rate, first.win_rate)
    second_low, second_high = second.interval or (second.win_rate, second.win_rate)
    difference = first.win_rate - second.win_rate
    below = math.hypot(first.win_rate - first_low, second_high - second.win_rate)
    above = math.hypot(first_high - first.win_rate, second.win_rate - second_low)
    return Comparison(difference, (difference - below, difference + above))


def paired_difference(first: Outcomes, second: Outcomes) -> Comparison:
    """Compare two agents that played the same deals, so that much of the luck of the cards cancels out.

    Half a game each way is added to the spread. Otherwise two agents that never differed would be shown equal.
    """
    games = len(first)
    total = 0.0
    squares = 1.0
    for rows in blocks(games, GAMES_AT_ONCE):
        gaps = SHARES[first[rows]] - SHARES[second[rows]]
        total = total + float(gaps.sum())
        squares = squares + float(np.square(gaps).sum())
    mean = total / games
    half = Z_95 * math.sqrt((squares / games - mean**2) / games)
    return Comparison(mean, (max(mean - half, -1.0), min(mean + half, 1.0)))


def paired_headroom(agent: Outcomes, threshold: Outcomes, ceiling: Outcomes) -> Headroom | None:
    """Estimate headroom from three agents' games on the same deals. The delta method gives the ratio's interval."""
    lead = SHARES[agent] - SHARES[threshold]
    gap = SHARES[ceiling] - SHARES[threshold]
    if gap.sum() <= CLEAR_GAP * math.sqrt(np.square(gap).sum()):
        return None
    share = float(lead.sum() / gap.sum())
    half = Z_95 * math.sqrt(np.square(lead - share * gap).sum()) / float(gap.sum())
    return Headroom(share, (share - half, share + half))
