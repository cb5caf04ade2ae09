"""The suite's tasks. A new task may join them, but any change to an old one needs a new VERSION."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chase_env import Field, Rules

VERSION = 1


@dataclass(frozen=True)
class Task:
    """Something to learn, with a budget of steps. `TASKS` has ours, and you can make your own.

    Args:
        name: What the scorecard calls it.
        environment: Arguments for an environment: `rules`, `reward`, `memory` and, except in self-play, `opponents`.
        steps: The most decisions to learn from. The suite counts them.
        self_play: Whether the learner has only itself to play against.

    Example:
        >>> import agents, chase_env
        >>> task = agents.Task("mine", {"rules": chase_env.Rules(players=3), "opponents": "random"}, 10_000)
        >>> chase_env.ChaseVectorEnv(64, **task.environment).num_envs
        64
    """

    name: str
    environment: dict[str, Any]
    steps: int
    self_play: bool = False


def _task(name: str, rules: Rules, opponents: Any, steps: int, reward: str = "counter", memory: Any = None) -> Task:
    environment = {"rules": rules, "reward": reward, "memory": memory}
    if opponents is not None:
        environment["opponents"] = opponents
    return Task(name=name, environment=environment, steps=steps, self_play=opponents is None)


def _one_fills_the_table(*members: str) -> Field:
    return Field(members, draw="table")


_OURS = (
    _task("few-steps", Rules(5, 3), "threshold:6", 32_768),
    _task("sparse", Rules(3, 5), "threshold:6", 500_000, reward="win"),
    _task("unseen", Rules(4, 2), _one_fills_the_table("threshold:4", "threshold:8"), 125_000),
    _task("memory", Rules(2, 20), _one_fills_the_table("threshold:3", "threshold:9"), 1_000_000, memory="round"),
    _task("self-play", Rules(3, 2), None, 100_000),
    _task("whole-game", Rules(3, 10), ["threshold:9", "pass"], 2_000_000, reward="win"),
)
TASKS: Mapping[str, Task] = {task.name: task for task in _OURS}
"""The suite's own tasks, by name."""

# Any other task is scored against the opponents that it trains against.
TEST_OPPONENTS = {"unseen": _one_fills_the_table("threshold:3", "threshold:6", "threshold:9", "informed:7")}
