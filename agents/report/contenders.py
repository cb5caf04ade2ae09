"""Who is in a report: from what the user named to groups of agents, with runs that differ only in their seed as one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.loading import load_policy
from agents.runs.folder import is_run
from agents.runs.record import Record, read_record
from agents.runs.weights import why_no_policy
from agents.specs import Agent, spec_of
from agents.storage import user_path
from chase_env.players.policy import name_of

MOST_SETTINGS = 3  # In a name.


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    agent: Agent
    label: str | None  # What the user called it, with any others that were named together.
    folder: Path | None = None  # These two are a run's.
    record: Record | None = None

    @property
    def why_no_seat(self) -> str | None:
        return why_no_policy(self.folder, self.record) if self.folder and self.record else None


@dataclass(frozen=True)
class Group:
    name: str
    series: str  # What it has in common with its like at other sizes of table.
    members: list[Contender]


def list_contenders(agents: Any) -> list[Contender]:
    """`agents` is one, a list, or a dict from names to either. A sweep's folder stands for its runs."""
    found: dict[object, Contender] = {}
    for key, named in agents.items() if isinstance(agents, Mapping) else [(None, agents)]:
        label = None if key is None else str(key)
        for agent in (
            one for listed in (named if isinstance(named, list | tuple) else [named]) for one in _expanded(listed)
        ):
            if spec := spec_of(agent):
                run = (spec.path, read_record(spec.path)) if spec.kind == "run" else ()
                found[label, spec.text] = Contender(spec.text, spec.text, label, *run)
            else:
                found[label, id(agent)] = Contender(label or name_of(load_policy(agent)), agent, label)
    return list(found.values())


def group_contenders(contenders: Sequence[Contender]) -> list[Group]:
    together = _group_seeds(contenders)
    groups: list[Group] = []
    for members in together:
        label, peers = members[0].label, [other[0] for other in together if other[0].label == members[0].label]
        name, series = _describe(members, [peer.record for peer in peers if peer.record])
        if label is not None:
            name, series = (label, label) if len(peers) == 1 else (f"{label}: {name}", f"{label}: {series}")
        if len(members) > 1 and name in [group.name for group in groups]:
            name = f"{members[0].name} and {len(members) - 1} more seeds"
        name, series = _unused(name, [one.name for one in groups]), _unused(series, [one.series for one in groups])
        groups.append(Group(name, series, members))
    return groups


def _unused(name: str, taken: list[str]) -> str:
    return _unused(name + "'", taken) if name in taken else name


def _expanded(agent: Agent) -> list[Agent]:
    """The summary that `sweep/*` also matches is passed over."""
    if not isinstance(agent, str | os.PathLike):
        return [agent]
    path = user_path(agent.strip() if isinstance(agent, str) else agent)
    if path.name == "summary.csv":
        return []
    try:
        spec_of(agent)
    except ValueError:
        inside = sorted(path.iterdir()) if str(agent).strip() and path.is_dir() else []
        return [run for run in inside if is_run(run) and not run.name.startswith(".")] or [agent]
    return [agent]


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
    """A name and a series, with the settings in which its learner's runs differ."""
    record = members[0].record
    if record is None:
        return members[0].name, members[0].name
    rivals = record.opponents.identity
    config = record.config if isinstance(record.config, dict) else {}
    alike = [peer for peer in peers if (peer.learner, peer.opponents.identity) == (record.learner, rivals)]
    configs = [peer.config for peer in alike if isinstance(peer.config, dict)]
    varied = [f"{name}={value}" for name, value in config.items() if any(one.get(name) != value for one in configs)]
    learner = " ".join([record.learner, *varied[:MOST_SETTINGS]])
    against = f"{learner} vs {record.opponents.label}"
    series = learner if all(peer.opponents.identity == rivals for peer in peers) else against
    return f"{against} ({len(members)} seeds)" if len(members) > 1 else members[0].name, series
