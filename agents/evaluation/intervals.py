"""From sampled games and from several seeds to estimates with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from agents.evaluation.scores import Comparison, Headroom, Interval, Result, Score
from chase_env.compiling.threads import blocks
from chase_env.game.rules import SUITS

Outcomes = NDArray[np.uint8]  # For each game: 0 if it was lost, and else how many players shared the win.
SHARES = np.array([0, *(1 / sharers for sharers in range(1, SUITS + 1))])  # Of the win, by outcome.

Z_95 = 1.959964
GAMES_AT_ONCE = 2**20
CLEAR_GAP = 4  # In standard errors. If the yardsticks are closer than this, a share of their gap means nothing.
RESAMPLES = 10_000


def wilson_score(wins: float, games: int) -> Score:
    """Wilson's interval stays honest near 0 and 1. Shared wins only make it cautious."""
    rate, pull = wins / games, Z_95**2 / games
    middle = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Score(rate, (min(rate, max(0.0, middle - half)), max(rate, min(1.0, middle + half))))


def paired_difference(first: Outcomes, second: Outcomes) -> Comparison:
    """For two agents that played the same deals, so that much of the luck of the cards cancels out.

    Half a game each way is added to the spread. Otherwise two agents that never differed would be shown equal.
    """
    games, total, squares = len(first), 0.0, 1.0
    for rows in blocks(games, GAMES_AT_ONCE):
        gaps = SHARES[first[rows]] - SHARES[second[rows]]
        total, squares = total + float(gaps.sum()), squares + float(np.square(gaps).sum())
    mean = total / games
    half = Z_95 * math.sqrt((squares / games - mean**2) / games)
    return Comparison(mean, (max(mean - half, -1.0), min(mean + half, 1.0)))


def paired_headroom(agent: Outcomes, threshold: Outcomes, ceiling: Outcomes) -> Headroom | None:
    """All three played the same deals. Headroom is a ratio of two means, so the delta method gives its interval."""
    lead, gap = SHARES[agent] - SHARES[threshold], SHARES[ceiling] - SHARES[threshold]
    if gap.sum() <= CLEAR_GAP * math.sqrt(np.square(gap).sum()):
        return None
    share = float(lead.sum() / gap.sum())
    half = Z_95 * math.sqrt(np.square(lead - share * gap).sum()) / float(gap.sum())
    return Headroom(share, (share - half, share + half))


def across_seeds(results: Sequence[Result]) -> Result:
    """One result for runs that differ only in their seed: the interquartile mean of each number."""
    score = Score(*mean_over_seeds([(one.score.win_rate, one.score.interval) for one in results]))
    headrooms = [one.headroom for one in results if one.headroom]
    gains = [one.exploitability for one in results if one.exploitability is not None]
    headroom = Headroom(*mean_over_seeds(headrooms)) if headrooms else None
    return replace(
        results[0], score=score, headroom=headroom, exploitability=float(interquartile_mean(gains)) if gains else None
    )


def mean_over_seeds(estimates: Sequence[tuple[float, Interval]]) -> tuple[float, Interval]:
    """The interquartile mean of values, and its percentile bootstrap interval.

    Sampled values have intervals of their own. All seeds are scored on the same deals, so that error does not
    average out, and it is added to the bootstrap's.
    """
    if len(estimates) == 1:
        return estimates[0]
    values = np.sort([value for value, _ in estimates])
    middle = float(interquartile_mean(values))
    resampled = np.random.default_rng(0).choice(values, (RESAMPLES, len(values)))
    low, high = np.quantile(interquartile_mean(resampled), [0.025, 0.975])
    sampling = np.mean([(interval[1] - interval[0]) / 2 if interval else 0 for _, interval in estimates])
    return middle, (middle - math.hypot(middle - low, sampling), middle + math.hypot(high - middle, sampling))


def interquartile_mean(values: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean along the last axis, without the lowest and highest quarter (rounded down)."""
    ordered = np.sort(values, axis=-1)
    trim = ordered.shape[-1] // 4
    return ordered[..., trim : ordered.shape[-1] - trim].mean(axis=-1)
