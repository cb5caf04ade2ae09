"""Where a spec becomes a policy: `load` turns whatever a user names into an `Agent`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agents.exact.tabulated import TabulatedPolicy
from agents.loading.objects import kind_of, load_object
from agents.loading.python_file import load_file
from agents.loading.specs import RANKS, STATISTICS, spec_of
from agents.policies.agent import Agent, Lineup, split_vs
from agents.policies.baselines import PLAIN, with_cutoffs
from agents.policies.greedy import greedily
from agents.runs.folder import MODEL
from agents.runs.record import RECORD, read_record
from agents.runs.weights import load_run
from chase_env import Policy, Rules
from chase_env.libraries import SB3_LIBRARIES, require_libraries
from chase_env.players.padding import fitted, unpadded


def load(named: Any) -> Agent:
    """Load a spec, a path or an object. A solved spec such as `best` waits for an `Evaluator` to give it a policy."""
    spec, rules = spec_of(named), None
    policy: Policy
    if spec is None:
        return load_object(named)
    if spec.kind == "solved":
        return Agent(spec.text, spec.text, spec=spec)
    if spec.kind == "baseline":
        word, _, ranks = spec.text.partition(":")
        policy = with_cutoffs(word, [RANKS[rank] for rank in ranks.split(",")]) if ranks else PLAIN[word]()
    elif spec.kind == "run":
        policy, rules = load_run(spec.path, spec.text)
    elif spec.kind == "file":
        return replace(load_file(spec), spec=spec)
    else:
        require_libraries(f"opening {spec.path}", *SB3_LIBRARIES)
        from agents.loading.sb3_model import load_zip

        if spec.path.name == MODEL and (spec.path.parent / RECORD).exists():
            rules = read_record(spec.path.parent).rules
        return replace(load_zip(spec.path, spec.text.partition(STATISTICS)[0], spec.statistics, rules), spec=spec)
    return Agent(spec.text, kind_of(policy), policy, rules, spec)


def load_all(named: Iterable[Any], greedy: bool = False) -> list[Agent]:
    """What is named twice is loaded once, so that it is known to be one agent."""
    keyed = [(one if isinstance(one, str) else id(one), one) for one in named]
    loaded = {key: greedily(load(one)) if greedy else load(one) for key, one in dict(keyed).items()}
    return [loaded[key] for key, _ in keyed]


def load_lineup(vs: Any) -> Lineup:
    """`vs` is one opponent, a list with one for each other seat, or a `Field`."""
    seating, members = split_vs(vs)
    return Lineup(seating, tuple(load_all(members)))


def fit(agent: Agent, rules: Rules) -> Agent:
    """The agent, ready for this table. One that was made for a larger table sees the extra seats as eliminated."""
    if agent.policy is None:
        return agent
    policy = fitted(agent.policy, rules.players)
    if isinstance(own := unpadded(policy), TabulatedPolicy):
        own.require(rules)
    if policy is agent.policy:
        return agent
    return replace(
        agent, kind=agent.kind if agent.kind in ("external", "sequential") else "built_in", policy=policy, rules=rules
    )
