"""How an agent is judged on a task: by the win rate that it lacks to the ceiling."""

from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from agents.loading.table import chosen_in, set_table
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.recording.matching import stored_form
from agents.runs.record import MOST_STEPS, SELF, plain_data
from agents.scoring.builtins import TUNED
from agents.scoring.headroom import HeadroomScale
from agents.scoring.limits import refuse
from agents.scoring.plan import Effort
from agents.scoring.scorer import Scorer, exploitability_of
from agents.scoring.seeds import Estimate
from agents.suite.tasks import TASKS, TEST_OPPONENTS, Task
from chase_env.errors import InputError
from chase_env.game.memory import check_memory
from chase_env.game.rewards import counts_counters
from chase_env.game.rules import resolve_rules, whole_number

BASELINES = ("the best threshold", TUNED.word)
MEMORIES = (None, "round", "game")  # Each tells more than the one before.


class Judge:
    """Checks a task, and scores agents on it.

    Attributes:
        task: The task, with its `rules`, `reward` and `memory` all spelt out.
        vs: Whom it trains against, as `train` and a `Recorder` take that.
        training: The scorer against those opponents. In self-play they are the default ones.
        opponents: Those opponents as a run stores them.
        description: What tells a user's task from any other of its name. It is None for one of ours.
    """

    def __init__(self, task: Task) -> None:
        is_ours = task == TASKS.get(task.name)
        self.task = task = _spelt_out(task)
        self.rules = task.environment["rules"]
        self.vs = task.environment.get("opponents", SELF)
        self.training = self._scorer(DEFAULT_OPPONENT if task.self_play else self.vs)
        self.opponents = stored_form(self.training.lineup, self.rules, task.self_play)
        self.description = None if is_ours else self._describe()
        self._test = self.training
        if is_ours and task.name in TEST_OPPONENTS:
            self._test = self._scorer(TEST_OPPONENTS[task.name])
        if task.self_play:
            refuse(self._test.plan.why_not("policy", "exploitability"))

    def task_for_a_run(self) -> Task:
        """Return a copy for a user's function to keep or change. Its rules are a new object, for counting its steps."""
        environment = dict(self.task.environment)
        environment["rules"] = replace(self.rules)
        if isinstance(environment.get("opponents"), list):
            environment["opponents"] = copy(environment["opponents"])
        return replace(self.task, environment=environment)

    def require_fair_memory(self, agent: Agent) -> None:
        """Refuse an agent that is told more of earlier rounds than the task's environment tells."""
        allowed = self.task.environment["memory"]
        if MEMORIES.index(agent.play.memory) > MEMORIES.index(allowed):
            raise InputError(
                f"{agent.name} takes observations with memory={agent.play.memory!r}, and this task gives "
                f"memory={allowed!r}; to remember more, keep a recurrent state"
            )

    def gap(self, agent: Agent) -> Estimate:
        """Find the win rate that the agent lacks to the ceiling. In self-play, that is its exploitability."""
        seated = self._test.seat(agent)
        if self.task.self_play:
            return max(exploitability_of(seated, self.rules), 0.0), None
        score = self._test.score(seated)
        ceiling = self._test.optimum()
        gap = max(ceiling - score.win_rate, 0.0)  # Rounding can put a perfect agent a hair above the ceiling.
        if score.interval is None:
            return gap, None
        low, high = score.interval
        return gap, (max(ceiling - high, 0.0), ceiling - low)

    @cached_property
    def baseline_gaps(self) -> list[Estimate]:
        """The gap of each of the BASELINES. Both are chosen against the training opponents."""
        scale = HeadroomScale(self.training)
        best_threshold = next(agent for agent in scale.thresholds if agent.name == scale.yardsticks.threshold_name)
        return [self.gap(best_threshold), self.gap(self.training.solved(TUNED))]

    def _scorer(self, vs: Any) -> Scorer:
        return set_table([], vs, chosen_in(self.rules), Effort(solve_best=True))

    def _describe(self) -> dict[str, Any]:
        environment = self.task.environment
        description = {
            "rules": asdict(self.rules),
            "reward": environment["reward"],
            "memory": environment["memory"],
            "opponents": self.opponents.identity,
            "steps": self.task.steps,
        }
        return plain_data(description)


def _spelt_out(task: Task) -> Task:
    """Check a task, and fill in the defaults that an environment would give it."""
    if not isinstance(task.environment, dict):
        raise InputError(f"a task's environment must be a dict of an environment's arguments, got {task.environment!r}")
    given = dict(task.environment)
    opponents = given.pop("opponents", None)
    reward = given.pop("reward", "win")
    counts_counters(reward)  # This refuses an unknown reward.
    memory = check_memory(given.pop("memory", None))
    rules = resolve_rules(given.pop("rules", None), given.pop("preset", None), given)
    environment = {"rules": rules, "reward": reward, "memory": memory}
    if not task.self_play:
        environment["opponents"] = DEFAULT_OPPONENT if opponents is None else opponents
    elif opponents is not None:
        raise InputError(f"the task {task.name} is self-play, so it has no opponents; leave them out")
    return replace(task, environment=environment, steps=whole_number("a task's steps", task.steps, 1, MOST_STEPS))
