"""Which rules apply: those that the user chose, then those that a run brings, then the family game's."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from agents.naming import either, option
from agents.runs.record import read_record
from agents.specs import Agent, spec_of
from chase_env import Rules
from chase_env.rules import HOUSE_RULES, PRESETS


def named_rules(preset: str | None, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that a user has chosen. A preset sets every house rule, and the table's size only if it names one."""
    if preset is None:
        return dict(overrides)
    rules = asdict(Rules.from_preset(preset))
    return {name: rules[name] for name in (*HOUSE_RULES, *PRESETS[preset])} | dict(overrides)


def rules_for(agents: Iterable[Agent], chosen: Mapping[str, Any] | None = None) -> Rules:
    """The rules that run folders among `agents` bring, under the `chosen` fields."""
    chosen = dict(chosen or {})
    runs = [spec for spec in map(spec_of, agents) if spec and spec.kind == "run"]
    brought = [asdict(read_record(run.path).rules) | chosen for run in runs] or [chosen]
    for run, other in zip(runs, brought, strict=False):
        for name in (name for name in other if other[name] != brought[0][name]):
            fix = either("choose with rules=", f"choose with {option(name)}")
            if name == "players":
                fix += " a table no larger than either"
            raise ValueError(
                f"{runs[0].text} was trained with {name}={brought[0][name]} and {run.text} with {other[name]}; {fix}"
            )
    return Rules(**brought[0])


def settle_rules(rules: Rules | None, agents: Iterable[Agent]) -> Rules:
    """What the `rules` argument of a public function means."""
    if rules is None:
        return rules_for(agents)
    if not isinstance(rules, Rules):
        raise ValueError(f"rules must be a chase_env.Rules, such as Rules.from_preset('cuckoo'), got {rules!r}")
    return rules
