"""The opponents: who is in the other seats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, Literal, NamedTuple

from agents.naming import either, option
from agents.policies.agent import Agent
from chase_env import Field
from chase_env.errors import InputError
from chase_env.game.rules import KING
from chase_env.players.field import Draw
from chase_env.players.play import chart_of
from chase_env.players.seating import DEFAULT_THRESHOLD

DEFAULT_OPPONENT = f"threshold:{DEFAULT_THRESHOLD}"
THRESHOLDS = tuple(f"threshold:{cutoff}" for cutoff in range(KING + 1))  # The field that is called "thresholds".
LONGEST_NAME = 30  # Of a field, in a figure or a column.

Seating = Literal["alike", "seats", "field"]


class Odds(NamedTuple):
    """How a field's members are drawn. Other opponents have the defaults."""

    weights: tuple[float, ...] | None = None  # None if they are equal.
    draw: Draw = "seat"

    def shares(self, members: int = 0) -> list[float]:
        """Return each member's chance of being drawn. Equal weights need to be told how many `members` there are."""
        weights = self.weights or (1.0,) * members
        return [weight / sum(weights) for weight in weights]

    @property
    def identity(self) -> tuple[str, ...]:
        """Text that is the same for weights in the same proportion. It is empty for the defaults."""
        shares = [f"{share:.9g}" for share in self.shares()]
        return () if self == Odds() else (self.draw, *shares)


EVEN_ODDS = Odds()


@dataclass(frozen=True)
class Lineup:
    """One member for all seats ("alike"), one for each from the player's left, or a field to draw from."""

    seating: Seating
    members: tuple[Agent, ...]
    odds: Odds = EVEN_ODDS

    @property
    def name(self) -> str:
        return lineup_name(self.seating, [member.name for member in self.members], self.odds)

    @property
    def policies(self) -> Any:
        """The opponents in the form that the environments take."""
        return join_vs(self.seating, [member.policy for member in self.members], self.odds)

    def stand_ins(self) -> list[Agent]:
        """List the members, with each replaced by the first one that has the same chart, and so plays alike."""
        first: dict[object, Agent] = {}
        stand_ins = []
        for member in self.members:
            chart = chart_of(member.play)
            key = member if chart is None else chart.tobytes()
            stand_ins.append(first.setdefault(key, member))
        return stand_ins

    def chances(self) -> dict[Agent, float]:
        """Return the chance of each distinct member that can be drawn."""
        chances: dict[Agent, float] = {}
        for member, share in zip(self.stand_ins(), self.odds.shares(len(self.members)), strict=True):
            if share:
                chances[member] = chances.get(member, 0.0) + share
        return chances

    def seating_count(self, players: int) -> int:
        if self.seating != "field":
            return 1
        draws = players - 1 if self.odds.draw == "seat" else 1
        return int(len(self.chances()) ** draws)

    def seatings(self, players: int) -> dict[tuple[Agent, ...], float]:
        """Return each way to fill the other seats, with its chance. Fixed opponents are one seating."""
        if self.seating == "seats":
            return {self.members: 1.0}
        chances = self.chances()
        if self.odds.draw == "table":
            return {(member,) * (players - 1): chance for member, chance in chances.items()}
        return {seats: prod(chances[member] for member in seats) for seats in product(chances, repeat=players - 1)}

    def map(self, change: Callable[[Agent], Agent]) -> "Lineup":
        """Return the lineup with `change` applied to each member.

        A member who has two seats is changed only once, so that those seats are still known to play alike.
        """
        changed = {member: change(member) for member in dict.fromkeys(self.members)}
        return Lineup(self.seating, tuple(changed[member] for member in self.members), self.odds)


def split_vs(vs: Any) -> tuple[Seating, Sequence[Any]]:
    """Read a `vs` argument: one opponent, a list with one for each seat, or a `Field`."""
    if isinstance(vs, Field):
        return "field", vs.policies
    if isinstance(vs, list | tuple):
        return "seats", vs
    return "alike", [vs]


def odds_of(vs: Any) -> Odds:
    if not isinstance(vs, Field):
        return Odds()
    return Odds(vs.weights if len(set(vs.weights)) > 1 else None, vs.draw)


def join_vs(seating: str, members: Sequence[Any], odds: Odds) -> Any:
    """Make a `vs` argument. This is the inverse of `split_vs` and `odds_of`."""
    if seating == "field":
        return Field(members, *odds)
    return list(members) if seating == "seats" else members[0]


def lineup_name(seating: str, names: Sequence[str], odds: Odds) -> str:
    """Name the opponents. Stored curves hold these names, so they must not change."""
    if seating not in ("seats", "field"):
        return names[0]
    listed = " ".join(names)
    if odds.weights:
        listed = ", ".join(f"{100 * share:.3g}% {name}" for name, share in zip(names, odds.shares(), strict=True))
    elif odds.draw == "table" and tuple(names) == THRESHOLDS:
        listed = "thresholds"
    return f"{seating}({listed}; draw=table)" if odds.draw == "table" else f"{seating}({listed})"


def short_field_name(names: Sequence[str], odds: Odds) -> str:
    """Name a field in few enough words for a figure or a column, as in "thresholds 3 to 9", with a dash."""
    name = lineup_name("field", names, odds)
    are_different_thresholds = set(names) <= set(THRESHOLDS) and len(set(names)) == len(names) > 1
    if not are_different_thresholds:
        return name if len(name) <= LONGEST_NAME else f"a field of {len(names)}"
    cutoffs = sorted(map(THRESHOLDS.index, names))
    if cutoffs[-1] - cutoffs[0] == len(cutoffs) - 1:
        name = f"thresholds {cutoffs[0]}\N{EN DASH}{cutoffs[-1]}"
    elif cutoffs in (list(range(0, KING + 1, 2)), list(range(1, KING + 1, 2))):
        name = "odd thresholds" if cutoffs[0] else "even thresholds"
    else:
        name = f"thresholds {', '.join(map(str, cutoffs))}"
    if odds.weights:
        name += ", weighted"
    if odds.draw == "table":
        name += ", by table"
    return name


def check_seats(seating: str, members: Sequence[Any], players: int) -> None:
    if seating == "seats" and len(members) != players - 1:
        fix = f", or set {option('players')} to {len(members) + 1}" if members else ""
        raise InputError(
            f"a table of {players} has {players - 1} other seats, and {either('the list of seats', '--seats')} "
            f"names {len(members)}; name one for each{fix}. "
            f"For opponents drawn at random, use {either('chase_env.Field([...])', '--field')}"
        )
