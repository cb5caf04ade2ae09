"""One player against the opponents, for one round, in a handful of states of the counters.

Opponents who ignore the counters play the same round in every state, so one kernel serves them
all. Others need passes through the round's graph, a lane for each state.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from agents.exact.cells import Turns
from agents.exact.counter_states import CounterStates
from agents.exact.lines import Integers
from agents.exact.overlay import Overlay
from agents.exact.round import Floats, Round
from agents.exact.situations import SituationExamples
from agents.exact.strategy import Strategy, columns_of
from chase_env import Policy
from chase_env.compiling.threads import blocks, in_parallel
from chase_env.game.observation import Observations
from chase_env.players.play import chart_at, chart_of, source_of

SITUATIONS_AT_ONCE = 1024  # Small enough for their gains to stay in the processor's cache.

# The positions that the player may have, and then who plays each position; the player's own is ignored.
Placement = tuple[Sequence[int], Sequence[Policy]]


@dataclass(frozen=True)
class Kernel:
    """A round against opponents who ignore the counters, in the situations that they let arise."""

    situations: SituationExamples
    which: Integers
    showdowns: Integers
    chances: Floats  # [situation of `which`, action, showdown]

    @cached_property
    def reach(self) -> Floats:
        return self.chances[:, 0].sum(axis=1)

    @cached_property
    def gains(self) -> Floats:
        """What a swap adds to the chance of each showdown, as an array [situation, showdown]."""
        return self.chances[:, 1] - self.chances[:, 0]

    @cached_property
    def always_passing(self) -> Floats:
        """The chance of each showdown for a player who always passes, as an array [position, showdown]."""
        return np.stack([self.chances[rows, 0].sum(axis=0) for rows in self.situations.spans(self.which)])


def read_chart(rule: Any, situations: SituationExamples) -> Floats:
    """Return a `CardRule`'s chance of a swap in each situation."""
    return chart_at(rule, situations.survivors)[situations.card, situations.lowest_given]


class Opposition(ABC):
    """One round against the opponents, in several `states` of the counters.

    Arrays here have a row for each state, and `which` says which of the round's situations they cover.
    """

    def __init__(self, chain: CounterStates, states: Integers, situations: SituationExamples, which: Integers) -> None:
        self.states = states
        self.situations = situations
        self.which = which
        self.by_position = situations.spans(which)
        self._chain = chain
        self._answers: dict[int, tuple[Policy, Floats]] = {}

    @abstractmethod
    def showdown_chances(self, swap: Floats) -> Floats:
        """Return the chances [state, position, showdown] if the player swaps by `swap[state, situation]`."""

    @abstractmethod
    def action_values(self, payoffs: Floats) -> Floats:
        """Return each action's mean payoff times its situation's chance, as an array [state, situation, action]."""

    @abstractmethod
    def reach(self) -> Floats:
        """Return each situation's chance for a player in its position, as an array [state, situation]."""

    def best_values(self, payoffs: Floats) -> Floats:
        """Return the values [state, position] of a player who takes the better action everywhere."""
        return self.sum_by_position(self.action_values(payoffs).max(axis=2))

    def sum_by_position(self, values: Floats) -> Floats:
        """Sum an array [state, situation] into one [state, position]."""
        return np.stack([values[:, rows].sum(axis=1) for rows in self.by_position], axis=1)

    def observations(self) -> Iterator[Observations]:
        """Yield the observations of all situations, for each state in turn."""
        return (self.situations.observe(counters, self.which) for counters in self._chain.counters(self.states))

    @property
    def turns(self) -> Turns:
        """What a player would say of each situation."""
        return Turns(
            card=self.situations.card[self.which],
            lowest_given=self.situations.lowest_given[self.which],
            position=self.situations.position[self.which],
            survivors=self.situations.survivors,
            earlier_swaps=self.situations.earlier_swaps[self.which],
        )

    def cells_in_the_game(self) -> Any:
        """Return where its situations lie among all that the game has."""
        return np.ix_(self._chain.rows[self.states], columns_of(self._chain.rules, self.situations)[self.which])

    def play(self, policy: Policy) -> Floats:
        """Ask the policy for its chance of a swap, as an array [state, situation]."""
        if chart_of(policy) is not None:
            return np.tile(read_chart(policy, self.situations)[self.which], (len(self.states), 1))
        source = source_of(policy)
        if type(source) is Strategy and source.rules == self._chain.rules:
            return source.entries[self.situations.survivors][self.cells_in_the_game()].astype(np.float64)
        if type(source) is Overlay:
            questions = self.situations, self.states.tobytes(), self.which.tobytes()
            if questions not in source.answers:
                source.answers[questions] = self.play(source.base)
            return source.changed(source.answers[questions], source.forced_at(self.turns))
        if id(policy) not in self._answers:  # A block may be solved many times, and needs the same answers each time.
            self._answers[id(policy)] = policy, np.array([*map(policy.swap_probability, self.observations())], float)
        return self._answers[id(policy)][1]


class KernelOpposition(Opposition):
    def __init__(self, chain: CounterStates, states: Integers, kernel: Kernel) -> None:
        super().__init__(chain, states, kernel.situations, kernel.which)
        self._kernel = kernel

    def showdown_chances(self, swap: Floats) -> Floats:
        chances = self._kernel.chances
        parts = [(1 - swap[:, rows]) @ chances[rows, 0] + swap[:, rows] @ chances[rows, 1] for rows in self.by_position]
        return np.stack(parts, axis=1)

    def action_values(self, payoffs: Floats) -> Floats:
        parts = [
            payoffs[:, position] @ self._kernel.chances[rows].reshape(-1, payoffs.shape[2]).T
            for position, rows in enumerate(self.by_position)
        ]
        return np.concatenate(parts, axis=1).reshape(len(self.states), -1, 2)

    def reach(self) -> Floats:
        return np.tile(self._kernel.reach, (len(self.states), 1))

    def best_values(self, payoffs: Floats) -> Floats:
        """Add each swap that gains to the worth of always passing. That takes half the products, and little RAM."""
        by_position = np.ascontiguousarray(payoffs.transpose(1, 2, 0))
        gains = self._kernel.gains
        pieces = [
            (position, gains[rows][block])
            for position, rows in enumerate(self.by_position)
            for block in blocks(rows.stop - rows.start, SITUATIONS_AT_ONCE)
        ]

        def gained(piece: tuple[int, Floats]) -> Floats:
            position, its_gains = piece
            products = its_gains @ by_position[position]
            return np.maximum(products, 0, out=products).sum(axis=0)

        values = np.einsum("spl,pl->sp", payoffs, self._kernel.always_passing)
        for (position, _), gain in zip(pieces, in_parallel(gained, pieces), strict=True):
            values[:, position] += gain
        return values


class GraphOpposition(Opposition):
    def __init__(self, chain: CounterStates, states: Integers, round_: Round, placements: Sequence[Placement]) -> None:
        super().__init__(chain, states, round_.situations, np.arange(round_.situations.count))
        self._round = round_
        self._placements = placements
        self._lanes = round_.share_out(len(states))

    def showdown_chances(self, swap: Floats) -> Floats:
        def for_lanes(lanes: slice) -> Floats:
            parts = [
                self._round.showdown_chances(others[lanes].T, swap[lanes].T, mine) for mine, others in self._others
            ]
            return np.concatenate(parts).transpose(2, 0, 1)

        _ = self._others  # Policies are asked here, and not from several threads.
        return np.concatenate(in_parallel(for_lanes, self._lanes))

    def action_values(self, payoffs: Floats) -> Floats:
        def for_lanes(lanes: slice) -> Floats:
            by_lane = payoffs[lanes].transpose(1, 2, 0)
            parts = []
            for mine, others in self._others:
                parts += [values for _, values in self._round.action_values(others[lanes].T, by_lane, mine)]
            return np.concatenate(parts).transpose(2, 0, 1)

        _ = self._others
        return np.concatenate(in_parallel(for_lanes, self._lanes))

    def reach(self) -> Floats:
        return self.action_values(np.ones((len(self.states), self._round.survivors, self._round.showdowns)))[..., 0]

    @cached_property
    def _others(self) -> list[tuple[Sequence[int], Floats]]:
        """The opponents' chances of a swap [state, situation], for each way to place them."""
        policies = {id(policy): policy for _, seated in self._placements for policy in seated}
        played = {number: self.play(policy) for number, policy in policies.items()}
        others = []
        for mine, seated in self._placements:
            swaps = [played[id(policy)][:, rows] for policy, rows in zip(seated, self.by_position, strict=True)]
            others.append((mine, np.concatenate(swaps, axis=1)))
        return others
