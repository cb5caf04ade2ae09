"""True values, for a program that checks a critic or a gradient."""

from numbers import Real
from typing import Any, cast

from agents.exact.values import TrueValues
from agents.loading.load import load
from agents.loading.table import chosen_in, public, set_table
from agents.loading.watching import note_solver_use
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.scoring.builtins import uses_solver
from agents.scoring.limits import refuse
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rewards import Reward, counts_counters


@public
def true_values(
    policy: Any, vs: Any = DEFAULT_OPPONENT, rules: Rules | None = None, reward: Reward = "win", gamma: float = 1.0
) -> TrueValues:
    """Compute a policy's exact Q and V in every situation, so that a critic or a gradient can be checked.

    Rewards and steps are those of `chase_env.OneSeatEnv`: a step is one of the player's turns.

    Args:
        policy: Any agent whose choice depends on the observation alone. With "best", the values are the optimal ones
            for this reward and discount, which a DQN should converge to.
        vs: The opponents: one agent for all the other seats, a list with one for each, or a `chase_env.Field`. Against
            a field, a situation's Q is the mean over the seatings, weighted by how often each brings it about.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        reward: "win" or "counter", as in the environments.
        gamma: The discount for each step, from 0 to 1.

    Returns:
        The `TrueValues`. They stay as they are if the policy trains on.

    Raises:
        TooLargeError: If the table is too large to solve, or the policy tosses coins or remembers.
        InputError: If an argument is impossible, or an agent cannot be loaded or fails.

    Example:
        >>> import agents
        >>> from chase_env import ChaseVectorEnv, Rules
        >>> rules = Rules(players=3, counters=2)
        >>> truth = agents.true_values("informed:7", rules=rules)
        >>> observations, infos = ChaseVectorEnv(2, rules=rules).reset(seed=0)
        >>> truth.q(observations).round(3)
        array([[ 0.201, -0.161],
               [-0.067, -0.054]])
    """
    counts_counters(reward)
    if isinstance(gamma, bool) or not isinstance(gamma, Real) or not 0 <= cast(float, gamma) <= 1:
        raise InputError(f"gamma must be a number from 0 to 1, got {gamma!r}")
    entrant = load(policy)
    scorer = set_table([entrant], vs, chosen_in(rules))
    refuse(scorer.plan.why_not("values", "true_values"))
    is_optimal = scorer.plan.seatings == 1 and scorer.plan.plays_perfectly(entrant)
    agent = None  # Without an agent, the solver takes the better action everywhere.
    if not is_optimal:
        agent = scorer.seat(entrant)
        refuse(scorer.plan.why_not_exact(agent))
    if uses_solver(entrant):
        note_solver_use()
    values = TrueValues(scorer.seatings, agent.policy if agent else None, reward, float(gamma))
    if agent:
        scorer.require_a_policy(agent)
    scorer.require_same_opponents()
    return values
