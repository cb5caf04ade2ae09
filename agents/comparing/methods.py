"""Who is compared. A method is a list of finished runs that differ only in their seed, or any one agent."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

from agents.learning.settings import Settings, same_settings
from agents.loading.load import load_all
from agents.loading.specs import spec_of
from agents.policies.agent import Agent
from agents.runs.folder import RUN_LIST, SUMMARY, is_run
from agents.runs.record import SELF, Record, plain_data, read_record
from agents.storage import user_path
from agents.text import unused_name
from chase_env.errors import InputError

MOST_SETTINGS = 3  # How many of the settings that differ between methods go into a name.


@dataclass(frozen=True, eq=False)
class Method:
    """A row or a column of a comparison.

    Attributes:
        agents: One for each seed.
        records: Theirs, if they are runs.
        entry: What the user named it by. A sweep's folder may stand for several methods.
        label: The key that the user gave it under, which it may share with others.
        name: What results call it.
        series: The name that it shares with its like at other sizes of table.
    """

    agents: list[Agent]
    records: list[Record]
    entry: Any = None
    label: str | None = None
    name: str = ""
    series: str = ""

    @property
    def is_self_play(self) -> bool:
        return bool(self.records) and self.records[0].opponents.seating == SELF


def methods_of(
    entries: Sequence[Any] | Mapping[str, Any], greedy: bool = False, timed: bool = False, splits_lists: bool = False
) -> list[Method]:
    """Load agents, sweeps' folders and lists, and group each entry's runs into methods.

    A list is one method, unless this `splits_lists` into the methods that they hold.
    """
    labelled = with_labels(entries)
    listed = [expanded(entry) for _, entry in labelled]
    loaded = iter(load_all([one for own in listed for one in own], greedy, timed))
    methods = []
    for (label, entry), own in zip(labelled, listed, strict=True):
        agents = list(islice(loaded, len(own)))
        groups = grouped(list(dict.fromkeys(agents)))
        is_one_method = isinstance(entry, list | tuple) and not splits_lists
        for group in [_one_method(agents, groups)] if is_one_method else groups:
            if is_one_method or len(group.agents) > 1:
                _require_finished(group)
            methods.append(replace(group, entry=entry, label=label))
    return named(methods)


def grouped(agents: Sequence[Agent]) -> list[Method]:
    """Put together the runs that differ only in their seed. Any other agent stays alone."""
    methods: list[Method] = []
    for agent in agents:
        records = [read_record(agent.spec.path)] if agent.spec and agent.spec.form == "run" else []
        method = next((one for one in methods if records and _is_another_seed(records[0], one)), None)
        if method is None:
            methods.append(method := Method([], []))
        method.agents.append(agent)
        method.records.extend(records)
    return methods


def _is_another_seed(record: Record, method: Method) -> bool:
    return bool(method.records) and all(
        same_settings(record, other)
        and record.opponents.identity == other.opponents.identity
        and (record.seed is None or record.seed != other.seed)
        for other in method.records
    )


def _one_method(agents: list[Agent], groups: list[Method]) -> Method:
    """Take a list as one method. Of agents that are no runs, we have only the user's word for that."""
    if not agents or len(set(agents)) < len(agents):
        raise InputError("a list of runs is empty, or names one twice, which would count as two seeds; name each once")
    if not any(group.records for group in groups):
        return Method(agents, [])
    if len(groups) > 1:
        raise InputError(
            f"a list is one method, whose runs differ in their seed and in nothing else, and "
            f"{groups[0].agents[0].name} and {groups[1].agents[0].name} do not; "
            "give each method a list of its own, and each run its own seed"
        )
    return groups[0]


def _require_finished(method: Method) -> None:
    for agent, record in zip(method.agents, method.records, strict=False):
        if not record.finished:
            raise InputError(
                f"{agent.name} is unfinished, at {record.steps_done:,} steps, so it is no seed of a method; "
                "finish it, or leave it out"
            )


def with_labels(entries: Sequence[Any] | Mapping[str, Any]) -> list[tuple[str | None, Any]]:
    """Pair each entry of a dict with its key, and each of a list with None."""
    if isinstance(entries, Mapping):
        return [(str(key), entry) for key, entry in entries.items()]
    return [(None, entry) for entry in entries]


def as_list(entry: Any) -> Sequence[Any]:
    return entry if isinstance(entry, list | tuple) else [entry]


def expanded(entry: Any) -> list[Any]:
    """List the specs and objects that an agent, a sweep's folder or a list of those stands for."""
    return [one for part in as_list(entry) for one in _named_by(part)]


def _named_by(entry: Any) -> list[Any]:
    """Return a parsed spec or an object, or a sweep's runs. `sweep/*` also matches CSV files, which are skipped."""
    if not isinstance(entry, str | os.PathLike):
        return [entry]
    path = user_path(entry.strip() if isinstance(entry, str) else entry)
    try:
        return [] if path.name in (SUMMARY, RUN_LIST) else [spec_of(entry)]
    except ValueError:
        inside = sorted(path.iterdir()) if str(entry).strip() and path.is_dir() else []
        if runs := [spec_of(run) for run in inside if is_run(run) and not run.name.startswith(".")]:
            return runs
        raise


def named(methods: Sequence[Method], always_says_opponents: bool = False) -> list[Method]:
    """Name each method by what sets it apart from the others."""
    done: list[Method] = []
    for method in methods:
        peers = [other for other in methods if other.label == method.label]
        name, series = _describe(method, [peer.records[0] for peer in peers if peer.records], always_says_opponents)
        if (label := method.label) is not None:
            name, series = (label, label) if len(peers) == 1 else (f"{label}: {name}", f"{label}: {series}")
        name = unused_name(name, [one.name for one in done if one.agents != method.agents])
        done.append(replace(method, name=name, series=unused_name(series, [one.series for one in done])))
    return done


def _describe(method: Method, peers: list[Record], always_says_opponents: bool) -> tuple[str, str]:
    """Return the method's name and its series."""
    first = method.agents[0].name
    seeds = len(method.agents)
    if not method.records:
        return first if seeds == 1 else f"{first} and {seeds - 1} more", first
    record = method.records[0]
    rivals = record.opponents.identity
    alike = [peer for peer in peers if (peer.learner, peer.opponents.identity) == (record.learner, rivals)]
    learner = " ".join([record.learner, *_settings_that_differ(record, alike)[:MOST_SETTINGS]])
    against = f"{learner} trained against {record.opponents.label}"
    series = learner if all(peer.opponents.identity == rivals for peer in peers) else against
    return first if seeds == 1 else f"{against if always_says_opponents else series} ({seeds} seeds)", series


def _settings_that_differ(record: Record, peers: list[Record]) -> list[str]:
    """List the settings in which its peers differ, without the defaults that only follow from those."""
    configs = [_config_of(peer) for peer in peers if isinstance(peer.config, dict)]
    memories = {_config_of(peer).get("memory") for peer in peers if peer.built_in}
    chosen = set()
    for peer in peers:
        chosen.update(_chosen(peer, memories))
    differing = []
    for name, value in _config_of(record).items():
        is_our_memory = name == "memory" and record.built_in  # Worth saying even where all have the same.
        if name in chosen and (is_our_memory or any(config.get(name) != value for config in configs)):
            differing.append(f"{name}={value}")
    return differing


def _chosen(record: Record, memories: set[Any]) -> list[str]:
    """List the settings that the user must have chosen, since they are no defaults.

    Where a sweep varies the memory, all its runs have the defaults of one of its `memories`.
    """
    config = _config_of(record)
    if not record.built_in:
        return list(config)
    vs = SELF if record.opponents.seating == SELF else None
    defaults = []
    for memory in memories:
        with suppress(InputError):
            given = Settings(algo=record.learner, vs=vs, reward=config.get("reward"), memory=memory)
            default = asdict(replace(given, steps=config.get("steps")).config(record.rules))
            # The other defaults follow from these three, so they are held to their own.
            default.update(reward=None, memory=None, steps=given.config(record.rules).steps)
            defaults.append(plain_data(default))
    return [name for name, value in config.items() if all(default.get(name) != value for default in defaults)]


def _config_of(record: Record) -> dict[str, Any]:
    return record.config if isinstance(record.config, dict) else {}
