"""Who is in a report: from what the user named to groups of agents, with runs that differ only in their seed as one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from agents.loading.load import load_all
from agents.loading.specs import spec_of
from agents.policies.agent import Agent, Entrant, Spec
from agents.runs.folder import is_run
from agents.runs.record import Record, read_record
from agents.runs.weights import why_no_policy
from agents.storage import user_path
from agents.sweep.summary_file import RUN_LIST, SUMMARY
from agents.text import unused_name
from chase_env import Rules

MOST_SETTINGS = 3  # How many of the settings that differ between runs go into a group's name.


class CurveOnly(NamedTuple):
    """A run that holds no policy."""

    name: str
    rules: Rules
    spec: Spec
    why: str


@dataclass(frozen=True, eq=False)
class Contender:
    agent: Entrant | CurveOnly
    label: str | None  # The key that the user gave it under, which it may share with others.
    record: Record | None = None  # If it is a run.

    @property
    def is_self_play(self) -> bool:
        return self.record is not None and self.record.opponents.seating == "self"


class Group(NamedTuple):
    name: str
    series: str  # The name that it shares with its like at other sizes of table.
    members: list[Contender]


def list_contenders(agents: Any, greedy: bool) -> list[Contender]:
    """Load one agent, a list, or a dict from names to either. A sweep's folder stands for its runs."""
    found: dict[object, Contender] = {}
    for key, named in agents.items() if isinstance(agents, Mapping) else [(None, agents)]:
        label = None if key is None else str(key)
        for listed in named if isinstance(named, list | tuple) else [named]:
            for one in _expanded(listed):
                found[label, one if isinstance(one, Spec) else id(one)] = _contender(one, label, greedy)
    return list(found.values())


def _contender(named: Any, label: str | None, greedy: bool) -> Contender:
    record = read_record(named.path) if isinstance(named, Spec) and named.form == "run" else None
    if record and (reason := why_no_policy(named.path, record)):
        return Contender(CurveOnly(named.text, record.rules, named, reason), label, record)
    (agent,) = load_all([named], greedy)
    is_an_object = isinstance(agent, Agent) and agent.spec is None
    return Contender(replace(agent, name=label) if is_an_object and label else agent, label, record)


def group_contenders(contenders: Sequence[Contender]) -> list[Group]:
    together = _group_seeds(contenders)
    groups: list[Group] = []
    for members in together:
        label = members[0].label
        peers = [other[0] for other in together if other[0].label == members[0].label]
        name, series = _describe(members, [peer.record for peer in peers if peer.record])
        if label is not None:
            name, series = (label, label) if len(peers) == 1 else (f"{label}: {name}", f"{label}: {series}")
        if len(members) > 1 and name in [group.name for group in groups]:
            name = f"{members[0].agent.name} and {len(members) - 1} more seeds"
        name = unused_name(name, [one.name for one in groups])
        series = unused_name(series, [one.series for one in groups])
        groups.append(Group(name, series, members))
    return groups


def _expanded(named: Any) -> list[Any]:
    """Return a parsed spec or an object, or a sweep's runs.

    Its CSV files, which `sweep/*` also matches, are skipped.
    """
    if not isinstance(named, str | os.PathLike):
        return [named]
    path = user_path(named.strip() if isinstance(named, str) else named)
    try:
        return [] if path.name in (SUMMARY, RUN_LIST) else [spec_of(named)]
    except ValueError:
        inside = sorted(path.iterdir()) if str(named).strip() and path.is_dir() else []
        if runs := [spec_of(run) for run in inside if is_run(run) and not run.name.startswith(".")]:
            return runs
        raise


def _group_seeds(contenders: Iterable[Contender]) -> list[list[Contender]]:
    groups: list[list[Contender]] = []
    for contender in contenders:
        group = next((group for group in groups if all(_is_other_seed(contender, one) for one in group)), None)
        if group is None:
            groups.append([contender])
        else:
            group.append(contender)
    return groups


def _is_other_seed(first: Contender, second: Contender) -> bool:
    if first.record is None or second.record is None or first.label != second.label:
        return False
    return first.record.experiment == second.record.experiment and first.record.seed != second.record.seed


def _describe(members: list[Contender], peers: list[Record]) -> tuple[str, str]:
    """Name the group and its series, by the settings in which its learner's runs differ."""
    record = members[0].record
    if record is None:
        return members[0].agent.name, members[0].agent.name
    rivals = record.opponents.identity
    config = record.config if isinstance(record.config, dict) else {}
    alike = [peer for peer in peers if (peer.learner, peer.opponents.identity) == (record.learner, rivals)]
    configs = [peer.config for peer in alike if isinstance(peer.config, dict)]
    varied = [f"{name}={value}" for name, value in config.items() if any(one.get(name) != value for one in configs)]
    if record.built_in and config.get("memory"):  # It brings other defaults with it, so it comes first.
        varied = list(dict.fromkeys([f"memory={config['memory']}", *varied]))
    learner = " ".join([record.learner, *varied[:MOST_SETTINGS]])
    against = f"{learner} trained against {record.opponents.label}"
    series = learner if all(peer.opponents.identity == rivals for peer in peers) else against
    return f"{against} ({len(members)} seeds)" if len(members) > 1 else members[0].agent.name, series
