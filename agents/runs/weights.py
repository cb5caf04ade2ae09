"""A run's policy, as plain arrays or as a graph. Both load without pickle and without the learner's code."""

from pathlib import Path
from typing import Any

from agents.exact.tabulated import TabulatedPolicy
from agents.naming import either
from agents.policies.graph import GRAPH_FORMAT, Graph
from agents.policies.network import NetworkPolicy, TanhNetworkPolicy
from agents.policies.q_table import QTablePolicy
from agents.runs.record import RECORD, Record
from agents.scoring import limits
from agents.scoring.limits import refuse
from agents.storage import blamed_on, check_format, packed_arrays, read_arrays, read_bytes
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.libraries import require_libraries
from chase_env.players.play import WayToPlay, play_of

WEIGHTS = "weights.npz"
WEIGHTS_FORMAT = 1
GRAPH = "policy.onnx"
POLICY_FILES = (WEIGHTS, GRAPH)

ArrayPolicy = NetworkPolicy | QTablePolicy | TabulatedPolicy
KINDS: dict[str, Any] = {
    "network": NetworkPolicy,
    "tanh_network": TanhNetworkPolicy,
    "q_table": QTablePolicy,
    "written": TabulatedPolicy,
    "onnx": Graph,
}


def stored_kind(policy: object) -> str | None:
    """Return what run.json calls this type of policy, or None unless it can be stored as it is."""
    for kind, policy_type in KINDS.items():
        if type(policy) is policy_type:
            return kind
    return None


def file_of(kind: str | None) -> str:
    """Return the name of the file that holds a policy of this kind."""
    return GRAPH if kind == "onnx" else WEIGHTS


def content_of(policy: ArrayPolicy | Graph) -> bytes:
    """Return the contents of the policy's file."""
    if isinstance(policy, Graph):
        return policy.content
    return packed_arrays(policy.to_arrays(), WEIGHTS_FORMAT)


def why_too_large_to_tabulate(rules: Rules) -> str | None:
    return limits.TABULATED.refusal(rules, "writing out a policy")


def why_no_policy(folder: Path, record: Record) -> str | None:
    """Say why the run cannot take a seat, if that is by design and not by damage."""
    if record.policy is not None and (record.steps_done or (folder / file_of(record.policy)).exists()):
        return None
    if record.built_in and not record.finished:
        return f"it stopped before it had saved a policy; go on with {either('resume=True', '--resume')}"
    if record.finished:
        return (
            "it holds only a curve, because its agent was one that cannot be stored, or its policy was not to be kept"
        )
    return "it holds no policy, because its recorder kept none or has not been closed"


def load_run(folder: Path, record: Record, name: str) -> WayToPlay:
    """Return the policy of a run that has one."""
    if record.policy not in KINDS:
        raise InputError(f"{folder / RECORD} names an unknown kind of policy, {record.policy!r}; upgrade chase-the-ace")
    path = folder / file_of(record.policy)
    if record.built_in and not path.exists():
        raise InputError(f"{path} is missing; {either('resume=True', 'train --resume')} restores it")
    if path.name == GRAPH:
        return _load_graph(path, name)
    arrays = read_arrays(path, WEIGHTS_FORMAT)
    with blamed_on(path):
        if record.policy == "written":
            refuse(why_too_large_to_tabulate(record.rules))
        return play_of(KINDS[record.policy].from_arrays(arrays, record.rules, name))


def _load_graph(path: Path, name: str) -> WayToPlay:
    require_libraries(f"opening {path}", "onnx", "onnxruntime")
    content = read_bytes(path)
    with blamed_on(path):
        graph = Graph(content)
        version = int(graph.metadata.get("format", 0))
    check_format(path, version, GRAPH_FORMAT)
    with blamed_on(path):
        if version > 1 or "sha256" in graph.metadata:
            graph.require_intact()
        return graph.play(name)
