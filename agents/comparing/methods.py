"""Who is compared. A method is a list of finished runs that differ only in their seed, or any one agent."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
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
        records: Each agent's run.json, if they are runs. Otherwise it is empty.
        entry: What the user named it by. A sweep's folder may stand for several methods.
        label: The key that the user gave it under, which it may share with others.
        name: What results call it.
        series: The name of the line that joins it, in a figure, to the same method at other sizes of table.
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

    A list must be one method. With `splits_lists` it may hold several, as a sweep's folder may.
    """
    labelled = with_labels(entries)
    specs_by_entry = [expanded(entry) for _, entry in labelled]
    loaded = iter(load_all(chain.from_iterable(specs_by_entry), greedy, timed))  # Together, so that names differ.
    methods = []
    for (label, entry), specs in zip(labelled, specs_by_entry, strict=True):
        agents = list(islice(loaded, len(specs)))
        groups = _grouped(list(dict.fromkeys(agents)))
        is_one_method = isinstance(entry, list | tuple) and not splits_lists
        if is_one_method:
            groups = [_one_method(agents, groups)]
        for group in groups:
            if is_one_method or len(group.agents) > 1:
                _require_finished(group)
            methods.append(replace(group, entry=entry, label=label))
    return named(methods)


def agents_of(methods: Sequence[Method]) -> list[Agent]:
    """List every seed of every method."""
    return [agent for method in methods for agent in method.agents]


def _grouped(agents: Sequence[Agent]) -> list[Method]:
    """Put together the runs that differ only in their seed. Any other agent stays alone."""
    methods: list[Method] = []
    for agent in agents:
        if agent.spec is None or agent.spec.form != "run":
            methods.append(Method(agents=[agent], records=[]))
            continue
        record = read_record(agent.spec.path)
        for method in methods:
            if _is_another_seed(record, method):
                method.agents.append(agent)
                method.records.append(record)
                break
        else:
            methods.append(Method(agents=[agent], records=[record]))
    return methods


def _is_another_seed(record: Record, method: Method) -> bool:
    """Tell whether a run has the settings and the opponents of the method's runs, and a seed that none of them has."""
    for other in method.records:
        if not same_settings(record, other) or record.opponents.identity != other.opponents.identity:
            return False
        if record.seed is not None and record.seed == other.seed:
            return False
    return bool(method.records)


def _one_method(agents: list[Agent], groups: list[Method]) -> Method:
    """Take a list as one method. Runs are checked for that, and for other agents we take the user's word."""
    if not agents or len(set(agents)) < len(agents):
        raise InputError("a list of runs is empty, or names one twice, which would count as two seeds; name each once")
    if not any(group.records for group in groups):
        return Method(agents=agents, records=[])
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
    specs = []
    for part in as_list(entry):
        specs += _named_by(part)
    return specs


def _named_by(entry: Any) -> list[Any]:
    """Return an object as it is, a text as its spec, and a sweep's folder as the specs of its runs."""
    if not isinstance(entry, str | os.PathLike):
        return [entry]
    path = user_path(entry.strip() if isinstance(entry, str) else entry)
    if path.name in (SUMMARY, RUN_LIST):  # The shell's `sweep/*` matches these too.
        return []
    try:
        return [spec_of(entry)]
    except ValueError:
        if not str(entry).strip() or not path.is_dir():
            raise
        runs = [folder for folder in sorted(path.iterdir()) if is_run(folder) and not folder.name.startswith(".")]
        if not runs:
            raise
        return [spec_of(run) for run in runs]


def named(methods: Sequence[Method], always_says_opponents: bool = False) -> list[Method]:
    """Name each method by what sets it apart from the others."""
    done: list[Method] = []
    for method in methods:
        peers = [other for other in methods if other.label == method.label]
        peers_records = [peer.records[0] for peer in peers if peer.records]
        name, series = _describe(method, peers_records, always_says_opponents)
        if method.label is not None and len(peers) == 1:
            name = series = method.label
        elif method.label is not None:
            name = f"{method.label}: {name}"
            series = f"{method.label}: {series}"
        taken_names = [earlier.name for earlier in done if earlier.agents != method.agents]
        taken_series = [earlier.series for earlier in done]
        done.append(replace(method, name=unused_name(name, taken_names), series=unused_name(series, taken_series)))
    return done


def _describe(method: Method, peers: list[Record], always_says_opponents: bool) -> tuple[str, str]:
    """Return the method's name and its series. `peers` has one run of each method that it must be told from."""
    first = method.agents[0].name
    seeds = len(method.agents)
    if not method.records:
        name = first if seeds == 1 else f"{first} and {seeds - 1} more"
        return name, first

    record = method.records[0]
    same_opponents = [peer for peer in peers if peer.opponents.identity == record.opponents.identity]
    same_learner_too = [peer for peer in same_opponents if peer.learner == record.learner]
    settings = _settings_that_differ(record, same_learner_too)[:MOST_SETTINGS]
    learner = " ".join([record.learner, *settings])
    with_opponents = f"{learner} trained against {record.opponents.label}"
    series = learner if len(same_opponents) == len(peers) else with_opponents
    if seeds == 1:
        return first, series
    return f"{with_opponents if always_says_opponents else series} ({seeds} seeds)", series


def _settings_that_differ(record: Record, peers: list[Record]) -> list[str]:
    """List the settings in which its peers differ, without the defaults that only follow from those."""
    configs = [_config_of(peer) for peer in peers if isinstance(peer.config, dict)]
    memories = {_config_of(peer).get("memory") for peer in peers if peer.built_in}
    chosen = set()
    for peer in peers:
        chosen.update(_chosen(peer, memories))
    differing = []
    for name, value in _config_of(record).items():
        differs = any(config.get(name) != value for config in configs)
        is_our_memory = name == "memory" and record.built_in  # Worth saying even where all have the same.
        if name in chosen and (differs or is_our_memory):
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
            # The other defaults follow from these three, which are compared with the defaults of a plain run.
            default.update(reward=None, memory=None, steps=given.config(record.rules).steps)
            defaults.append(plain_data(default))
    return [name for name, value in config.items() if all(default.get(name) != value for default in defaults)]


def _config_of(record: Record) -> dict[str, Any]:
    return record.config if isinstance(record.config, dict) else {}
