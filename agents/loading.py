"""From whatever people hold to a policy."""

import logging
from collections.abc import Iterable

from agents.exact import cache, limits
from agents.exact.solver import Solver
from agents.exact.written import WrittenPolicy
from agents.policies.baselines import DEFAULT_OPPONENT, PLAIN, label_of, with_cutoffs
from agents.policies.lineups import Lineup, check_seats, lineup_name, map_lineup, members
from agents.policies.live import Features, Outputs, live_policy
from agents.policies.user_file import load_user_policy
from agents.progress import Progress, silent
from agents.runs.weights import load_run
from agents.specs import RANKS, RESPONSES, Agent, Spec, spec_of
from agents.table_rules import rules_brought_by, settle_rules
from agents.tuning import tuned
from chase_env import Policy, Rules
from chase_env.players.padding import fitted
from chase_env.players.policy import FunctionPolicy, check_policy, name_of

logger = logging.getLogger(__name__)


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
    renamed = FunctionPolicy(name, policy.swap_probability, getattr(policy, "players", None))
    return _made_for(renamed, getattr(policy, "made_for", None))


def load_policy(spec: Agent, rules: Rules | None = None, vs: Agent = None, progress: Progress = silent) -> Policy:
    """The policy that `spec` names, or is. If `rules` are given, it is fitted to their table.

    `best`, `myopic` and `tuned` are computed against `vs`, by default threshold:6; it may be an AnswerKey.
    """
    if rules is not None:
        settle_rules(rules, ())
    parsed = spec_of(spec)
    policy = live_policy(spec) if parsed is None else _load(parsed, rules, vs, progress)
    if rules is None:
        check_policy(policy)
        return policy
    seated = fitted(policy, rules.players)
    if isinstance(policy, WrittenPolicy):
        policy.require(rules)
    if parsed and (parsed.kind in ("run", "zip") or seated is not policy):
        return _made_for(seated, rules)
    return seated


def _made_for(policy: Policy, rules: Rules | None) -> Policy:
    """Those rules then apply wherever the policy is scored without any being named."""
    policy.made_for = rules  # type: ignore[attr-defined]
    return policy


def load_lineup(vs: Agent, rules: Rules, progress: Progress = silent) -> Lineup:
    """`vs` is one opponent, a list with one for each other seat, or a Field."""
    check_seats(vs, rules.players)
    return map_lineup(lambda one: load_policy(one, rules, progress=progress), vs)


def check_agents(agents: Iterable[Agent], rules: Rules, vs: Agent = DEFAULT_OPPONENT) -> None:
    """Refuse what is mistyped, damaged or too large, before any solving starts."""
    check_seats(vs, rules.players)
    for opponent in members(vs):
        _check(opponent, rules, DEFAULT_OPPONENT)
    for agent in agents:
        _check(agent, rules, vs)


def check_exploitable(lineups: Iterable[Agent], rules: Rules, job: str = "exploitability") -> None:
    for vs in lineups:
        _stand_in_solver(vs, rules).best_limit.require(rules, job)


def _check(agent: Agent, rules: Rules, vs: Agent) -> None:
    spec = spec_of(agent)
    if spec is None or spec.kind == "run":
        load_policy(agent, rules)
    elif spec.text == "equilibrium":
        limits.EQUILIBRIUM.require(rules, spec.text)
    elif spec.text in ("best", "myopic"):
        solver = _stand_in_solver(vs, rules)
        (solver.best_limit if spec.text == "best" else solver.risks_limit).require(rules, spec.text)


def _stand_in_solver(vs: Agent, rules: Rules) -> Solver:
    """A solver with the limits of the true one, for which nothing is solved and no file is run."""

    def stand_in(opponent: Agent) -> Policy:
        spec = spec_of(opponent)
        if spec is None or spec.kind == "baseline":
            return load_policy(opponent, rules)
        if spec.kind == "file":  # It may yet turn out to be a threshold.
            return load_policy(DEFAULT_OPPONENT)
        return FunctionPolicy(spec.text, len)

    return Solver(rules, map_lineup(stand_in, vs))


def _load(spec: Spec, rules: Rules | None, vs: Agent, progress: Progress) -> Policy:
    if spec.kind == "baseline":
        word, _, ranks = spec.text.partition(":")
        baseline = with_cutoffs(word, [RANKS[rank] for rank in ranks.split(",")]) if ranks else PLAIN[word]()
        baseline.name = spec.text
        return baseline
    if spec.kind == "solved":
        rules = rules or (vs.rules if isinstance(vs, Solver) else settle_rules(None, members(vs)))
        if spec.text not in RESPONSES:
            return cache.equilibrium(rules, progress).strategy
        if not isinstance(vs, Solver):
            vs = Solver(rules, load_lineup(DEFAULT_OPPONENT if vs is None else vs, rules, progress), progress)
        if spec.text != "tuned":
            return vs.best if spec.text == "best" else vs.myopic
        policy = tuned(vs)
        logger.info("Against %s, the search finds %s.", lineup_name(vs.opponents), label_of(policy))
        return policy
    if spec.kind == "run":
        return load_run(spec.path, spec.text)
    if spec.kind == "file":
        return load_user_policy(spec.path, spec.name, spec.text)
    from agents.policies.sb3_model import load_zip  # Only a zip needs torch.

    return _made_for(load_zip(spec.path, spec.text), rules_brought_by(spec.text))
