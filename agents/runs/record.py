"""run.json: what a run is of, and how far it has got. Reading it needs nothing of any learner."""

import json
import platform
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

import numpy as np
from llvmlite.binding import get_host_cpu_name

from agents.policies.lineup import DEFAULT_OPPONENT, Odds, Seating, join_vs, lineup_name, odds_of
from agents.storage import check_format, read_bytes, write_atomically
from chase_env import Field, Rules
from chase_env.errors import InputError
from chase_env.game.rules import one_of, whole_number
from chase_env.players.field import Draw

RECORD = "run.json"
RUN_FORMAT = 4
ENVIRONMENT = "chase_env/ChaseTheAce-v0"
SELF = "self"
MOST_STEPS = 2**62
# Every record states these. A rule that came later has its default in a record that lacks it.
FIRST_RULES = ("players", "counters", "king", "past_dealer", "deck_king", "ties", "last_tie")

LIBRARIES = ("chase-the-ace", "gymnasium", "numba", "numpy", "pettingzoo", "stable-baselines3", "torch")


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


@dataclass(frozen=True)
class StoredOpponent:
    name: str
    is_spec: bool = True  # Otherwise it was an object in the user's program, and only its name is left.
    fingerprint: str | None = None  # Of its contents. Format 1 kept none.
    # Version 1 covered the files that a Python file named. Version 2 covers those that it reads.
    fingerprint_version: int = 2
    games: str | None = None  # A fingerprint of its play in whole games. Older runs have none, and nor do arrays.

    @property
    def identity(self) -> str:
        if self.games and not self.is_spec:
            return f"{self.name} {self.games}"
        return self.fingerprint or self.name


@dataclass(frozen=True)
class StoredLineup:
    """Whom a run trained against. Self-play's one member is whom it is scored against."""

    seating: str  # A `Seating`, or "self".
    members: tuple[StoredOpponent, ...]
    weights: tuple[float, ...] | None = None
    draw: Draw = "seat"

    @property
    def odds(self) -> Odds:
        return Odds(self.weights, self.draw)

    @property
    def names(self) -> tuple[str, ...]:
        return (SELF,) if self.seating == "self" else tuple(member.name for member in self.members)

    @property
    def label(self) -> str:
        return lineup_name(self.seating, self.names, self.odds)

    @property
    def scored_label(self) -> str:
        return lineup_name(self.seating, [member.name for member in self.members], self.odds)

    @property
    def are_specs(self) -> bool:
        return all(member.is_spec for member in self.members)

    @property
    def identity(self) -> tuple[str, ...]:
        """Text that is the same for the same opponents, however they were spelt."""
        members = [member.identity for member in self.members]
        return self.seating, *members, *self.odds.identity

    def scored_against(self) -> Any:
        """Return the opponents as a `vs` argument."""
        return join_vs(self.seating, [member.name for member in self.members], self.odds)


@dataclass(frozen=True)
class Record:
    """The contents of run.json."""

    rules: Rules
    opponents: StoredLineup
    learner: str
    built_in: bool  # Whether `train` made it, and so can resume it.
    config: Any  # Plain JSON, which only the learner interprets.
    seed: int | None
    policy: str | None = None  # The kind that the folder holds, if any.
    steps_done: int = 0
    finished: bool = False
    held_steps: int | None = None  # If the folder's policy is older than `steps_done`, the steps that it had taken.
    seconds: float = 0.0  # Until the last log was called. The close is not training time.
    scoring_seconds: float = 0.0  # Spent on the curve's points, but for the closing one.
    versions: dict[str, str] = field(default_factory=installed_versions)
    processor: str | None = field(default_factory=lambda: f"{platform.machine()} {get_host_cpu_name()}")

    @property
    def experiment(self) -> tuple[object, ...]:
        """What runs have in common if they differ only in their seed."""
        return self.rules, self.learner, self.built_in, json.dumps(self.config, sort_keys=True), self.opponents.identity


def plain_data(config: Any) -> Any:
    """Return `config` as it will be read back from JSON."""
    try:
        return json.loads(json.dumps(config, allow_nan=False, default=_plain_number))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"config must be JSON: dicts, lists, text, finite numbers, True, False and None ({error})"
        ) from error


def _plain_number(value: Any) -> Any:
    if not isinstance(value, np.generic):
        raise TypeError(f"{type(value).__name__} is none of those")
    return value.item()


def write_record(folder: Path, record: Record) -> None:
    write_atomically(folder / RECORD, record_text(record))


def record_text(record: Record) -> str:
    content = {"format": RUN_FORMAT, "environment": ENVIRONMENT} | asdict(record)
    return json.dumps(content, indent=2) + "\n"


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    raw = read_bytes(path)
    try:
        content = json.loads(raw)  # From bytes, it detects UTF-16 and skips a byte-order mark.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON ({error})") from error
    check_format(path, content.get("format") if isinstance(content, dict) else None, RUN_FORMAT)
    try:
        return _record_from(_from_format_1(content) if content["format"] == 1 else content)
    except KeyError as error:
        raise InputError(f"{path} is damaged: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _record_from(content: dict[str, Any]) -> Record:
    """Check and read a record. Every field must be there: a default must not stand in for a lost line."""
    if content["environment"] != ENVIRONMENT:
        raise InputError(f"environment must be {ENVIRONMENT}, got {content['environment']!r}")
    rules = {name: content["rules"][name] for name in FIRST_RULES} | content["rules"]
    opponents = content["opponents"]
    one_of("seating", opponents["seating"], (*get_args(Seating), SELF))
    members = tuple(map(_opponent_from, opponents["members"]))
    table = Rules.from_preset(**rules)
    expected = {"alike": 1, SELF: 1, "seats": table.players - 1, "field": max(len(members), 1)}
    if len(members) != expected[opponents["seating"]]:
        raise InputError(f"opponents has {len(members)} members, which does not fit its seating")
    odds = Odds()
    if content["format"] >= 3 and opponents["seating"] == "field":
        odds = odds_of(Field(members, opponents["weights"], opponents["draw"]))
    return Record(
        rules=table,
        opponents=StoredLineup(opponents["seating"], members, *odds),
        learner=_typed(content, "learner", str),
        built_in=_typed(content, "built_in", bool),
        config=content["config"],
        seed=_typed(content, "seed", int, optional=True),
        policy=_typed(content, "policy", str, optional=True),
        steps_done=whole_number("steps_done", content["steps_done"], 0, MOST_STEPS),
        finished=_typed(content, "finished", bool),
        held_steps=_typed(content, "held_steps", int, optional=True),
        seconds=_seconds(content, "seconds"),
        scoring_seconds=_seconds(content, "scoring_seconds"),
        versions=_typed(content, "versions", dict),
        processor=_typed({"processor": None} | content, "processor", str, optional=True),  # Older records have none.
    )


def _opponent_from(stored: dict[str, Any]) -> StoredOpponent:
    stored = {"fingerprint_version": 1, "games": None} | stored  # Older records lack these two.
    name = _typed(stored, "name", str)
    is_spec = _typed(stored, "is_spec", bool)
    fingerprint = _typed(stored, "fingerprint", str, optional=True)
    return StoredOpponent(
        name=name,
        is_spec=is_spec or name == fingerprint,  # A baseline's fingerprint is its spec.
        fingerprint=fingerprint,
        fingerprint_version=_typed(stored, "fingerprint_version", int),
        games=_typed(stored, "games", str, optional=True),
    )


def _typed(content: dict[str, Any], name: str, kind: type, optional: bool = False) -> Any:
    if type(content[name]) is not kind and not (optional and content[name] is None):
        wanted = {str: "text", bool: "true or false", int: "a whole number", dict: "an object"}[kind]
        raise InputError(f"{name} must be {wanted}, got {content[name]!r}")
    return content[name]


def _seconds(content: dict[str, Any], name: str) -> float:
    if type(content[name]) not in (int, float) or not abs(content[name]) < MOST_STEPS:
        raise InputError(f"{name} must be a number, got {content[name]!r}")
    return float(content[name])


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Migrate format 1, which kept the learner, the opponents and the seed among the settings."""
    kinds = {"ppo": "network", "dqn": "network", "tabular": "q_table"}
    config = dict(_typed(content, "settings", dict))
    algo = config.pop("algo")
    vs = config.pop("vs")
    seed = config.pop("seed")
    one_of("algo", algo, tuple(kinds))
    specs = vs if isinstance(vs, list) else [vs]
    if vs == [SELF]:
        seating = SELF
        specs = [DEFAULT_OPPONENT]
    elif len(specs) == 1:
        seating = "alike"
    else:
        seating = "field"
    opponents = asdict(StoredLineup(seating, tuple(map(StoredOpponent, specs))))
    return content | {
        "opponents": opponents,
        "learner": algo,
        "built_in": True,
        "config": config,
        "seed": seed,
        "policy": kinds[algo],
        "held_steps": None,
    }
