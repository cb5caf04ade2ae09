"""What the training loop asks of a learner. A new one is a file like tabular.py, and a line in LEARNERS."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, Self, TypeVar

from agents.learning.config import Config
from agents.learning.experience import EverySeat, Experience, OneSeat
from agents.storage import Arrays
from chase_env import ChaseVectorEnv, EverySeatEnv, Policy, Rules
from chase_env.libraries import require_libraries
from chase_env.players.seating import Opponents

# Every training command imports these files for their flags, so they load torch only when they learn.
LEARNERS = {
    "ppo": "agents.learning.ppo:PPOLearner",
    "dqn": "agents.learning.dqn:DQNLearner",
    "tabular": "agents.learning.tabular:TabularLearner",
}

OwnConfig = TypeVar("OwnConfig", bound=Config)


@dataclass(frozen=True)
class Task(Generic[OwnConfig]):
    rules: Rules
    config: OwnConfig
    opponents: Opponents  # None in self-play.
    seed: int  # The run's, or one derived from it when a run resumes.

    def experience(self) -> Experience:
        return self.every_seat() if self.opponents is None else OneSeat(self.vector_env(), self.seed)

    def vector_env(self) -> ChaseVectorEnv:
        config = self.config
        return ChaseVectorEnv(
            config.tables, rules=self.rules, opponents=self.opponents, reward=config.reward, memory=config.memory
        )

    def every_seat(self) -> EverySeat:
        config = self.config
        return EverySeat(
            EverySeatEnv(config.tables, rules=self.rules, reward=config.reward, memory=config.memory), self.seed
        )


class Learner(ABC, Generic[OwnConfig]):
    config_type: ClassVar[type[Config]]
    libraries: ClassVar[tuple[str, ...]] = ()  # What it needs beyond a light install, by pip's names.

    def __init__(self, task: Task[OwnConfig]) -> None:
        self.config = task.config

    @classmethod
    @contextmanager
    def open(cls, task: Task[OwnConfig]) -> Iterator[Self]:
        """Make the learner, for as long as the run lasts. Override this to borrow something and give it back."""
        yield cls(task)

    @abstractmethod
    def learn(self, done: float) -> int:
        """Gather a batch of experience and learn from it, `done` of the way through the run. Returns the steps."""

    @abstractmethod
    def policy(self) -> Policy:
        """Return how it plays now, as anything that a Recorder can log."""

    @abstractmethod
    def state(self) -> Arrays:
        """Return all that `restore` needs."""

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    def extra_files(self) -> dict[str, bytes]:
        """Return what else to put in the run folder at each checkpoint, by name."""
        return {}


def learner_named(name: str) -> type[Learner[Any]]:
    return resolve_name(LEARNERS[name])


def require_learner(name: str) -> None:
    """Refuse a learner whose libraries are missing, before its run has a folder."""
    require_libraries(f"training with {name}", *learner_named(name).libraries)
