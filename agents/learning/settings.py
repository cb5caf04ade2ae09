"""What a user asks of `train`: any learner's settings in one flat list, with the rest left to the learner."""

import warnings
from collections.abc import Iterator
from dataclasses import Field, asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np

from agents.learning.config import Config
from agents.learning.learner import LEARNERS, learner_named
from agents.loading.specs import is_self
from agents.naming import option
from agents.policies.agent import check_seats, join_vs, split_vs
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.runs.record import SELF, Record
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rewards import Reward
from chase_env.game.rules import one_of, whole_number

DEFAULT_ALGO = "ppo"
MAX_SEED = 2**32 - 1
OF_THE_RUN = ("algo", "vs", "seats", "seed")  # The rest belong to the learner's config.

Class = TypeVar("Class", bound=type)


def learners_fields() -> Iterator[tuple[str, Field[Any]]]:
    return ((algo, one) for algo in LEARNERS for one in fields(learner_named(algo).config_type))


def applies_to(name: str, algo: str) -> bool:
    return name in OF_THE_RUN or any((algo, name) == (owner, one.name) for owner, one in learners_fields())


def _with_newer_fields(cls: Class) -> Class:
    """Add, as keywords, whatever a learner's config has and the class does not list."""
    for _, one in learners_fields():
        if one.name not in cls.__annotations__:
            cls.__annotations__[one.name] = Any
            setattr(cls, one.name, field(default=None, kw_only=True))
    return cls


class _Opponents(tuple[Any, ...]):
    """`Settings.vs` once it has been read, so that a copy of the settings does not warn about it again."""


@dataclass(frozen=True)
@_with_newer_fields
class Settings:
    """What to train. A setting left as None takes the value tuned for this game, and run.json records it.

    `chase train --help` explains each. They are listed here only to keep their places in a positional call.
    """

    reward: Reward | None = None
    steps: int | None = None
    tables: int | None = None
    learning_rate: float | None = None
    gamma: float | None = None
    hidden: tuple[int, ...] | None = None
    value_hidden: tuple[int, ...] | None = None
    batch_size: int | None = None
    n_steps: int | None = None
    epochs: int | None = None
    gae_lambda: float | None = None
    entropy: float | None = None
    final_entropy: float | None = None
    sharpen: float | None = None
    exploration: float | None = None
    buffer_size: int | None = None
    algo: str | None = None
    vs: Any = None  # One opponent, a Field, or "self".
    seed: int | None = None
    seats: tuple[Any, ...] | None = field(default=None, kw_only=True)  # In place of `vs`: one for each other seat.

    def __post_init__(self) -> None:
        if split_vs(self.vs)[0] == "seats" and len(self.vs) > 1 and not isinstance(self.vs, _Opponents):
            warnings.warn(
                "Settings reads a list under vs as a field, from which each seat draws, but evaluate and Recorder read "
                "it as one opponent for each seat. Say which you mean: vs=chase_env.Field([...]), or seats=[...]",
                stacklevel=3,
            )
        # These settings are held as tuples, whether they came as a list or as one value.
        for name, value in self.given().items():
            if isinstance(value, list | tuple) or name in ("vs", "seats", "hidden", "value_hidden"):
                items = value.tolist() if isinstance(value, np.ndarray) else value
                object.__setattr__(self, name, (_Opponents if name == "vs" else tuple)(split_vs(items)[1]))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def self_play(self) -> bool:
        return any(map(is_self, self.vs or ()))

    @property
    def names_opponents(self) -> bool:
        """False if they are left to the default, or to the run that is resumed."""
        return self.vs is not None or self.seats is not None

    def scored_against(self) -> Any:
        """The opponents, as the `vs` of `evaluate`. Self-play is scored against the default."""
        if self.seats is not None:
            return list(self.seats)
        if self.self_play or not self.vs:
            return DEFAULT_OPPONENT
        return join_vs("field" if len(self.vs) > 1 else "alike", self.vs)

    def completed(self, rules: Rules) -> "Settings":
        """These settings, checked, with the defaults filled in."""
        if self.vs == ():
            raise InputError(f"{option('vs')} needs at least one spec, such as {DEFAULT_OPPONENT}")
        if self.self_play and len(self.vs) > 1:
            raise InputError(f"{option('vs')} takes self alone, or specs without self")
        if self.vs is not None and self.seats is not None:
            raise InputError(f"give {option('vs')} or {option('seats')}, not both")
        seating, members = split_vs(self.scored_against())
        check_seats(seating, members, rules.players)
        named = [SELF] if self.self_play else [one.strip() if isinstance(one, str) else one for one in members]
        opponents: dict[str, Any] = {"vs" if self.seats is None else "seats": _Opponents(named)}
        seed = whole_number(option("seed"), 0 if self.seed is None else self.seed, 0, MAX_SEED)
        return replace(self, algo=self.algo or DEFAULT_ALGO, seed=seed, **opponents, **asdict(self.config(rules)))

    def config(self, rules: Rules) -> Config:
        """The learner's part, checked, with the defaults filled in."""
        algo = DEFAULT_ALGO if self.algo is None else self.algo
        one_of(option("algo"), algo, tuple(LEARNERS))
        chosen = {name: value for name, value in self.given().items() if name not in OF_THE_RUN}
        for name in chosen:
            if not applies_to(name, algo):
                raise InputError(f"{option(name)} does not apply to {algo}; leave it out")
        tuned = learner_named(algo).config_type.tuned(rules, chosen.get("reward", "counter"), self.self_play)
        config = replace(tuned, **chosen)
        config.check_size(rules, self.self_play)
        return config


def settings_of(record: Record) -> Settings:
    """What a run of ours was started with. A setting that its learner has gained since takes its default."""
    if not isinstance(record.config, dict):
        raise InputError("config must be an object")
    for name in record.config:
        if name in OF_THE_RUN or not applies_to(name, record.learner):
            raise InputError(f"this release's {record.learner} has no setting {name!r}")
    opponents: dict[str, Any] = {
        "seats" if record.opponents.seating == "seats" else "vs": _Opponents(record.opponents.names)
    }
    settings = Settings(algo=record.learner, seed=record.seed, **opponents, **record.config)
    return settings.completed(record.rules)
