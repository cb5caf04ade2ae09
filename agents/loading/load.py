"""Where a spec becomes an agent: `load` turns whatever a user names into an `Agent`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from agents.baselines.charts import PLAIN, WITH_CUTOFF
from agents.baselines.thresholds import with_cutoffs
from agents.isolation.time_limit import TimeLimit
from agents.loading.file_policy import agent_in
from agents.loading.objects import load_object
from agents.loading.python_file import FileProcess
from agents.loading.specs import RANKS, spec_of
from agents.policies.adapter import Features
from agents.policies.agent import Agent, Spec, agent_of, agent_without_a_seat
from agents.policies.greedy import greedily
from agents.policies.lineup import Lineup, odds_of, split_vs
from agents.runs.folder import MODEL
from agents.runs.record import RECORD, read_record
from agents.runs.weights import load_run, why_no_policy
from agents.scoring.builtins import BUILTINS
from agents.text import unused_name
from chase_env.libraries import SB3_LIBRARIES, require_libraries


def load(named: Any) -> Agent:
    """Load a spec, a path or an object."""
    spec = spec_of(named)
    return load_object(named) if spec is None else load_agent(spec)


def load_agent(spec: Spec, features: Features | None = None, statistics: Any = None) -> Agent:
    """Load a spec. `features` and `statistics` turn observations into the input of a Stable-Baselines3 zip."""
    if spec.form == "solved":
        unsolved = agent_without_a_seat(spec.text, "it has not been solved for a table", spec=spec, is_unsolved=True)
        return unsolved.changed(partial(replace, memory=BUILTINS[spec.text].memory))
    if spec.form == "baseline":
        word, _, ranks = spec.text.partition(":")
        if ranks:
            rule = with_cutoffs(WITH_CUTOFF[word], [RANKS[rank] for rank in ranks.split(",")])
        else:
            rule = PLAIN[word]()
        return agent_of(rule, spec.text, spec=spec)
    if spec.form == "run":
        record = read_record(spec.path)
        if why := why_no_policy(spec.path, record):
            return agent_without_a_seat(spec.text, why, rules=record.rules, spec=spec)
        return agent_of(load_run(spec.path, record, spec.text), spec.text, rules=record.rules, spec=spec)
    if spec.form == "file":
        return replace(agent_in(FileProcess(spec)), spec=spec)
    require_libraries(f"opening {spec.path}", *SB3_LIBRARIES)
    from agents.loading.sb3_model import load_zip

    is_in_a_run = spec.path.name == MODEL and (spec.path.parent / RECORD).exists()
    rules = read_record(spec.path.parent).rules if is_in_a_run else None
    return replace(load_zip(spec, features, statistics or spec.statistics), rules=rules)


def load_all(named: Iterable[Any], greedy: bool = False, timed: bool = False) -> list[Agent]:
    """Load several agents, and give different agents different names. One that is named twice is loaded only once.

    With `timed`, each Python file gets the time limit of a student's submission.
    """
    keys: list[object] = []  # A spec, or else an object's id.
    distinct = {}
    for item in named:
        keys.append(spec_of(item) or id(item))
        distinct[keys[-1]] = item
    # Each file's process takes half a second to start, so all are started before the first is waited for.
    started = {key: _start(key, timed) for key in distinct if isinstance(key, Spec) and key.form == "file"}
    loaded: dict[object, Agent] = {}
    for key, item in distinct.items():
        if isinstance(key, Spec) and key in started:
            entrant = replace(agent_in(started.pop(key)), spec=key)
        else:
            entrant = load(item)
        loaded[key] = greedily(entrant) if greedy else entrant
    taken = {entrant.name for entrant in loaded.values() if entrant.spec}  # A spec's name says how to load it again.
    for key, entrant in loaded.items():
        if entrant.spec is None:
            loaded[key] = replace(entrant, name=unused_name(entrant.name, taken))
            taken.add(loaded[key].name)
    return [loaded[key] for key in keys]


def _start(spec: Spec, timed: bool) -> FileProcess:
    process = FileProcess(spec, TimeLimit() if timed else None)
    process.start()
    return process


def load_lineup(vs: Any) -> Lineup:
    """Load one opponent, a list with one for each other seat, or a `Field`. A lineup stays as it is."""
    return vs if isinstance(vs, Lineup) else load_lineups([vs])[0]


def load_lineups(several: Iterable[Any]) -> list[Lineup]:
    """Load several lineups together, so that no two of their members share a name."""
    parts = [(*split_vs(vs), odds_of(vs)) for vs in several]
    loaded = iter(load_all(member for _, members, _ in parts for member in members))
    return [Lineup(seating, tuple(islice(loaded, len(members))), odds) for seating, members, odds in parts]
