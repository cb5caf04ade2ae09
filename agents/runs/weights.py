"""weights.npz: a run's policy as plain arrays, which load without pickle and without the learner's code."""

from pathlib import Path

from agents.exact import limits
from agents.exact.written import WrittenPolicy
from agents.naming import either
from agents.policies.network import NetworkPolicy
from agents.policies.q_table import QTablePolicy
from agents.runs.record import RECORD, Record, read_record
from agents.storage import blamed_on, read_arrays, write_arrays
from chase_env.errors import InputError

WEIGHTS = "weights.npz"
WEIGHTS_FORMAT = 1

Storable = NetworkPolicy | QTablePolicy | WrittenPolicy
KINDS: dict[str, type[Storable]] = {"network": NetworkPolicy, "q_table": QTablePolicy, "written": WrittenPolicy}


def kind_of(policy: object) -> str | None:
    """None unless its arrays say all about it. A subclass may play otherwise."""
    return next((name for name, kind in KINDS.items() if type(policy) is kind), None)


def write_weights(folder: Path, policy: Storable) -> None:
    write_arrays(folder / WEIGHTS, policy.to_arrays(), WEIGHTS_FORMAT)


def why_no_policy(folder: Path, record: Record) -> str | None:
    """Why the run cannot take a seat, if that is by design and not by damage."""
    if record.policy is not None and (record.steps_done or (folder / WEIGHTS).exists()):
        return None
    if record.built_in and not record.finished:
        return f"it stopped before it had saved a policy; go on with {either('resume=True', '--resume')}"
    try:
        limits.WRITTEN.require(record.rules, "writing out a policy")
    except limits.TooLargeError as error:
        return f"it holds a curve and no policy, because {error}"
    return "it holds no policy, because its recorder logged none or has not been closed"


def load_run(folder: Path, name: str) -> Storable:
    record = read_record(folder)
    if reason := why_no_policy(folder, record):
        raise InputError(f"{name} cannot take a seat: {reason}")
    if record.policy not in KINDS:
        raise InputError(f"{folder / RECORD} names an unknown kind of policy, {record.policy!r}; upgrade chase-the-ace")
    if record.built_in and not (folder / WEIGHTS).exists():
        raise InputError(f"{folder / WEIGHTS} is missing; {either('resume=True', 'train --resume')} restores it")
    arrays = read_arrays(folder / WEIGHTS, WEIGHTS_FORMAT)
    with blamed_on(folder / WEIGHTS):
        policy = KINDS[record.policy].from_arrays(arrays, record.rules, name)
    policy.made_for = record.rules  # type: ignore[union-attr]
    return policy
