"""True values, for a program that holds a critic or a gradient against them."""

import sys
from numbers import Real
from typing import Any

from agents.api.answer_key import SOLVER_USED
from agents.evaluation.evaluator import check, prepare
from agents.exact.values import TrueValues
from agents.loading.load import load, load_lineup
from agents.loading.table_rules import chosen_in, rules_for
from agents.planning.plan import refuse
from agents.policies.baselines import DEFAULT_OPPONENT
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rewards import Reward, counts_counters


def true_values(
    policy: Any, vs: Any = DEFAULT_OPPONENT, rules: Rules | None = None, reward: Reward = "win", gamma: float = 1.0
) -> TrueValues:
    """The exact Q, V and visits of `policy`; or with "best", the optimal ones for this reward and discount.

    Where a network has no exact win rate, it raises TooLargeError.
    """
    counts_counters(reward)
    if isinstance(gamma, bool) or not isinstance(gamma, Real) or not 0 <= float(gamma) <= 1:
        raise InputError(f"gamma must be a number from 0 to 1, got {gamma!r}")
    agent, lineup = load(policy), load_lineup(vs)
    rules = rules_for([agent, *lineup.members], chosen_in(rules))
    refuse(check([], lineup, rules).why_no_values("true_values"))
    is_optimal = agent.kind == "best" and agent.policy is None
    evaluator, seated = prepare([] if is_optimal else [agent], lineup, rules)
    for one in seated:
        refuse(evaluator.plan.why_not_exact(one))
    sys.audit(SOLVER_USED)
    with evaluator.probing(*seated):
        return TrueValues(evaluator.solver, None if is_optimal else seated[0].policy, reward, float(gamma))
