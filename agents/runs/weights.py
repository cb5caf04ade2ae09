"""A run's policy, as plain arrays or as a graph. Both load without pickle and without the learner's code."""

from pathlib import Path
from typing import Any

from agents.exact.tabulated import TabulatedPolicy
from agents.naming import either
from agents.policies.agent import Agent
from agents.policies.graph import GRAPH_FORMAT, Graph
from agents.policies.network import NetworkPolicy, TanhNetworkPolicy
from agents.policies.q_table import QTablePolicy
from agents.policies.trial import trial_at
from agents.progress import Progress, on_the_line
from agents.runs.record import RECORD, Record
from agents.scoring import limits
from agents.scoring.checking import check_as_opponent
from agents.scoring.limits import refuse
from agents.storage import blamed_on, check_format, read_arrays, read_bytes, write_arrays, write_atomically
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.libraries import require_libraries
from chase_env.players.play import Play, play_of

WEIGHTS = "weights.npz"
WEIGHTS_FORMAT = 1
GRAPH = "policy.onnx"
POLICY_FILES = (WEIGHTS, GRAPH)
TABULATING = "writing out a policy"

Storable = NetworkPolicy | QTablePolicy | TabulatedPolicy
KINDS: dict[str, Any] = {
    "network": NetworkPolicy,
    "tanh_network": TanhNetworkPolicy,
    "q_table": QTablePolicy,
    "written": TabulatedPolicy,
    "onnx": Graph,
}


def stored_kind(policy: object) -> str | None:
    """Return what run.json calls this type of policy, or None unless it can be stored as it is."""
    return next((name for name, kind in KINDS.items() if type(policy) is kind), None)


def why_not_tabulated(agent: Agent, rules: Rules) -> str | None:
    """Check that a policy can be stored as its answer in every situation of this table."""
    return f"it {agent.why_only_games}" if agent.play.remembers else limits.TABULATED.refusal(rules, TABULATING)


def exported(agent: Agent, rules: Rules) -> Graph:
    """Export the agent's module. It must play as the agent does, in its own games and against random play."""
    if agent.layers is None:
        raise InputError(f"{why_not_tabulated(agent, rules)}, and only a torch module without features is exported")
    from agents.policies.exporting import graph_of

    trials = filter(None, (agent.trial, check_as_opponent(agent, rules).trial))
    return graph_of(agent.layers, [trial_at(agent.play, one.observations, one.states) for one in trials])


def write_policy(folder: Path, agent: Agent, rules: Rules, progress: Progress = on_the_line) -> Play:
    """Store the agent's arrays, or else its answer in every situation, or else its graph. Returns what was stored."""
    policy = agent.play.source
    if not stored_kind(policy):
        policy = exported(agent, rules) if why_not_tabulated(agent, rules) else _tabulated(agent, rules, progress)
    if isinstance(policy, Graph):
        write_atomically(folder / GRAPH, policy.content)
        return policy.play(agent.name)
    write_arrays(folder / WEIGHTS, policy.to_arrays(), WEIGHTS_FORMAT)
    return play_of(policy)


def _tabulated(agent: Agent, rules: Rules, progress: Progress) -> TabulatedPolicy:
    with_other_rules = not limits.kings_are_shown(rules)  # Its larger rounds leave no room for other rules' turns.
    try:
        policy = TabulatedPolicy.of(agent.policy, rules, agent.name, with_other_rules, progress)
    except InputError:  # It may have no answer to the turns of other house rules, and then plays only its own.
        policy = TabulatedPolicy.of(agent.policy, rules, agent.name, False, progress)
    if agent.trial and not agent.trial.holds_for(play_of(policy)):
        raise InputError(f"{agent.name} cannot be stored: a table of its answers plays otherwise than it did")
    return policy


def file_of(kind: str | None) -> str | None:
    return kind and (GRAPH if KINDS.get(kind) is Graph else WEIGHTS)


def why_no_policy(folder: Path, record: Record) -> str | None:
    """Say why the run cannot take a seat, if that is by design and not by damage."""
    if record.policy is not None and (record.steps_done or (folder / str(file_of(record.policy))).exists()):
        return None
    if record.built_in and not record.finished:
        return f"it stopped before it had saved a policy; go on with {either('resume=True', '--resume')}"
    if record.finished:
        return (
            "it holds only a curve, because its agent was one that cannot be stored, or its policy was not to be kept"
        )
    return "it holds no policy, because its recorder kept none or has not been closed"


def load_run(folder: Path, record: Record, name: str) -> Play:
    """Return the policy of a run that has one."""
    if record.policy not in KINDS:
        raise InputError(f"{folder / RECORD} names an unknown kind of policy, {record.policy!r}; upgrade chase-the-ace")
    if record.built_in and not (folder / WEIGHTS).exists():
        raise InputError(f"{folder / WEIGHTS} is missing; {either('resume=True', 'train --resume')} restores it")
    if file_of(record.policy) == GRAPH:
        require_libraries(f"opening {folder / GRAPH}", "onnx", "onnxruntime")
        content = read_bytes(folder / GRAPH)
        with blamed_on(folder / GRAPH):
            graph = Graph(content)
            found, play = int(graph.metadata.get("format", 0)), graph.play(name)
        check_format(folder / GRAPH, found, GRAPH_FORMAT)
        return play
    arrays = read_arrays(folder / WEIGHTS, WEIGHTS_FORMAT)
    with blamed_on(folder / WEIGHTS):
        refuse(limits.TABULATED.refusal(record.rules, TABULATING) if record.policy == "written" else None)
        return play_of(KINDS[record.policy].from_arrays(arrays, record.rules, name))
