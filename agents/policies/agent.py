"""An `Agent` is a policy together with all that we know about it. A `Lineup` is the agents in the other seats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from agents.naming import either, option
from chase_env import Field, Rules
from chase_env.errors import InputError

Seating = Literal["alike", "seats", "field"]


@dataclass(frozen=True)
class Spec:
    """A parsed spec, such as "threshold:6", "runs/a" or "mine.py:policy"."""

    kind: Literal["baseline", "solved", "run", "zip", "file"]
    text: str  # As it was typed, tidied.
    path: Path = Path()
    name: str = ""  # The policy's name in a Python file, if the spec gives one.
    statistics: Path | None = None  # A zip's VecNormalize file, if the spec names it.


@dataclass(frozen=True, eq=False)
class Agent:
    """What a user named, loaded once. `agents.loading.load` makes it, and nothing further in parses or guesses.

    Attributes:
        name: What results call it.
        kind: "chart" for a `CardRule`; "built_in" for our other policies, which depend on the observation alone;
            "external" for a user's code, which is probed before it is trusted; "sequential" for one that tosses
            coins or remembers, and so plays one game at a time; or the word of a solved spec: "best",
            "myopic", "tuned" or "equilibrium".
        policy: What plays. For a solved spec it is None until an `Evaluator` has solved it.
        rules: The rules that it was trained or solved for. They apply if the user names none. Text says why they
            cannot be known, and then the user must name them.
        spec: None if the user gave an object.
        why_sequential: For a sequential agent, the reason, in words that follow its name.
        reset: What tells a sequential agent that a game starts, if it needs telling.
        greedy: Whether a solved spec is to play its likelier action, once it is solved.
    """

    name: str
    kind: str
    policy: Any = None
    rules: Rules | str | None = None
    spec: Spec | None = None
    why_sequential: str = ""
    reset: Callable[[], object] | None = None
    greedy: bool = False

    @property
    def label(self) -> str:
        """Its name, and for `tuned` the cutoffs that were found."""
        return f"{self.name} ({self.policy.name})" if self.kind == "tuned" else self.name


@dataclass(frozen=True)
class Lineup:
    """The opponents: one for all seats ("alike"), one for each from the player's left, or a field to draw from."""

    seating: Seating
    members: tuple[Agent, ...]

    @property
    def name(self) -> str:
        return lineup_name(self.seating, [member.name for member in self.members])

    @property
    def policies(self) -> Any:
        """The opponents in the form that the environments take."""
        return join_vs(self.seating, [member.policy for member in self.members])

    def by_seat(self, players: int) -> list[Agent]:
        """One for each other seat. For a field, that is its first member in every seat."""
        return list(self.members if self.seating == "seats" else self.members[:1] * (players - 1))

    def map(self, change: Callable[[Agent], Agent]) -> "Lineup":
        """A member that has two seats is changed once, so that those seats are still known to play alike."""
        changed = {member: change(member) for member in dict.fromkeys(self.members)}
        return Lineup(self.seating, tuple(map(changed.__getitem__, self.members)))


def split_vs(vs: Any) -> tuple[Seating, Sequence[Any]]:
    """Read a `vs` argument: one opponent, a list with one for each seat, or a `Field`."""
    if isinstance(vs, Field):
        return "field", vs.policies
    return ("seats", vs) if isinstance(vs, list | tuple) else ("alike", [vs])


def join_vs(seating: str, members: Sequence[Any]) -> Any:
    """The inverse of `split_vs`."""
    return Field(members) if seating == "field" else list(members) if seating == "seats" else members[0]


def lineup_name(seating: str, names: Sequence[str]) -> str:
    return f"{seating}({' '.join(names)})" if seating in ("seats", "field") else names[0]


def check_seats(seating: str, members: Sequence[Any], players: int) -> None:
    if seating == "seats" and len(members) != players - 1:
        fix = f", or set {option('players')} to {len(members) + 1}" if members else ""
        raise InputError(
            f"a table of {players} has {players - 1} other seats, and {either('the list of seats', '--seats')} "
            f"names {len(members)}; name one for each{fix}"
        )
