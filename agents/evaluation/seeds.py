"""Summing up runs that differ only in their seed."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agents.evaluation.pairing import Headroom

RESAMPLES = 10_000


def interquartile_mean(values: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean along the last axis, without the lowest and highest quarter (rounded down)."""
    ordered = np.sort(values, axis=-1)
    trim = ordered.shape[-1] // 4
    return ordered[..., trim : ordered.shape[-1] - trim].mean(axis=-1)


def bootstrap_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """A 95% percentile interval for the interquartile mean. One run has none."""
    if len(values) < 2:
        return None
    resampled = np.random.default_rng(0).choice(np.sort(values), (RESAMPLES, len(values)))
    low, high = np.quantile(interquartile_mean(resampled), [0.025, 0.975])
    return float(low), float(high)


def interval_over_seeds(
    values: Sequence[float], intervals: Sequence[tuple[float, float] | None]
) -> tuple[float, float] | None:
    """For the interquartile mean of scores that have `intervals` of their own where they are sampled.

    All seeds are scored on the same deals, so that error does not average out. It is added to the bootstrap's.
    """
    across = bootstrap_interval(values)
    if across is None:
        return intervals[0]
    middle = float(interquartile_mean(values))
    sampling = float(np.mean([(one[1] - one[0]) / 2 if one else 0 for one in intervals]))
    return middle - math.hypot(middle - across[0], sampling), middle + math.hypot(across[1] - middle, sampling)


def mean_headroom(seeds: Sequence[Headroom | None]) -> Headroom | None:
    known = [one for one in seeds if one]
    if not known:
        return None
    shares = [one.share for one in known]
    return Headroom(float(interquartile_mean(shares)), interval_over_seeds(shares, [one.interval for one in known]))
