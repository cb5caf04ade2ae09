"""What a user names, once it is loaded: an `Agent` that can play, or a word that a table has yet to solve."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agents.policies.player import PlayerAdapter, ToldTheSeating, answers_of
from agents.policies.trial import Trial
from chase_env import CardRule, Policy, Rules
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.players.policy import name_of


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


@dataclass(frozen=True, eq=False)
class Agent:
    """Something that can play.

    Attributes:
        name: What results call it.
        plays: A policy, which answers from the observation alone, or a player, which does not.
        rules: The rules that it was trained or solved for. They apply if the user names none.
        spec: None if the user gave an object.
        trial: For a user's own policy, the games in which a table has checked it.
        memory: What its observations must go on with, as in the environments. Only games can then score it.
    """

    name: str
    plays: Policy | PlayerAdapter | ToldTheSeating
    rules: Rules | UnknownRules | None = None
    spec: Spec | None = None
    trial: Trial | None = None
    memory: Memory | None = None

    @property
    def is_player(self) -> bool:
        return isinstance(self.plays, PlayerAdapter)

    @property
    def why_only_games(self) -> str | None:
        """Why it has no exact score and cannot be an opponent, in words that follow its name."""
        if isinstance(self.plays, PlayerAdapter):
            return self.plays.why
        return "remembers earlier rounds" if self.memory else None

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
    def policy(self) -> Policy:
        """What it plays, for a job that needs a policy. Anything else is refused."""
        if isinstance(self.plays, PlayerAdapter):
            raise InputError(f"policy {self.name} {self.plays.why}, and only games can score it")
        return answers_of(self.plays)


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
