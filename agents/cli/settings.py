"""The learners' settings as flags, made from their configs."""

from typing import Any, Literal

from agents.cli.parser import Flags, Parser
from agents.learning.config import explain
from agents.learning.learner import LEARNERS
from agents.learning.settings import learners_fields
from chase_env.game.memory import KINDS as MEMORIES

ALGO: Any = Literal[tuple(LEARNERS)]
NO_MEMORY = "none"
KINDS = {field.name: explain(field.type)[0] for _, field in learners_fields()}  # Each setting's type.
KINDS["memory"] = Literal[(NO_MEMORY, *MEMORIES)]


def add_settings(parser: Parser, lists: bool = False) -> None:
    """Add a flag for each learner's setting. With `lists`, each number, and the memory, may have several values."""
    parser.epilog = (
        "The learners' defaults shown are for the counter reward against fixed opponents. Fewer --steps change them."
    )
    defaults: dict[str, dict[str, dict[str, str]]] = {}  # By setting, then by what it means, then by learner.
    for algo, field in learners_fields():
        meaning = explain(field.type)[1].help
        defaults.setdefault(field.name, {}).setdefault(meaning, {})[algo] = _default_text(field.default)
    for name, meanings in defaults.items():
        flag = "--" + name.replace("_", "-")
        about = " ".join(f"{meaning} ({_by_learner(values)})" for meaning, values in meanings.items())
        if KINDS[name] == tuple[int, ...]:  # A network's widths, which are one value in several parts.
            parser.flag(flag, int, about, takes="parts")
        elif lists and _can_vary(name):
            parser.flag(flag, KINDS[name], about, takes="list")
        else:
            parser.flag(flag, KINDS[name], about)


def given_settings(flags: Flags) -> dict[str, Any]:
    """Return the settings whose flags were given."""
    values = {name: getattr(flags, name) for name in KINDS}
    return {name: value for name, value in values.items() if value not in (None, NO_MEMORY)}


def values_to_try(flags: Flags) -> dict[str, tuple[Any, ...]]:
    """Return a sweep's distinct values of each setting that was given. A network's widths are one value."""
    values = {}
    for name, given in given_settings(flags).items():
        values[name] = tuple(dict.fromkeys(given)) if _can_vary(name) else (given,)
    return values


def _default_text(default: Any) -> str:
    if default is None:
        return "off"
    return " ".join(map(str, default)) if isinstance(default, tuple) else str(default)


def _can_vary(name: str) -> bool:
    return KINDS[name] in (int, float) or name == "memory"


def _by_learner(values: dict[str, str]) -> str:
    """Write a default once if every learner has the same, and else each learner's."""
    if len(values) == len(LEARNERS) and len(set(values.values())) == 1:
        return next(iter(values.values()))
    return ", ".join(f"{algo}: {value}" for algo, value in values.items())
