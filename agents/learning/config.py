"""A learner's config: typed fields, each with its help and its range. The flags and `Settings` follow from these."""

from dataclasses import dataclass, fields, replace
from numbers import Real
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, Self, cast, get_args, get_origin

from agents.naming import option
from chase_env import Rules
from chase_env.environments.batch import MAX_TABLES
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.game.observation import observation_size
from chase_env.game.rewards import Reward
from chase_env.game.rules import one_of, whole_number

MAX_STEPS = 10**10
MAX_BYTES = 2**30
MOST_LAYERS = 8
FEWEST_UPDATES = 16  # So that finishing the last one passes a run's steps by little.


class About(NamedTuple):
    """Annotates a field. The range holds for a number, or for each of a tuple's."""

    help: str = ""
    low: float = -(2**62)
    high: float = 2**62


Steps = Annotated[int, About("Decisions to learn from, rounded up to a whole batch.", 1, MAX_STEPS)]
TableCount = Annotated[int, About("Games played side by side.", 1, MAX_TABLES)]
Exploration = Annotated[float, About("The share of random actions at the start; it falls to zero.", 0, 1)]


@dataclass(frozen=True, kw_only=True)
class Config:
    """What every learner has. A subclass adds fields, and its defaults are those for the default game."""

    reward: Annotated[Reward, About("counter: -1 for each counter lost. win: play for the whole game.")] = "counter"
    steps: Steps = 1_000_000
    tables: TableCount = 1024
    gamma: Annotated[float, About("The discount on later turns' rewards.", 0, 1)] = 0.0
    memory: Annotated[Memory | None, About("What it is told of earlier rounds' showdowns.")] = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field.name, value, *explain(field.type)))

    @classmethod
    def tuned(cls, rules: Rules, reward: Reward, self_play: bool) -> Self:
        """Choose the defaults for this game. A counter is lost or kept within the round, so it needs no look ahead."""
        return cls(reward=reward, gamma=0.0 if reward == "counter" else 1.0)

    def remembering(self, rules: Rules, self_play: bool) -> Self:
        """Return these defaults, changed to suit the `memory` that has been chosen."""
        return self

    def shortened(self, share: float, self_play: bool) -> Self:
        """Return these defaults, changed to suit a run that has only this share of their steps.

        With the usual number of tables, a short run would be over after a few updates. So the tables shrink, though
        less than the run does: an eighth of the steps gets a quarter of the tables, and so half as many updates.
        """
        tables = round(self.tables * share ** (2 / 3))
        most_tables = round(self.steps * share) // (FEWEST_UPDATES * self.steps_between_updates)
        return replace(self, tables=max(min(tables, most_tables), 1))

    @property
    def steps_between_updates(self) -> int:
        """How many steps are taken at each table for one update."""
        return 1

    def most_transitions(self, rules: Rules) -> int:
        """Count the transitions that fit in MAX_BYTES. Each has two float32 observations."""
        return MAX_BYTES // (2 * 4 * observation_size(rules.players, self.memory))

    def require_room(self, name: str, transitions: int, rules: Rules) -> None:
        if transitions > (most := self.most_transitions(rules)):
            raise InputError(f"at {rules.players} players, {name} must be at most {most:,} (1 GB), got {transitions:,}")

    def check_size(self, rules: Rules, self_play: bool) -> None:
        """Refuse what would not fit in RAM."""
        if self_play:  # Each seat's latest turn is kept.
            self.require_room(f"{option('tables')} x {option('players')}", self.tables * rules.players, rules)


def rounded(value: float) -> float:
    """Keep three significant digits of a default that is computed, so that it can be read and typed."""
    return float(f"{value:.3g}")


def explain(annotation: Any) -> tuple[Any, About]:
    """Return a field's type, without any `| None`, and what is said of it."""
    kind = annotation
    about = About()
    if get_origin(annotation) is Annotated:
        kind, about = get_args(annotation)[:2]
    if NoneType in get_args(kind):
        kind = get_args(kind)[0]
    return kind, about


def _checked(name: str, value: Any, kind: Any, about: About) -> Any:
    if kind is int:
        return whole_number(option(name), value, int(about.low), int(about.high))
    if kind is float:
        if not isinstance(value, Real) or not about.low <= cast(float, value) <= about.high:
            raise InputError(f"{option(name)} must be a number from {about.low} to {about.high}, got {value!r}")
        return float(value)
    if kind == tuple[int, ...]:
        widths = value if isinstance(value, list | tuple) else [value]
        whole_number(f"the number of {option(name)} layers", len(widths), 1, MOST_LAYERS)
        label = f"a {option(name)} layer's width"
        return tuple(whole_number(label, width, int(about.low), int(about.high)) for width in widths)
    if get_origin(kind) is Literal:
        one_of(option(name), value, get_args(kind))
    return value
