"""What the training loop asks of a learner. A new one goes in LEARNERS, and in the settings."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from types import SimpleNamespace
from typing import Protocol

from agents.learning.experience import EverySeat
from agents.runs.folder import Trained
from agents.storage import Arrays
from chase_env import ChaseVectorEnv, EverySeatEnv, Rules
from chase_env.seating import Opponents

# Imported on use: torch takes seconds to load, and the tabular learner does without.
LEARNERS = {
    "ppo": ("agents.learning.ppo", "PPOLearner"),
    "dqn": ("agents.learning.dqn", "DQNLearner"),
    "tabular": ("agents.learning.tabular", "TabularLearner"),
}


@dataclass(frozen=True)
class Task:
    rules: Rules
    settings: SimpleNamespace  # Completed settings, with only those that apply.
    opponents: Opponents  # None in self-play.
    seed: int  # The run's, or one derived from it when a run resumes.

    def vector_env(self) -> ChaseVectorEnv:
        settings = self.settings
        return ChaseVectorEnv(settings.tables, rules=self.rules, opponents=self.opponents, reward=settings.reward)

    def every_seat(self) -> EverySeat:
        return EverySeat(EverySeatEnv(self.settings.tables, rules=self.rules, reward=self.settings.reward), self.seed)


class Learner(Protocol):
    def learn(self, done: float) -> int:
        """Gather a batch of experience and learn from it, `done` of the way through the run. Returns the steps."""

    def policy(self) -> Trained:
        """A copy of how it plays now."""

    def state(self) -> Arrays:
        """All that `restore` needs."""

    def restore(self, state: Arrays) -> None: ...

    def sb3_zip(self) -> bytes | None: ...


def open_learner(task: Task) -> AbstractContextManager[Learner]:
    module, name = LEARNERS[task.settings.algo]
    return getattr(import_module(module), name).open(task)
