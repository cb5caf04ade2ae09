"""What a user names, once it is loaded: an `Agent` that can play, or a word that a table has yet to solve."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from agents.policies.trial import Trial
from chase_env import CardRule, Rules
from chase_env.errors import InputError, describe_error
from chase_env.game.memory import Memory
from chase_env.game.observation import Observations
from chase_env.players.policy import PolicyError, memory_of, name_of, state_size_of


@dataclass(frozen=True)
class Spec:
    """A parsed spec, such as "threshold:6", "runs/a" or "mine.py:policy"."""

    form: Literal["baseline", "solved", "run", "zip", "file"]
    text: str  # As it was typed, tidied.
    path: Path = Path()
    name: str = ""  # The agent's name in a Python file, if the spec gives one.
    statistics: str | None = None  # What the spec says of a zip's VecNormalize: its file, or "none".


@dataclass(frozen=True)
class UnknownRules:
    """An agent was made for some rules, which cannot be read. The user must then name them."""

    why: str


class ToldTheSeating(ABC):
    """A way to play that must be told who was drawn for each seat. That is in no observation, so it is no `Policy`."""

    @abstractmethod
    def answers(self, observations: Observations, drawn: NDArray[np.int32]) -> NDArray[np.float64]:
        """Give the chance of a swap for each row. `drawn` has the index in the field of each other seat's member."""


@dataclass(frozen=True, eq=False)
class Agent:
    """Something that can play.

    Attributes:
        name: What results call it.
        plays: What is asked at each turn: a `Policy`, a `RecurrentPolicy`, or one that is `ToldTheSeating`.
        rules: The rules that it was trained or solved for. They apply if the user names none.
        spec: None if the user gave an object.
        trial: For a user's own policy, the games in which the scorer has checked it.
        why_a_player: If it may keep a state of its own, why we think so, in words that follow its name. It is then
            asked about one turn at a time, in the order of play.
        reset: What tells a player that a game starts.
    """

    name: str
    plays: Any
    rules: Rules | UnknownRules | None = None
    spec: Spec | None = None
    trial: Trial | None = None
    why_a_player: str | None = None
    reset: Callable[[], object] | None = None

    @property
    def is_player(self) -> bool:
        return self.why_a_player is not None

    @property
    def memory(self) -> Memory | None:
        return memory_of(self.plays)

    @property
    def state_size(self) -> int:
        return state_size_of(self.plays)

    @property
    def why_only_games(self) -> str | None:
        """Why it has no exact score, in words that follow its name."""
        if self.is_player:
            return self.why_a_player
        if self.state_size:
            return "is recurrent"
        return "remembers earlier rounds" if self.memory else None

    def start_game(self) -> None:
        try:
            if self.reset:
                self.reset()
        except PolicyError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the reset() of {self.name} failed: {describe_error(error)}") from error

    def require_real(self) -> None:
        """Refuse the oracle, which can only be scored."""
        if isinstance(self.plays, ToldTheSeating):
            raise InputError(
                f"{self.name} is told who sits where, so it only has a score; for one that can play, name memoryless"
            )

    @property
    def solved_as(self) -> str | None:
        """The word, such as "best", if a table has solved for it."""
        return self.spec.text if self.spec and self.spec.form == "solved" else None

    @property
    def label(self) -> str:
        """Its name. A word such as `tuned`, which stands for a chart, is followed by that chart's name."""
        is_a_chart = self.solved_as and isinstance(self.plays, CardRule)
        return f"{self.name} ({name_of(self.policy)})" if is_a_chart else self.name

    @property
    def policy(self) -> Any:
        """What it plays, for a job that asks about many turns at once. A player and the oracle are refused."""
        self.require_real()
        if self.is_player:
            raise InputError(f"policy {self.name} {self.why_a_player}, and only games can score it")
        return self.plays


@dataclass(frozen=True, eq=False)
class Unsolved:
    """A word such as `best` or `tuned`. It depends on the table, which makes an `Agent` of it."""

    name: str
    greedy: bool = False
    rules = None

    @property
    def solved_as(self) -> str:
        return self.name

    @property
    def spec(self) -> Spec:
        return Spec("solved", self.name)


Entrant = Agent | Unsolved
