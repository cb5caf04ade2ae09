"""The opponents: who is in the other seats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from agents.naming import either, option
from agents.policies.agent import Agent, Entrant
from chase_env import Field
from chase_env.errors import InputError

Seating = Literal["alike", "seats", "field"]
Member = TypeVar("Member", bound=Entrant, covariant=True)
Changed = TypeVar("Changed", bound=Entrant)


@dataclass(frozen=True)
class Lineup(Generic[Member]):
    """One member for all seats ("alike"), one for each from the player's left, or a field to draw from."""

    seating: Seating
    members: tuple[Member, ...]

    @property
    def name(self) -> str:
        return lineup_name(self.seating, [member.name for member in self.members])

    @property
    def policies(self: "Lineup[Agent]") -> Any:
        """The opponents in the form that the environments take."""
        return join_vs(self.seating, [member.policy for member in self.members])

    def by_seat(self, players: int) -> list[Member]:
        """One for each other seat. For a field, that is its first member in every seat."""
        return list(self.members if self.seating == "seats" else self.members[:1] * (players - 1))

    def map(self, change: Callable[[Member], Changed]) -> "Lineup[Changed]":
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
            f"names {len(members)}; name one for each{fix}. "
            f"For opponents drawn at random, use {either('chase_env.Field([...])', '--field')}"
        )
