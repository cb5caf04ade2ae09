"""The flags that commands share, and how flags are read."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import tyro

from agents.cli.arguments import in_order
from agents.loading.load import load_lineup
from agents.loading.table_rules import rules_for
from agents.policies.agent import Agent, Lineup, join_vs
from agents.policies.baselines import DEFAULT_OPPONENT
from chase_env import Rules
from chase_env.compiling.threads import usable_cores
from chase_env.errors import InputError
from chase_env.game.rules import HOUSE_RULES, PRESETS, whole_number

Parsed = TypeVar("Parsed")
Value = TypeVar("Value")

# For a flag whose own help says what applies without it. Tyro would add "default: None".
NO_HINT = tyro.conf.arg(help_behavior_hint="")
Maybe = Annotated[Value | None, NO_HINT]
Several = Annotated[tuple[Value, ...], NO_HINT]
Specs = tyro.conf.Positional[Several[str]]

if TYPE_CHECKING:
    Preset = str
else:
    Preset = Literal[tuple(PRESETS)]


@dataclass(frozen=True)
class _PresetFlag:
    preset: Maybe[Preset] = None
    """A named set of rules."""

    def chosen(self) -> dict[str, Any]:
        """The fields of `Rules` that were given. A preset gives every house rule, and a size only if it names one."""
        given = {name: value for name, value in asdict(self).items() if value is not None and name != "preset"}
        if self.preset is None:
            return given
        return {name: choices[0] for name, choices in HOUSE_RULES.items()} | PRESETS[self.preset] | given

    def resolve(self, agents: Iterable[Agent] = (), **overrides: Any) -> Rules:
        return rules_for(agents, self.chosen() | overrides)


def optional_flags(title: str, about: str, flags: Mapping[str, tuple[Any, str]], *bases: type) -> type:
    """A group of flags, from each one's type and help. A flag that is not given is None."""
    members = [
        (name, Annotated[kind | None, tyro.conf.arg(help=text), NO_HINT], field(default=None))
        for name, (kind, text) in flags.items()
    ]
    namespace = {"__doc__": about, "__module__": __name__}
    return make_dataclass(title, members, bases=bases, frozen=True, namespace=namespace)


def _rule_flags(title: str, names: Container[str]) -> type:
    """A flag for each of those fields of `Rules`."""
    rules = [rule for rule in fields(Rules) if rule.name in names]
    flags = {rule.name: (rule.type, f"{rule.metadata['about']} ({rule.default}).") for rule in rules}
    about_all = "The rules. What is left out comes from the preset, then from a run folder, then from the family game."
    return optional_flags(title, about_all, flags, _PresetFlag)


if TYPE_CHECKING:

    class HouseFlags(_PresetFlag): ...

    class RuleFlags(_PresetFlag): ...

else:
    HouseFlags, RuleFlags = _rule_flags("HouseFlags", HOUSE_RULES), _rule_flags("RuleFlags", asdict(Rules()))


@dataclass(frozen=True)
class MixedFlags:
    """A table whose other seats differ."""

    seats: Maybe[tuple[str, ...]] = None
    """A spec for each other seat, from the agent's left."""
    field: Maybe[tuple[str, ...]] = None
    """Specs, from which each other seat draws for each game."""

    def mixed_lineups(self) -> list[Any]:
        if self.field == ():
            raise InputError("--field needs at least one spec, as in: --field threshold:4 threshold:9")
        return [join_vs(kind, specs) for kind, specs in vars(self).items() if kind != "vs" and specs is not None]


@dataclass(frozen=True)
class OpponentFlags(MixedFlags):
    """Who has the other seats. Give one of these."""

    vs: Maybe[str] = None
    """What all the other seats play (threshold:6)."""

    def named(self, default: Any = DEFAULT_OPPONENT) -> Any:
        """As a `vs` argument."""
        return only_lineup([*([] if self.vs is None else [self.vs]), *self.mixed_lineups()], default)

    def lineup(self) -> Lineup:
        return load_lineup(self.named())


def only_lineup(lineups: Sequence[Any], default: Any) -> Any:
    if len(lineups) > 1:
        raise InputError("give only one of --vs, --seats and --field")
    return lineups[0] if lineups else default


def jobs_at_once(jobs: int | None) -> int:
    return usable_cores() if jobs is None else whole_number("--jobs", jobs, 1, 1024)


def parse_flags(flags: type[Parsed], name: str, arguments: Sequence[str]) -> Parsed:
    style = (tyro.conf.OmitArgPrefixes, tyro.conf.DisallowNone, tyro.conf.FlagCreatePairsOff)
    return tyro.cli(flags, prog=name, args=in_order(flags, arguments), config=style)
