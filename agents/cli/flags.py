"""The flags that commands share, and how flags are read."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar

import tyro

from agents.cli.arguments import in_order
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.policies.lineups import make_lineup
from agents.table_rules import named_rules, rules_for
from chase_env import Rules
from chase_env.compiling.threads import usable_cores
from chase_env.errors import InputError
from chase_env.game.rules import whole_number

Parsed = TypeVar("Parsed")

Specs = tyro.conf.Positional[tuple[str, ...]]


@dataclass(frozen=True)
class HouseFlags:
    """The rules. What is left out comes from the preset, then from a run folder, then from the family game."""

    preset: Literal["standard", "cuckoo", "le_her"] | None = None
    """A named set of rules."""
    king: Literal["skip", "stop"] | None = None
    """Whether an offer that a King refuses moves on (skip)."""
    past_dealer: Literal["deck", "keep", "wrap"] | None = None
    """Where an offer goes after the dealer's King (deck)."""
    deck_king: Literal["take", "refuse"] | None = None
    """Whether a King from the deck is taken (take)."""
    ties: Literal["all", "dealer_safe"] | None = None
    """Who loses in a tie for lowest (all)."""
    last_tie: Literal["replay", "share"] | None = None
    """What a round that would leave nobody means (replay)."""

    def chosen(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return named_rules(given.pop("preset", None), given)

    def resolve(self, specs: Iterable[str] = (), **overrides: Any) -> Rules:
        return rules_for(specs, self.chosen() | overrides)


@dataclass(frozen=True)
class RuleFlags(HouseFlags):
    """The rules. What is left out comes from the preset, then from a run folder, then from the family game."""

    players: int | None = None
    """Seats at the table, 2 to 51 (5)."""
    counters: int | None = None
    """Each player's counters, 1 to 20 (3)."""


@dataclass(frozen=True)
class MixedFlags:
    """A table whose other seats differ."""

    seats: tuple[str, ...] | None = None
    """A spec for each other seat, from the agent's left."""
    field: tuple[str, ...] | None = None
    """Specs, from which each other seat draws for each game."""

    def mixed_lineups(self) -> list[Any]:
        if self.field == ():
            raise InputError("--field needs at least one spec, as in: --field threshold:4 threshold:9")
        return [make_lineup(kind, specs) for kind, specs in vars(self).items() if kind != "vs" and specs is not None]


@dataclass(frozen=True)
class OpponentFlags(MixedFlags):
    """Who has the other seats. Give one of these."""

    vs: str | None = None
    """What all the other seats play (threshold:6)."""

    def lineup(self, default: Any = DEFAULT_OPPONENT) -> Any:
        return only_lineup([*([] if self.vs is None else [self.vs]), *self.mixed_lineups()], default)


def only_lineup(lineups: Sequence[Any], default: Any) -> Any:
    if len(lineups) > 1:
        raise InputError("give only one of --vs, --seats and --field")
    return lineups[0] if lineups else default


def jobs_at_once(jobs: int | None) -> int:
    return usable_cores() if jobs is None else whole_number("--jobs", jobs, 1, 1024)


def parse_flags(flags: type[Parsed], name: str, arguments: Sequence[str]) -> Parsed:
    style = (tyro.conf.OmitArgPrefixes, tyro.conf.DisallowNone, tyro.conf.FlagCreatePairsOff)
    return tyro.cli(flags, prog=name, args=in_order(flags, arguments), config=style)
