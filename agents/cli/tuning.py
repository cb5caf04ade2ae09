"""The learners' settings as flags, made from their configs."""

from typing import TYPE_CHECKING, Any, Literal

from agents.cli.flags import optional_flags
from agents.learning.config import explain
from agents.learning.learner import LEARNERS
from agents.learning.settings import learners_fields


def _tuning_flags(title: str, lists: bool) -> type:
    """With `lists`, each number may be several."""
    kinds: dict[str, Any] = {}
    defaults: dict[str, dict[str, dict[str, str]]] = {}  # By setting, then by what it means, then by learner.
    for algo, one in learners_fields():
        kinds[one.name], about = explain(one.type)
        shown = " ".join(map(str, one.default)) if isinstance(one.default, tuple) else str(one.default)
        defaults.setdefault(one.name, {}).setdefault(about.help, {})[algo] = shown
    flags = {}
    for name, meanings in defaults.items():
        text = " ".join(f"{meaning} ({_by_learner(values)})" for meaning, values in meanings.items())
        kind = tuple[kinds[name], ...] if lists and kinds[name] in (int, float) else kinds[name]  # type: ignore[valid-type]
        flags[name] = kind, text
    about_all = "The learners' settings. The defaults shown are for the counter reward against fixed opponents."
    about_all += " Give a number several values to try each." * lists
    return optional_flags(title, about_all, flags)


def values_to_try(lists: "TuningLists") -> dict[str, tuple[Any, ...]]:
    """Of each setting that was given. A network's widths are one value."""
    numbers = {one.name for _, one in learners_fields() if explain(one.type)[0] in (int, float)}
    given = {name: value for name, value in vars(lists).items() if value is not None}
    return {name: tuple(dict.fromkeys(value)) if name in numbers else (value,) for name, value in given.items()}


def _by_learner(values: dict[str, str]) -> str:
    if len(values) == len(LEARNERS) and len(set(values.values())) == 1:
        return next(iter(values.values()))
    return ", ".join(f"{algo}: {value}" for algo, value in values.items())


if TYPE_CHECKING:
    Algo = str

    class TuningFlags: ...

    class TuningLists: ...

else:
    Algo = Literal[tuple(LEARNERS)]
    TuningFlags = _tuning_flags("TuningFlags", lists=False)
    TuningLists = _tuning_flags("TuningLists", lists=True)
