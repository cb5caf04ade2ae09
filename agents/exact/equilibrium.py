"""A symmetric strategy that leaves a best response next to nothing to gain.

Levels of the counters are solved from the bottom up. Once the values after a round are known, the
round is a small game of its own, which predictive CFR+ solves with alternating updates: each
situation keeps a regret for each action, and plays in proportion to it, counting the last gain
twice. With more than two players nothing guarantees convergence, so the result is always measured.
"""

import numpy as np

from agents.exact.counter_states import CounterStates, Level, chain_of
from agents.exact.round import MOST_LANES, Floats, Round, round_of
from agents.exact.strategy import BySurvivors, Strategy
from agents.progress import Progress, on_the_line
from chase_env import Rules
from chase_env.compiling.threads import blocks, in_parallel

# By survivors: the most that a player may gain by deviating in one round, and the most iterations
# to spend on it. Small rounds are cheap, and two players must match Le Her's published solution.
EFFORT = {2: (1e-9, 4000), 3: (1e-6, 640), 4: (1e-5, 160), 5: (2e-5, 80), 6: (3e-5, 80)}
# Void rounds make a level lead to itself, so it is solved again until its values settle.
SETTLED = 1e-6
MOST_REPEATS = 8
FIRST_CHECK = 10
CHECK_GROWTH = 1.3


def solve_equilibrium(rules: Rules, progress: Progress = on_the_line) -> Strategy:
    chain = chain_of(rules)
    values = chain.new_values()
    swap: BySurvivors = {}
    for level in chain.track(progress, "Solving for an equilibrium"):
        round_ = round_of(rules, level.survivors, history=True)
        if level.survivors not in swap:
            swap[level.survivors] = np.zeros((chain.counts[level.survivors], round_.situations.count), np.float32)
        swap[level.survivors][chain.rows[level.states]] = _solve_level(chain, level, round_, values)
    return Strategy("equilibrium", rules, swap)


def _solve_level(chain: CounterStates, level: Level, round_: Round, values: Floats) -> Floats:
    """Fill in the level's `values`, and return its play [state, situation]."""
    places = chain.places(level.states)
    showdowns = np.arange(round_.showdowns)
    after = chain.successors(level.states, level.survivors, showdowns)
    values[places] = 1 / level.survivors
    for _ in range(MOST_REPEATS if level.leads_to_itself(after, showdowns) else 1):
        # States that differ only in where the empty seats are have the same payoffs, and one solution.
        _, distinct, copies = np.unique(values[after], axis=0, return_index=True, return_inverse=True)
        payoffs = values[after[distinct]].transpose(1, 2, 0)
        # A block iterates until all its lanes are solved, so the split must not depend on the machine's cores.
        lanes = min(MOST_LANES, len(distinct) if level.survivors < 4 else -(-len(distinct) // 2))
        pieces = [payoffs[..., block] for block in blocks(len(distinct), lanes)]
        parts = in_parallel(lambda piece: _solve_round(round_, piece), pieces)
        swap, solved = (np.concatenate(arrays, axis=1).T[copies.ravel()] for arrays in zip(*parts, strict=True))
        moved = np.abs(solved - values[places]).max()
        values[places] = solved
        if moved < SETTLED:
            break
    return swap


def _solve_round(round_: Round, payoffs: Floats) -> tuple[Floats, Floats]:
    """Solve one round for payoffs [position, showdown, lane].

    Return its play [situation, lane] and values [position, lane].
    """
    tolerance, iterations = EFFORT[round_.survivors]
    swap = np.full((round_.situations.count, payoffs.shape[2]), 0.5)
    regrets = np.zeros((2, *swap.shape))
    average = swap.copy()
    kept = swap.copy()
    kept_values = np.zeros(payoffs[:, 0].shape)
    kept_gaps = np.full(payoffs.shape[2], np.inf)
    next_check = FIRST_CHECK
    for iteration in range(1, iterations + 1):
        for rows, values in round_.action_values(swap, payoffs):
            gain = values[:, 1] - values[:, 0]
            latest = np.stack([-swap[rows] * gain, (1 - swap[rows]) * gain])
            regrets[:, rows] = np.maximum(regrets[:, rows] + latest, 0)
            hopes = np.maximum(regrets[:, rows] + latest, 0)
            np.divide(hopes[1], hopes.sum(axis=0), out=swap[rows], where=hopes.any(axis=0))
        average += (swap - average) * 4 / (iteration + 3)  # Weights that grow with the cube.

        if iteration in (next_check, iterations):
            next_check = int(iteration * CHECK_GROWTH)
            # Where the equilibrium is pure the latest play gets there first; where it mixes, the average.
            for candidate in (swap, average):
                candidate_values, gaps = _measure(round_, candidate, payoffs)
                better = gaps < kept_gaps
                kept[:, better] = candidate[:, better]
                kept_values[:, better] = candidate_values[:, better]
                kept_gaps[better] = gaps[better]
                if kept_gaps.max() < tolerance:
                    return kept, kept_values
    return kept, kept_values


def _measure(round_: Round, swap: Floats, payoffs: Floats) -> tuple[Floats, Floats]:
    """Return each position's value, and for each lane the mean gain from a best response."""
    played = []
    best = []
    for rows, values in round_.action_values(swap, payoffs):
        played.append(((1 - swap[rows]) * values[:, 0] + swap[rows] * values[:, 1]).sum(axis=0))
        best.append(values.max(axis=1).sum(axis=0))
    return np.array(played), (np.array(best) - played).mean(axis=0)
