"""A policy's true Q, V and visits, under either reward and any discount."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from agents.exact.counter_states import chain_of
from agents.exact.responses import EQUAL
from agents.exact.round import Floats
from agents.exact.seatings import SeatingSolvers
from agents.exact.situations import SituationExamples
from agents.exact.solver import Solver, StateBlock
from agents.exact.strategy import BySurvivors, Strategy, blank_entries, for_any_shape
from agents.exact.visits import follow_game
from chase_env import PASS, SWAP, Policy
from chase_env.game.observation import Observations
from chase_env.game.rewards import Reward
from chase_env.game.rules import whole_number

CHANCE, VISITS = 2, 3  # A situation's entry is Q of a pass, Q of a swap, the chance of a swap, and its visits.
UNMET = 1e-25  # Where the policy never gets to a situation, a seating counts by how likely it makes the round so far.


def values_against(solver: Solver, policy: Policy | None, reward: Reward, gamma: float) -> tuple[Strategy, float]:
    """Return each situation's entry without its visits, and the expected return.

    With no policy, take the better action.
    """
    entries: BySurvivors = {}
    situations: dict[int, SituationExamples] = {}

    def back_up(block: StateBlock, next_values: Floats) -> Floats:
        opposition = block.opposition
        alive = block.survivors
        if alive not in situations:
            situations[alive] = opposition.situations
            entries[alive] = blank_entries(block.chain.counts[alive], opposition.situations.count, 4)
        returns = block.rewards(reward) + gamma * next_values * ~block.ends_game
        weighted = opposition.action_values(returns)
        reach = opposition.reach()
        with np.errstate(invalid="ignore", divide="ignore"):
            q = np.where(reach[..., None] > 0, weighted / reach[..., None], np.nan)
        swap = (q[..., SWAP] - q[..., PASS] > EQUAL).astype(float) if policy is None else opposition.play(policy)
        entries[alive][*block.cells, :VISITS] = np.dstack([q, swap])
        return opposition.sum_by_position(_mix(weighted, swap))

    expected_return = float(solver.solve([back_up])[0].mean())
    return Strategy("TrueValues", solver.rules, entries, situations), expected_return


def visits_under(solver: Solver, values: Strategy, gamma: float) -> Iterator[tuple[StateBlock, Floats, Floats]]:
    return follow_game(solver, lambda block: values.entries[block.survivors][*block.cells, CHANCE], gamma)


def mean_values(
    seatings: SeatingSolvers, policy: Policy | None, reward: Reward, gamma: float
) -> tuple[Strategy, float]:
    """Average `values_against` over the seatings, and add the visits.

    A seating counts by how often it brings a situation about.
    """
    if len(seatings.solvers) == 1:  # There is nothing to weigh, and the largest tables have no room for a second array.
        values, expected_return = values_against(seatings.only, policy, reward, gamma)
        for block, _, visits in visits_under(seatings.only, values, gamma):
            values.entries[block.survivors][*block.cells, VISITS] = visits
        return values, expected_return

    rules = seatings.rules
    expected_return = 0.0
    mean = Strategy("TrueValues", rules, {})
    counts = chain_of(rules).counts
    mean.entries |= {alive: np.zeros((counts[alive], mean.situations(alive).count, 4)) for alive in counts}
    totals = {alive: np.zeros(array.shape[:2]) for alive, array in mean.entries.items()}
    for chance, solver in seatings.each():
        values, seating_return = values_against(solver, policy, reward, gamma)
        expected_return += chance * seating_return
        for block, _, visits in visits_under(solver, values, 1.0):
            weight = chance * (visits + UNMET * block.opposition.reach())
            cells = block.opposition.cells_in_the_game()
            weighted = weight[..., None] * np.nan_to_num(values.entries[block.survivors][block.cells])
            weighted[..., VISITS] = chance * visits if gamma == 1 else 0
            mean.entries[block.survivors][cells] += weighted
            totals[block.survivors][cells] += weight
        if gamma < 1:
            for block, _, visits in visits_under(solver, values, gamma):
                mean.entries[block.survivors][*block.opposition.cells_in_the_game(), VISITS] += chance * visits
    with np.errstate(invalid="ignore"):
        for alive, total in totals.items():
            mean.entries[alive][..., :VISITS] /= total[..., None]
    return mean, expected_return


class TrueValues:
    """A policy's exact values, as it played when they were computed. Get them from `true_values`.

    Attributes:
        expected_return: The mean return of an episode, from a random place in the first round.
    """

    def __init__(self, seatings: SeatingSolvers, policy: Policy | None, reward: Reward, gamma: float) -> None:
        self._values, self.expected_return = mean_values(seatings, policy, reward, gamma)

    def __repr__(self) -> str:
        return f"<TrueValues at {self._values.rules}: expected return {self.expected_return:.6f}>"

    def q(self, observations: Observations) -> Floats:
        """Give the expected return of taking each action, and then following the policy.

        Args:
            observations: One observation at the player's turn, or an array of them with any leading shape.

        Returns:
            For each observation, the values of a pass and of a swap. They are NaN if the opponents never play in a way
            that leads to it.

        Raises:
            InputError: If the observations are not from a table of this size.
        """
        return for_any_shape(self._values.look_up, observations)[..., :CHANCE]

    def v(self, observations: Observations) -> Floats:
        """Give the expected return of following the policy.

        Args:
            observations: One observation at the player's turn, or an array of them with any leading shape.

        Returns:
            A value for each observation, which is NaN where `q` is.

        Raises:
            InputError: If the observations are not from a table of this size.
        """
        entries = for_any_shape(self._values.look_up, observations)
        return _mix(entries, entries[..., CHANCE])

    def situations(self, batch_size: int = 65_536) -> Iterator[tuple[Observations, Floats, Floats]]:
        """Go through every observation that the player can meet, once each.

        Args:
            batch_size: The most observations in a batch.

        Returns:
            An iterator over batches of `observations, visits, q`. `visits` is how many times an average episode meets
            the observation, each weighted by its discount. It may be zero.

        Raises:
            InputError: If `batch_size` is not a whole number above 0.
        """
        whole_number("batch_size", batch_size, 1, 10**9)
        return _in_batches(self._by_state(), batch_size)

    def _by_state(self) -> Iterator[tuple[Observations, Floats, Floats]]:
        chain = chain_of(self._values.rules)
        for level in chain.levels:
            for row, counters in zip(chain.rows[level.states], chain.counters(level.states), strict=True):
                entries = self._values.entries[level.survivors][row]
                arises = np.flatnonzero(~np.isnan(entries[:, PASS]))
                observations = self._values.situations(level.survivors).observe(counters, arises)
                yield observations, entries[arises, VISITS], entries[arises, :CHANCE]


def _mix(q: Floats, swap: Floats) -> Floats:
    return (1 - swap) * q[..., PASS] + swap * q[..., SWAP]


def _in_batches(parts: Iterator[tuple[np.ndarray, ...]], size: int) -> Iterator[Any]:
    """Regroup parts, each a few arrays of one length, into batches of this size. Only the last batch can be short."""
    waiting = []
    count = 0
    for part in parts:
        waiting.append(part)
        count += len(part[0])
        if count >= size:
            joined = [np.concatenate(column) for column in zip(*waiting, strict=True)]
            for start in range(0, count - size + 1, size):
                yield tuple(column[start : start + size] for column in joined)
            count %= size
            waiting = [tuple(column[len(column) - count :] for column in joined)]
    if count:
        yield tuple(np.concatenate(column) for column in zip(*waiting, strict=True))
