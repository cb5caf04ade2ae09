"""What a user names, once it is loaded: an `Agent`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NoReturn

from agents.policies.trial import TrialAnswers
from chase_env import CardRule, Rules
from chase_env.errors import InputError, describe_error
from chase_env.players.answers import PolicyError
from chase_env.players.play import WayToPlay, play_of

USERS_ROWS = 2048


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
    """Something that can be scored.

    Attributes:
        name: What results call it.
        play: What is asked at each turn.
        rules: The rules that it was trained or solved for. They apply if the user names none.
        spec: None if the user gave an object.
        loaded_from: What loading found, such as arrays or a file. Fitting the agent to a table keeps this.
        original: If `play` is a quicker copy that has not been checked yet, the user's own way to play.
        layers: A torch module that may play just as the agent does. If a check confirms that, a run stores the module.
        trial: For a user's own policy, the games in which the scorer has checked it.
        why_a_player: If it may keep a state of its own, why we think so, in words that follow its name. It is then
            asked about one turn at a time, in the order of play.
        reset: What tells a player that a game starts.
        why_no_seat: Why it only has a score, as the oracle has, and a run that holds no policy.
        is_unsolved: Whether it is a word such as `best`, for which a table has yet to make a play.
        greedy: For one that has no play yet, whether its likelier action was asked for.
    """

    name: str
    play: WayToPlay
    rules: Rules | UnknownRules | None = None
    spec: Spec | None = None
    loaded_from: Any = None
    original: WayToPlay | None = None
    layers: Any = None
    trial: TrialAnswers | None = None
    why_a_player: str | None = None
    reset: Callable[[], object] | None = None
    why_no_seat: str | None = None
    is_unsolved: bool = False
    greedy: bool = False

    def changed(self, change: Callable[[WayToPlay], WayToPlay]) -> "Agent":
        """Return the agent with the same change made to its `play` and to any `original`."""
        original = change(self.original) if self.original else None
        return replace(self, play=change(self.play), original=original)

    @property
    def is_player(self) -> bool:
        return self.why_a_player is not None

    @property
    def only_has_a_score(self) -> bool:
        return self.why_no_seat is not None and not self.is_unsolved

    @property
    def why_only_games(self) -> str | None:
        """Why it has no exact score, in words that follow its name."""
        if self.is_player:
            return self.why_a_player
        if not self.play.remembers:
            return None
        return "is recurrent" if self.play.state_size else "remembers earlier rounds"

    def start_game(self) -> None:
        try:
            if self.reset:
                self.reset()
        except PolicyError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the reset() of {self.name} failed: {describe_error(error)}") from error

    def require_seat(self) -> None:
        if self.why_no_seat:
            _refuse_a_seat(self.name, self.why_no_seat)

    @property
    def solved_as(self) -> str | None:
        """The word, such as "best", that it is or was made from."""
        return self.spec.text if self.spec and self.spec.form == "solved" else None

    @property
    def label(self) -> str:
        """Its name. A word such as `tuned`, which stands for a chart, is followed by that chart's name."""
        is_a_chart = self.solved_as and isinstance(self.play.source, CardRule)
        return f"{self.name} ({self.play.source.name})" if is_a_chart else self.name

    @property
    def policy(self) -> WayToPlay:
        """Its play, for a job that asks about many turns at once. A player is refused."""
        self.require_seat()
        if self.is_player:
            raise InputError(f"policy {self.name} {self.why_a_player}, and only games can score it")
        return self.play


def agent_of(policy: Any, name: str | None = None, **facts: Any) -> Agent:
    """Make an agent of a `Policy`, a `RecurrentPolicy` or a function. `facts` are its other fields."""
    play = play_of(policy, name)
    return Agent(name or play.name, play, loaded_from=play.source, **facts)


def in_small_batches(agent: Agent) -> Agent:
    """Limit the turns that a user's code is asked about at once. A transformer can need half a megabyte for each."""
    if agent.play.rows_at_once:
        return agent
    return agent.changed(partial(replace, rows_at_once=USERS_ROWS))


def agent_without_a_seat(name: str, why: str, source: Any = None, **facts: Any) -> Agent:
    return Agent(name, WayToPlay(name, partial(_refuse_a_seat, name, why), source=source), why_no_seat=why, **facts)


def _refuse_a_seat(name: str, why: str, *_: object) -> NoReturn:
    raise PolicyError(f"{name} cannot take a seat: {why}")
