"""From runs that differ only in their seed to one estimate: the interquartile mean, with a 95% interval.

The interval is the narrowest one around that estimate which holds Student's interval for the plain mean. Its width
thus comes from every seed, so it does not vanish when the middle ones tie, or jump when one more is trimmed.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agents.scoring.scores import Comparison, Headroom, Interval, Result, Score

Estimate = tuple[float, Interval]  # A run's number, and its own interval if it was sampled.


class Seeds(NamedTuple):
    """What an interval needs to know of some runs."""

    middle: float  # Their interquartile mean.
    mean: float
    variance: float  # Of that mean, from the spread of the seeds.
    freedom: int  # Its degrees of freedom.
    sampling: float  # Half of a run's own interval. All runs meet the same deals, so this does not average out.


def across_seeds(results: Sequence[Result]) -> Result:
    """Sum up several runs in one result. A single run keeps its own."""
    if len(results) == 1:
        return results[0]
    headrooms = [result.headroom for result in results if result.headroom]
    headroom = Headroom(*mean_over_seeds(headrooms)) if headrooms else None
    score = score_over_seeds([result.score for result in results])
    exploitability = middle_of([result.exploitability for result in results])
    return replace(results[0], score=score, headroom=headroom, exploitability=exploitability)


def middle_of(values: Sequence[float | None]) -> float | None:
    """Return the interquartile mean of those that are known."""
    known = [(value, None) for value in values if value is not None]
    return sum_up(known).middle if known else None


def score_over_seeds(scores: Sequence[Score]) -> Score:
    rate, interval = mean_over_seeds([(score.win_rate, score.interval) for score in scores])
    if interval:
        interval = max(interval[0], 0.0), min(interval[1], 1.0)
    return Score(rate, interval, vs=scores[0].vs, rules=scores[0].rules, runs=len(scores))


def mean_over_seeds(estimates: Sequence[Estimate]) -> Estimate:
    """Return the interquartile mean and its interval. One seed says nothing of the spread of seeds, so it gets none."""
    middle, mean, variance, freedom, sampling = sum_up(estimates)
    if not freedom:
        return middle, None
    half = math.hypot(student_95(freedom) * math.sqrt(variance) + abs(middle - mean), sampling)
    return middle, (middle - half, middle + half)


def lead_over_seeds(first: Sequence[Score] | Score, second: Sequence[Score] | Score) -> Comparison:
    """Compare two sides, each a method's runs or one fixed agent. Their spreads may differ, as in Welch's test."""
    sides = []
    methods = []  # Only these sides have a spread of seeds.
    for side in (first, second):
        scores = [side] if isinstance(side, Score) else side
        sides.append(sum_up([(score.win_rate, score.interval) for score in scores]))
        if not isinstance(side, Score):
            methods.append(sides[-1])
    ahead, behind = sides
    difference = ahead.middle - behind.middle
    runs = ahead.freedom + 1, behind.freedom + 1
    if not all(method.freedom for method in methods):
        return Comparison(difference, None, runs)
    by_seeds = abs(difference - (ahead.mean - behind.mean))
    if variance := ahead.variance + behind.variance:
        freedom = 1 / sum((method.variance / variance) ** 2 / method.freedom for method in methods)
        by_seeds += student_95(round(freedom, 1)) * math.sqrt(variance)
    half = math.hypot(by_seeds, ahead.sampling, behind.sampling)
    return Comparison(difference, (max(difference - half, -1.0), min(difference + half, 1.0)), runs)


def sum_up(estimates: Sequence[Estimate]) -> Seeds:
    """Take the means. The interquartile one leaves out the lowest and the highest quarter, rounded down."""
    values = np.sort([value for value, _ in estimates])
    count = len(values)
    middle = values[count // 4 : count - count // 4].mean()
    variance = values.var(ddof=1) / count if count > 1 else 0.0
    sampling = np.mean([(interval[1] - interval[0]) / 2 if interval else 0 for _, interval in estimates])
    return Seeds(
        middle=float(middle),
        mean=float(values.mean()),
        variance=float(variance),
        freedom=count - 1,
        sampling=float(sampling),
    )


@lru_cache(maxsize=1024)
def student_95(freedom: float) -> float:
    """Return the t that holds 95% of Student's distribution.

    Write t as sqrt(freedom) * tan(a). The angle a then has a density proportional to cos(a) ** (freedom - 1), on a
    finite range, so it can be summed on a grid.
    """
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95, mass / mass[-1], edges[1:]))
