"""Which rules apply: those that the user chose, then those that a run brings, then the family game's."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from agents.naming import either, option
from agents.policies.live import live_policy
from agents.runs.folder import MODEL
from agents.runs.record import RECORD, read_record
from agents.specs import Agent, spec_of
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rules import HOUSE_RULES, PRESETS
from chase_env.players.policy import name_of


def named_rules(preset: str | None, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that a user has chosen. A preset sets every house rule, and the table's size only if it names one."""
    if preset is None:
        return dict(overrides)
    rules = asdict(Rules.from_preset(preset))
    return {name: rules[name] for name in (*HOUSE_RULES, *PRESETS[preset])} | dict(overrides)


def rules_for(agents: Iterable[Agent], chosen: Mapping[str, Any] | None = None) -> Rules:
    """The rules that `agents` were trained or solved for, under the `chosen` fields."""
    chosen = dict(chosen or {})
    runs = [run for run in map(_brought_by, agents) if run]
    brought = [asdict(rules) | chosen for _, rules in runs] or [chosen]
    for (run, _), other in zip(runs, brought, strict=False):
        for name in (name for name in other if other[name] != brought[0][name]):
            fix = either("choose with rules=", f"choose with {option(name)}")
            if name == "players":
                fix += " a table no larger than either"
            raise InputError(
                f"{runs[0][0]} was trained with {name}={brought[0][name]} and {run} with {other[name]}; {fix}"
            )
    return Rules(**brought[0])


def rules_brought_by(agent: Agent) -> Rules | None:
    return found[1] if (found := _brought_by(agent)) else None


def _brought_by(agent: Agent) -> tuple[str, Rules] | None:
    if spec := spec_of(agent):
        in_a_run = spec.kind == "zip" and spec.path.name == MODEL and (spec.path.parent / RECORD).exists()
        folder = spec.path if spec.kind == "run" else spec.path.parent if in_a_run else None
        return (spec.text, read_record(folder).rules) if folder else None
    policy = live_policy(agent)
    rules = getattr(policy, "made_for", None)
    return (name_of(policy), rules) if isinstance(rules, Rules) else None


def settle_rules(rules: Rules | None, agents: Iterable[Agent]) -> Rules:
    """What the `rules` argument of a public function means."""
    if rules is None:
        return rules_for(agents)
    if not isinstance(rules, Rules):
        raise InputError(f"rules must be a chase_env.Rules, such as Rules.from_preset('cuckoo'), got {rules!r}")
    return rules
