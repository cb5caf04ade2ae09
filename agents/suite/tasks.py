"""The tasks, and how an agent is judged on one. Any change to either needs a new VERSION."""

from dataclasses import dataclass
from typing import Any

from agents.loading.table import chosen_in, set_table
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.runs.record import SELF
from agents.scoring.builtins import TUNED
from agents.scoring.headroom import Scale
from agents.scoring.scorer import Scorer, exploitability_of
from agents.scoring.seeds import Estimate
from chase_env import Field, Rules

VERSION = 1


@dataclass(frozen=True)
class Task:
    """One of the suite's tasks, as your training function is given it.

    Args:
        name: What the scorecard calls it.
        environment: Arguments for an environment: `rules`, `reward`, `memory` and, but for self-play, `opponents`.
        steps: The most decisions to learn from. We do not count them.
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
    others = {"opponents": opponents} if opponents else {}
    return Task(name, {"rules": rules, "reward": reward, "memory": memory} | others, steps, self_play=not opponents)


TASKS = {
    task.name: task
    for task in (
        _task("few-steps", Rules(5, 3), "threshold:6", 32_768),
        _task("sparse", Rules(3, 5), "threshold:6", 500_000, reward="win"),
        _task("unseen", Rules(4, 2), Field(["threshold:4", "threshold:8"], draw="table"), 125_000),
        _task("memory", Rules(2, 20), Field(["threshold:3", "threshold:9"], draw="table"), 1_000_000, memory="round"),
        _task("self-play", Rules(3, 2), None, 100_000),
    )
}
TEST_OPPONENTS = {"unseen": Field(["threshold:3", "threshold:6", "threshold:9", "informed:7"], draw="table")}


class Judge:
    """Finds the win rate that an agent lacks to the ceiling of a task. In self-play, that is its exploitability."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.rules: Rules = task.environment["rules"]
        self.vs = task.environment.get("opponents", SELF)  # As `train` and a `Recorder` take it.
        self.training = self._scorer(DEFAULT_OPPONENT if task.self_play else self.vs)
        self._test = self._scorer(TEST_OPPONENTS[task.name]) if task.name in TEST_OPPONENTS else self.training

    def gap(self, agent: Agent) -> Estimate:
        """Score the agent. A word such as `tuned` is computed for the training opponents."""
        agent = self.training.seat(agent) if agent.is_unsolved else agent
        seated = self._test.seat(agent)
        if self.task.self_play:
            return exploitability_of(seated, self.rules), None
        score, ceiling = self._test.score(seated), self._test.optimum()
        return ceiling - score.win_rate, score.interval and (ceiling - score.interval[1], ceiling - score.interval[0])

    def baselines(self) -> dict[str, Estimate]:
        scale = Scale(self.training)
        threshold = next(one for one in scale.thresholds if one.name == scale.yardsticks.threshold_name)
        return {"the best threshold": self.gap(threshold), TUNED.word: self.gap(self.training.solved(TUNED))}

    def _scorer(self, vs: Any) -> Scorer:
        return set_table([], vs, chosen_in(self.rules))
