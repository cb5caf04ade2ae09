"""Which rules apply: those that the user chose, then those that the agents were made for, then the family game's."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol

from agents.naming import either, option
from agents.policies.agent import UnknownRules
from chase_env import Rules
from chase_env.errors import InputError


def chosen_in(rules: Rules | None) -> dict[str, Any]:
    """Return the fields that the `rules` argument of a public function chooses: all of them, or none."""
    if not isinstance(rules, Rules | None):
        raise InputError(f"rules must be a chase_env.Rules, such as Rules.from_preset('cuckoo'), got {rules!r}")
    return asdict(rules) if rules else {}


class MadeFor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def rules(self) -> Rules | UnknownRules | None: ...


def rules_for(agents: Sequence[MadeFor], chosen: Mapping[str, Any]) -> Rules:
    """Return the rules that `agents` were made for, with the `chosen` fields on top.

    The agents must agree on the rest.
    """
    brought = [(agent.name, asdict(agent.rules) | dict(chosen)) for agent in agents if isinstance(agent.rules, Rules)]
    for agent in agents:
        if isinstance(agent.rules, UnknownRules) and not chosen:
            raise InputError(
                f"the rules of {agent.name} are not known, because {agent.rules.why}; pass rules=chase_env.Rules(...)"
            )
    first, rules = brought[0] if brought else ("", chosen)
    for other, theirs in brought:
        for name in theirs:
            if theirs[name] != rules[name]:
                fix = either("rules=", option(name)) + (" a table no larger than either" if name == "players" else "")
                raise InputError(
                    f"{first} was trained with {name}={rules[name]} and {other} with {theirs[name]}; choose with {fix}"
                )
    return Rules(**rules)
