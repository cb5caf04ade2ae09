"""The learners' settings as flags, made from their configs."""

from dataclasses import field, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import tyro

from agents.learning.config import explain
from agents.learning.learner import LEARNERS
from agents.learning.settings import learners_fields


def _tuning_flags() -> type:
    kinds: dict[str, Any] = {}
    defaults: dict[str, dict[str, dict[str, str]]] = {}  # By setting, then by what it means, then by learner.
    for algo, one in learners_fields():
        kinds[one.name], about = explain(one.type)
        shown = " ".join(map(str, one.default)) if isinstance(one.default, tuple) else str(one.default)
        defaults.setdefault(one.name, {}).setdefault(about.help, {})[algo] = shown
    flags = []
    for name, meanings in defaults.items():
        text = " ".join(f"{meaning} ({_by_learner(values)})" for meaning, values in meanings.items())
        about_flag = tyro.conf.arg(help=text, help_behavior_hint="")  # Tyro would add that the default is None.
        flags.append((name, Annotated[kinds[name] | None, about_flag], field(default=None)))
    about_all = "The learners' settings. The defaults shown are for the counter reward against fixed opponents."
    return make_dataclass("TuningFlags", flags, frozen=True, namespace={"__doc__": about_all, "__module__": __name__})


def _by_learner(values: dict[str, str]) -> str:
    if len(values) == len(LEARNERS) and len(set(values.values())) == 1:
        return next(iter(values.values()))
    return ", ".join(f"{algo}: {value}" for algo, value in values.items())


if TYPE_CHECKING:
    Algo = str

    class TuningFlags: ...

else:
    Algo = Literal[tuple(LEARNERS)]
    TuningFlags = _tuning_flags()
