"""`memoryless`: a policy of the plain observation against a field, by policy iteration on the true values.

The seating is hidden, so a change of play also changes what a situation says about it. A step may then lose, and the
end need not be the best such policy. So each step is scored exactly, and the first that gains nothing is the last.
"""

import numpy as np

from agents.exact.counter_states import chain_of
from agents.exact.opposition import read_chart
from agents.exact.responses import EQUAL
from agents.exact.seatings import SeatingSolvers
from agents.exact.solver import Solver
from agents.exact.strategy import FALLBACK, Strategy, columns_of
from agents.exact.values import mean_values, values_against
from chase_env import PASS, SWAP

MOST_STEPS = 8
WORTHWHILE = 1e-6  # A step that gains less reward than this is the last.


def solve_memoryless(seatings: SeatingSolvers) -> Strategy:
    """Run the policy iteration.

    It starts from the best of the best responses to one member, so it is never worse than those.
    """
    starts = [_best_response(solver) for _, solver in seatings.each() if solver.rounds.alike]
    policy = starts[int(seatings.win_rates(starts).mean(axis=1).argmax())]
    candidate = policy
    worth = -np.inf
    for _ in range(MOST_STEPS):
        its_worth, improved = _evaluate_and_improve(seatings, candidate)
        gain = its_worth - worth
        if gain > 0:
            policy = candidate
            worth = its_worth
        if gain < WORTHWHILE:
            break
        candidate = improved
    return policy


def _evaluate_and_improve(seatings: SeatingSolvers, policy: Strategy) -> tuple[float, Strategy]:
    values, worth = mean_values(seatings, policy, "win", 1.0)
    return worth, _greedy(values)


def _best_response(solver: Solver) -> Strategy:
    return _greedy(values_against(solver, None, "win", 1.0)[0])


def _greedy(values: Strategy) -> Strategy:
    """Take the action of higher Q in every situation of the game. In one that never arises, play FALLBACK."""
    policy = Strategy("memoryless", values.rules, {})
    for alive, states in chain_of(values.rules).counts.items():
        swaps = np.tile(read_chart(FALLBACK, policy.situations(alive)) > 0, (states, 1))
        columns = columns_of(values.rules, values.situations(alive))
        gains = values.entries[alive][..., SWAP] - values.entries[alive][..., PASS]
        swaps[:, columns] = np.where(np.isnan(gains), swaps[:, columns], gains > EQUAL)
        policy.entries[alive] = swaps
    return policy
