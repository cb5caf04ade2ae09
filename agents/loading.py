"""From whatever people hold to a policy."""

from collections.abc import Iterable

from agents.exact import cache
from agents.exact.solver import Solver
from agents.exact.written import WrittenPolicy
from agents.policies.baselines import DEFAULT_OPPONENT, PLAIN, WITH_LIMIT
from agents.policies.live import Features, Outputs, live_policy
from agents.policies.user_file import load_user_policy
from agents.progress import Progress, silent
from agents.runs.weights import load_run
from agents.specs import RANKS, RESPONSES, SOLVED, Agent, Spec, spec_of
from agents.table_rules import settle_rules
from chase_env import Policy, Rules
from chase_env.policy import FunctionPolicy, check_policy, name_of


def as_policy(
    agent: Agent, outputs: Outputs | None = None, features: Features | None = None, name: str | None = None
) -> Policy:
    """A live view of a network, which follows it as it trains.

    `outputs` says what it returns: "logits", "values" (played greedily) or "probability". A torch module
    needs that word; it is asked without gradients, in evaluation mode, and is left as it was found.
    `features` turns a NumPy batch of observations into the network's input.
    """
    policy = live_policy(load_policy(agent) if spec_of(agent) else agent, outputs, features, name)
    check_policy(policy)
    if name is None or name_of(policy) == name:
        return policy
    return FunctionPolicy(name, policy.swap_probability, getattr(policy, "players", None))


def load_policy(spec: Agent, rules: Rules | None = None, vs: Agent = None, progress: Progress = silent) -> Policy:
    """The policy that `spec` names, or is. If `rules` are given, it must fit their table.

    `best` and `myopic` are computed against `vs`, by default threshold:6; it may be an AnswerKey.
    """
    if rules is not None:
        settle_rules(rules, ())
    parsed = spec_of(spec)
    policy = live_policy(spec) if parsed is None else _load(parsed, rules, vs, progress)
    check_policy(policy, rules.players if rules else None)
    if rules and isinstance(policy, WrittenPolicy):
        policy.require(rules)
    return policy


def check_agents(agents: Iterable[Agent], rules: Rules) -> None:
    """Refuse what is mistyped, damaged or too large, before any solving starts."""
    for agent in agents:
        spec = spec_of(agent)
        if spec is None or spec.kind == "run":
            load_policy(agent, rules)
        elif spec.kind == "solved":
            SOLVED[spec.text].require(rules, spec.text)


def _load(spec: Spec, rules: Rules | None, vs: Agent, progress: Progress) -> Policy:
    if spec.kind == "baseline":
        word, _, rank = spec.text.partition(":")
        baseline = WITH_LIMIT[word](RANKS[rank]) if rank else PLAIN[word]()
        baseline.name = spec.text
        return baseline
    if spec.kind == "solved":
        rules = rules or (vs.rules if isinstance(vs, Solver) else settle_rules(None, [vs]))
        if spec.text not in RESPONSES:
            return cache.equilibrium(rules, progress).strategy
        if not isinstance(vs, Solver):
            vs = Solver(rules, load_policy(DEFAULT_OPPONENT if vs is None else vs, rules, progress=progress), progress)
        return vs.best if spec.text == "best" else vs.myopic
    if spec.kind == "run":
        return load_run(spec.path, spec.text)
    if spec.kind == "file":
        return load_user_policy(spec.path, spec.name, spec.text)
    from agents.policies.sb3_model import load_zip  # Only a zip needs torch.

    return load_zip(spec.path, spec.text)
