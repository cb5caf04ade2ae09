"""Counting the decisions that a learner takes, in whichever environments it makes from one `Rules` object."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from chase_env.game.rules import Rules


@dataclass
class StepCount:
    steps: int = 0

    def __deepcopy__(self, copied: object) -> "StepCount":
        return self  # A copy of an environment goes on counting here.


_counts: dict[int, StepCount] = {}  # By the id of the rules. Equal rules that are another object are not counted.


@contextmanager
def counting_steps(rules: Rules) -> Iterator[StepCount]:
    """Count the steps of every environment that is made with this very object as its `rules`, during the block."""
    _counts[id(rules)] = count = StepCount()
    try:
        yield count
    finally:
        del _counts[id(rules)]


def step_count_for(rules: object) -> StepCount | None:
    """Return the count that an environment with this `rules` argument must add its steps to, if there is one."""
    return _counts.get(id(rules))
