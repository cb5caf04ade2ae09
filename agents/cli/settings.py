"""The learners' settings as flags, made from their configs."""

from typing import Any, Literal

from agents.cli.parser import Flags, Parser, Repeats
from agents.learning.config import explain
from agents.learning.learner import LEARNERS
from agents.learning.settings import learners_fields
from chase_env.game.memory import KINDS as MEMORIES

ALGO: Any = Literal[tuple(LEARNERS)]
NO_MEMORY = "none"
KINDS = {one.name: explain(one.type)[0] for _, one in learners_fields()} | {"memory": Literal[(NO_MEMORY, *MEMORIES)]}


def add_settings(parser: Parser, lists: bool = False) -> None:
    """Add a flag for each learner's setting. With `lists`, each number, and the memory, may have several values."""
    parser.epilog = "The learners' defaults shown are for the counter reward against fixed opponents."
    defaults: dict[str, dict[str, dict[str, str]]] = {}  # By setting, then by what it means, then by learner.
    for algo, one in learners_fields():
        shown = " ".join(map(str, one.default)) if isinstance(one.default, tuple) else str(one.default)
        shown = "off" if one.default is None else shown
        defaults.setdefault(one.name, {}).setdefault(explain(one.type)[1].help, {})[algo] = shown
    for name, meanings in defaults.items():
        about = " ".join(f"{meaning} ({_by_learner(values)})" for meaning, values in meanings.items())
        kind = KINDS[name]
        widths = KINDS[name] == tuple[int, ...]
        takes: Repeats = "parts" if widths else "list" if lists and _can_vary(name) else "one"
        parser.flag("--" + name.replace("_", "-"), int if widths else kind, about, takes=takes)


def given_settings(flags: Flags) -> dict[str, Any]:
    return {name: value for name in KINDS if (value := getattr(flags, name)) not in (None, NO_MEMORY)}


def values_to_try(flags: Flags) -> dict[str, tuple[Any, ...]]:
    """Return a sweep's values of each setting that was given. A network's widths are one value."""
    given = given_settings(flags).items()
    return {name: tuple(dict.fromkeys(value)) if _can_vary(name) else (value,) for name, value in given}


def _can_vary(name: str) -> bool:
    return KINDS[name] in (int, float) or name == "memory"


def _by_learner(values: dict[str, str]) -> str:
    if len(values) == len(LEARNERS) and len(set(values.values())) == 1:
        return next(iter(values.values()))
    return ", ".join(f"{algo}: {value}" for algo, value in values.items())
