"""From runs that differ only in their seed to one estimate: the interquartile mean, with Yuen's 95% interval.

That is Student's t interval for a trimmed mean. With two or three runs nothing is trimmed, and it is Student's own.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agents.scoring.scores import Comparison, Headroom, Interval, Result, Score

Estimate = tuple[float, Interval]  # A run's number, and its own interval if it was sampled.


class TrimmedMean(NamedTuple):
    mean: float
    variance: float  # Of that mean, from the spread of the seeds.
    freedom: int  # Its degrees of freedom.
    sampling: float  # Half of a run's own interval. All runs meet the same deals, so this does not average out.


def across_seeds(results: Sequence[Result]) -> Result:
    """Sum up several runs in one result. A single run keeps its own."""
    if len(results) == 1:
        return results[0]
    rate, interval = mean_over_seeds([(one.score.win_rate, one.score.interval) for one in results])
    headrooms = [one.headroom for one in results if one.headroom]
    gains = [(one.exploitability, None) for one in results if one.exploitability is not None]
    return replace(
        results[0],
        score=Score(rate, interval and (max(interval[0], 0.0), min(interval[1], 1.0))),
        headroom=Headroom(*mean_over_seeds(headrooms)) if headrooms else None,
        exploitability=trimmed_mean(gains).mean if gains else None,
    )


def mean_over_seeds(estimates: Sequence[Estimate]) -> Estimate:
    """Return the mean and its interval. One seed says nothing of the spread of seeds, so it gets none."""
    mean, variance, freedom, sampling = trimmed_mean(estimates)
    if not freedom:
        return mean, None
    half = math.hypot(student_95(freedom) * math.sqrt(variance), sampling)
    return mean, (mean - half, mean + half)


def lead_over_seeds(first: Sequence[Score] | Score, second: Sequence[Score] | Score) -> Comparison:
    """Compare two sides, each a method's runs or one fixed agent. Their spreads may differ, as in Welch's test."""
    sides = [[side] if isinstance(side, Score) else side for side in (first, second)]
    one, other = (trimmed_mean([(score.win_rate, score.interval) for score in side]) for side in sides)
    methods = [mean for mean, side in ((one, first), (other, second)) if not isinstance(side, Score)]
    difference = one.mean - other.mean
    runs = (len(sides[0]), len(sides[1]))
    if not all(method.freedom for method in methods):
        return Comparison(difference, None, runs)
    variance = one.variance + other.variance
    by_seeds = 0.0
    if variance:
        freedom = 1 / sum((method.variance / variance) ** 2 / method.freedom for method in methods)
        by_seeds = student_95(freedom) * math.sqrt(variance)
    half = math.hypot(by_seeds, one.sampling, other.sampling)
    return Comparison(difference, (max(difference - half, -1.0), min(difference + half, 1.0)), runs)


def trimmed_mean(estimates: Sequence[Estimate]) -> TrimmedMean:
    """Take the mean without the lowest and the highest quarter, rounded down."""
    values = np.sort([value for value, _ in estimates])
    kept = values[len(values) // 4 : len(values) - len(values) // 4]
    winsorised = values.clip(kept[0], kept[-1])
    variance = len(values) * winsorised.var() / (len(kept) * (len(kept) - 1)) if len(kept) > 1 else 0.0
    sampling = np.mean([(interval[1] - interval[0]) / 2 if interval else 0 for _, interval in estimates])
    return TrimmedMean(float(kept.mean()), float(variance), len(kept) - 1, float(sampling))


@lru_cache(maxsize=64)
def student_95(freedom: float) -> float:
    """Return the t that holds 95% of Student's distribution.

    For t = sqrt(freedom) tan(a), a has the density cos(a)^(f-1).
    """
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95, mass / mass[-1], edges[1:]))
