"""Who is in a report: from what the user named to groups of agents, with runs that differ only in their seed as one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.loading import load_policy
from agents.runs.folder import is_run
from agents.runs.record import Record, read_record
from agents.runs.weights import why_no_policy
from agents.specs import Agent, spec_of
from agents.storage import user_path
from chase_env.policy import name_of


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    agent: Agent
    folder: Path | None = None  # These two are a run's.
    record: Record | None = None

    @property
    def why_no_seat(self) -> str | None:
        return why_no_policy(self.folder, self.record) if self.folder and self.record else None


Groups = dict[str, list[Contender]]


def group_agents(agents: Any) -> Groups:
    """`agents` is one, a list, or a dict from names to either. A sweep's folder stands for its runs."""
    groups: Groups = {}
    for label, named in agents.items() if isinstance(agents, Mapping) else [(None, agents)]:
        found = _group_seeds(_contenders(named if isinstance(named, list | tuple) else [named]))
        for members in found:
            name = _name(members) if label is None else f"{label}: {_name(members)}" if len(found) > 1 else str(label)
            if name in groups and len(members) > 1:
                name = f"{members[0].name} and {len(members) - 1} more seeds"
            while name in groups:
                name += "'"
            is_nameless = len(members) == 1 and spec_of(members[0].agent) is None
            groups[name] = [Contender(name, members[0].agent)] if is_nameless else members
    return groups


def _contenders(agents: Iterable[Agent]) -> Iterator[Contender]:
    seen = set()
    for agent in (one for named in agents for one in _expanded(named)):
        spec = spec_of(agent)
        if spec is None:
            yield Contender(name_of(load_policy(agent)), agent)
        elif spec.text not in seen:
            seen.add(spec.text)
            run = (spec.path, read_record(spec.path)) if spec.kind == "run" else ()
            yield Contender(spec.text, spec.text, *run)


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
    if first.record is None or second.record is None:
        return False
    return first.record.experiment == second.record.experiment and first.record.seed != second.record.seed


def _name(members: list[Contender]) -> str:
    record = members[0].record
    if record is None or len(members) == 1:
        return members[0].name
    return f"{record.learner} vs {', '.join(record.opponents.names)} ({len(members)} seeds)"
