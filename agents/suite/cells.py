"""From the outcomes of a method's seeds on one task to one cell of the scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.scoring.scores import Interval
from agents.scoring.seeds import mean_over_seeds
from agents.suite.results import Outcome


@dataclass(frozen=True)
class Cell:
    """One method's result on one task.

    Attributes:
        gap: The interquartile mean of its seeds' gaps, or a baseline's own. It is None if there is a `reason`.
        interval: The 95% interval of that mean, if there are two seeds or more.
        seed_gaps: Each seed's gap. A baseline has no seeds.
        steps: The most that one of its runs took, or None if none were counted.
        are_all_counted: Whether the steps of each of its runs were counted.
        reason: Why the cell is empty, if it is.
    """

    gap: float | None = None
    interval: Interval = None
    seed_gaps: tuple[float, ...] = ()
    steps: int | None = None
    are_all_counted: bool = True
    reason: str | None = None


def cell_of(outcomes: Sequence[Outcome], description: dict[str, Any] | None) -> Cell:
    """Sum up some seeds of the task with this description. If one has failed, the rest would flatter the method."""
    if not outcomes:
        return Cell(reason="it was not run")
    if any(outcome.task != description for outcome in outcomes):
        return Cell(reason="its results are of another task of this name")
    counts = [outcome.steps for outcome in outcomes if outcome.steps is not None]
    steps = max(counts, default=None)
    for outcome in outcomes:
        if outcome.reason:
            return Cell(steps=steps, reason=outcome.reason)
    if len({outcome.is_outdated for outcome in outcomes}) > 1:
        return Cell(steps=steps, reason="a call with overwrite has replaced only some of its seeds")

    estimates = [(outcome.gap or 0.0, outcome.interval) for outcome in outcomes]
    gap, interval = mean_over_seeds(estimates)
    if interval:
        interval = max(interval[0], 0.0), interval[1]
    return Cell(
        gap=gap,
        interval=interval,
        seed_gaps=tuple(seed_gap for seed_gap, _ in estimates),
        steps=steps,
        are_all_counted=len(counts) == len(outcomes),
    )
