"""weights.npz: a run's policy as plain arrays, which load without pickle and without the learner's code."""

from pathlib import Path

from agents.exact.tabulated import TabulatedPolicy
from agents.naming import either
from agents.policies.agent import Agent
from agents.policies.network import NetworkPolicy, TanhNetworkPolicy
from agents.policies.q_table import QTablePolicy
from agents.progress import Progress, on_the_line
from agents.runs.record import RECORD, Record
from agents.scoring import limits
from agents.scoring.limits import refuse
from agents.storage import blamed_on, read_arrays, write_arrays
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.players.play import play_of

WEIGHTS = "weights.npz"
WEIGHTS_FORMAT = 1

Storable = NetworkPolicy | QTablePolicy | TabulatedPolicy
KINDS: dict[str, type[Storable]] = {
    "network": NetworkPolicy,
    "tanh_network": TanhNetworkPolicy,
    "q_table": QTablePolicy,
    "written": TabulatedPolicy,
}


def stored_kind(policy: object) -> str | None:
    """Return what run.json calls this type of policy, or None unless its arrays say all about it."""
    return next((name for name, kind in KINDS.items() if type(policy) is kind), None)


def why_not_tabulated(rules: Rules) -> str | None:
    """Check that a policy can be stored as its answer in every situation of this table."""
    return limits.TABULATED.refusal(rules, "writing out a policy")


def write_weights(folder: Path, agent: Agent, rules: Rules, progress: Progress = on_the_line) -> Storable:
    """Store the agent's arrays, or if it has none, its answer in every situation. Returns what was stored."""
    policy = agent.play.source
    if not stored_kind(policy):
        refuse(why_not_tabulated(rules))
        with_other_rules = not limits.kings_are_shown(rules)  # Its larger rounds leave no room for other rules' turns.
        try:
            policy = TabulatedPolicy.of(agent.policy, rules, agent.name, with_other_rules, progress)
        except InputError:  # It may have no answer to the turns of other house rules, and then plays only its own.
            policy = TabulatedPolicy.of(agent.policy, rules, agent.name, False, progress)
        if agent.trial and not agent.trial.holds_for(play_of(policy)):
            raise InputError(f"{agent.name} cannot be stored: a table of its answers plays otherwise than it did")
    write_arrays(folder / WEIGHTS, policy.to_arrays(), WEIGHTS_FORMAT)
    return policy


def why_no_policy(folder: Path, record: Record) -> str | None:
    """Say why the run cannot take a seat, if that is by design and not by damage."""
    if record.policy is not None and (record.steps_done or (folder / WEIGHTS).exists()):
        return None
    if record.built_in and not record.finished:
        return f"it stopped before it had saved a policy; go on with {either('resume=True', '--resume')}"
    if record.finished:
        return "it holds only a curve, because its agent tosses coins or remembers, or its policy was not to be kept"
    return "it holds no policy, because its recorder kept none or has not been closed"


def load_run(folder: Path, record: Record, name: str) -> Storable:
    """Return the policy of a run that has one."""
    if record.policy not in KINDS:
        raise InputError(f"{folder / RECORD} names an unknown kind of policy, {record.policy!r}; upgrade chase-the-ace")
    if record.built_in and not (folder / WEIGHTS).exists():
        raise InputError(f"{folder / WEIGHTS} is missing; {either('resume=True', 'train --resume')} restores it")
    arrays = read_arrays(folder / WEIGHTS, WEIGHTS_FORMAT)
    with blamed_on(folder / WEIGHTS):
        refuse(why_not_tabulated(record.rules) if record.policy == "written" else None)
        return KINDS[record.policy].from_arrays(arrays, record.rules, name)
