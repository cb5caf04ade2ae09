"""Setting a table. Its rules are those that the user chose, then the agents' own, then the family game's."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from agents.loading.load import load_lineup
from agents.naming import either, option
from agents.policies.agent import Agent, UnknownRules
from agents.progress import Progress, on_the_line, progress_line
from agents.scoring.plan import USUAL_EFFORT, Effort
from agents.scoring.scorer import Scorer, scorer_for
from chase_env import Rules
from chase_env.errors import InputError, UnknownArgumentError

P = ParamSpec("P")
T = TypeVar("T")
RULE_ARGUMENTS = ("preset", *asdict(Rules()))


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Give a public function a progress line, and a helpful error if it is passed a rule such as `players=3`."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        named = [f"{name}={value!r}" for name, value in kwargs.items() if name in RULE_ARGUMENTS]
        if named:
            make = "Rules.from_preset" if "preset" in kwargs else "Rules"
            raise UnknownArgumentError(
                f"{function.__qualname__.removesuffix('.__init__')} takes all the rules in one argument; "
                f"write rules=chase_env.{make}({', '.join(named)})"
            )
        with nullcontext() if "progress" in kwargs else progress_line():
            return function(*args, **kwargs)

    return checked


def chosen_in(rules: Rules | None) -> dict[str, Any]:
    """Return the fields that the `rules` argument of a public function chooses: all of them, or none."""
    if not isinstance(rules, Rules | None):
        raise InputError(f"rules must be a chase_env.Rules, such as Rules.from_preset('cuckoo'), got {rules!r}")
    return asdict(rules) if rules else {}


def rules_for(agents: Sequence[Agent], chosen: Mapping[str, Any]) -> Rules:
    """Return the rules that `agents` were made for, with the `chosen` fields on top.

    The agents must agree on the rest.
    """
    brought = [(agent.name, asdict(agent.rules) | dict(chosen)) for agent in agents if isinstance(agent.rules, Rules)]
    for agent in agents:
        if isinstance(agent.rules, UnknownRules) and not chosen:
            raise InputError(
                f"the rules of {agent.name} are not known, because {agent.rules.why}; pass rules=chase_env.Rules(...)"
            )
    if not brought:
        return Rules(**chosen)
    first, rules = brought[0]
    for other, theirs in brought:
        for name in theirs:
            if theirs[name] == rules[name]:
                continue
            fix = either("rules=", option(name))
            if name == "players":
                fix += " a table no larger than either"
            raise InputError(
                f"{first} was trained with {name}={rules[name]} and {other} with {theirs[name]}; choose with {fix}"
            )
    return Rules(**rules)


def set_table(
    agents: Sequence[Agent],
    vs: Any,
    chosen: Mapping[str, Any],
    effort: Effort = USUAL_EFFORT,
    progress: Progress = on_the_line,
) -> Scorer:
    """Load the opponents, settle the rules, and make the scorer at which these agents can be seated."""
    lineup = load_lineup(vs)
    rules = rules_for([*agents, *lineup.members], chosen)
    return scorer_for([agent for agent in agents if not agent.only_has_a_score], lineup, rules, effort, progress)
