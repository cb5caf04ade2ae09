"""Who is compared: from what the user named to groups of agents, with runs that differ only in their seed as one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from agents.loading.load import load_all
from agents.loading.specs import spec_of
from agents.policies.agent import Agent, Spec, agent_without_a_seat
from agents.policies.lineup import Lineup, lineup_name, short_field_name
from agents.runs.folder import RUN_LIST, SUMMARY, is_run
from agents.runs.record import Record, read_record
from agents.runs.weights import why_no_policy
from agents.storage import user_path
from agents.text import unused_name
from chase_env.errors import InputError

MOST_SETTINGS = 3  # How many of the settings that differ between runs go into a group's name.


@dataclass(frozen=True, eq=False)
class Contender:
    agent: Agent
    label: str | None  # The key that the user gave it under, which it may share with others.
    record: Record | None = None  # If it is a run.

    @property
    def has_only_a_curve(self) -> bool:
        return bool(self.record and self.agent.why_no_seat)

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
        for listed in _as_list(named):
            for one in _expanded(listed):
                found[label, one if isinstance(one, Spec) else id(one)] = _contender(one, label, greedy)
    return list(found.values())


def _load(named: Sequence[Any], greedy: bool) -> list[Contender]:
    """Load parsed specs and objects together, so that what is named twice is one agent."""
    records = [read_record(one.path) if isinstance(one, Spec) and one.form == "run" else None for one in named]
    reasons = [why_no_policy(one.path, record) if record else None for one, record in zip(named, records, strict=True)]
    agents = iter(load_all([one for one, reason in zip(named, reasons, strict=True) if not reason], greedy))
    return [
        Contender(
            agent_without_a_seat(one.text, reason, rules=record.rules, spec=one) if record and reason else next(agents),
            None,
            record,
        )
        for one, record, reason in zip(named, records, reasons, strict=True)
    ]


def _contender(named: Any, label: str | None, greedy: bool) -> Contender:
    (contender,) = _load([named], greedy)
    agent = contender.agent
    if label and agent.spec is None:
        agent = replace(agent, name=label)
    return Contender(agent, label, contender.record)


def list_methods(agents: Sequence[Any] | Mapping[str, Any], greedy: bool = False) -> list[Group]:
    """Make a group of each entry: an agent alone, or a list as one method. A sweep's folder gives its methods."""
    labels = [str(key) for key in agents] if isinstance(agents, Mapping) else [None] * len(agents)
    entries = list(agents.values() if isinstance(agents, Mapping) else agents)
    listed = [[one for part in _as_list(named) for one in _expanded(part)] for named in entries]
    loaded = iter(_load([one for own in listed for one in own], greedy))
    together = []
    for label, named, own in zip(labels, entries, listed, strict=True):
        members = [replace(next(loaded), label=label) for _ in own]
        if not isinstance(named, list | tuple):
            together += _group_seeds(members)
        elif not members:
            raise InputError("a list of runs is empty; check the pattern that found them")
        elif len({one.agent for one in members}) < len(members):
            raise InputError("a list names one run twice, which would count as two seeds; name each once")
        else:
            together.append(members)
    return [group._replace(name=_method_name(group)) for group in _named(together)]


def _method_name(group: Group) -> str:
    """Name a method by what sets it apart from the others. A table shows whom it trained against in its cells."""
    first = group.members[0]
    if len(group.members) == 1 or first.record is None or first.label is not None:
        return group.name
    return f"{group.series} ({len(group.members)} seeds)"


def short_names_of(contenders: Sequence[Contender], lineups: Sequence[Lineup]) -> dict[str, str]:
    """Give each field among these opponents, and among those that the runs trained against, a short name of its own."""
    parts = [(lineup.seating, [member.name for member in lineup.members], lineup.odds) for lineup in lineups]
    stored = [one.record.opponents for one in contenders if one.record]
    short: dict[str, str] = {}
    for seating, names, odds in [*parts, *((one.seating, one.names, one.odds) for one in stored)]:
        if seating == "field" and (name := lineup_name(seating, names, odds)) not in short:
            short[name] = unused_name(short_field_name(names, odds), short.values())
    return short


def group_contenders(contenders: Sequence[Contender]) -> list[Group]:
    return _named(_group_seeds(contenders))


def _named(together: list[list[Contender]]) -> list[Group]:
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


def _as_list(named: Any) -> Sequence[Any]:
    return named if isinstance(named, list | tuple) else [named]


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
        name = members[0].agent.name
        return name if len(members) == 1 else f"{name} and {len(members) - 1} more", name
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
