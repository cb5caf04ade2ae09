"""From observations to the rows of counted kernels, and what those rows are worth.

At ten players, a table of every situation in every state would have billions of entries. So the value of an
action is summed when it is asked for, from the kernel's row and the values after each showdown.
"""

from collections.abc import Iterator

import numpy as np

from agents.exact.counter_states import losers
from agents.exact.counting.kernel import TURN_CODES, counted_kernel, turn_code
from agents.exact.lines import VIEW, Integers
from agents.exact.opposition import Kernel
from agents.exact.reading import (
    SituationIndex,
    is_turn,
    read_counters,
    read_given,
    read_order,
    read_outcome,
    read_partner,
    read_shown_kings,
)
from agents.exact.round import Floats
from chase_env import Rules
from chase_env.compiling.jit import compiled
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, read_thermometer
from chase_env.game.rules import KING

NO_STATE = -1
FIRST_KING_BIT = 48  # In a situation's code. The turns and the cards take up to 43 bits.


class Lookup:
    """Looks up what each action is worth against thresholds, whose `cutoffs` are by the number of survivors.

    It answers NaN at a turn that they never bring about.
    """

    def __init__(self, rules: Rules, cutoffs: tuple[int, ...]) -> None:
        self._rules = rules
        self.cutoffs = cutoffs
        self._indexes: dict[int, SituationIndex] = {}
        self._kernels: dict[int, Kernel] = {}
        self._lost: dict[int, Floats] = {}
        # By survivors: [the counters after a showdown, position], the chance of winning from there.
        self._after: dict[int, Floats] = {}

    def kernel(self, survivors: int) -> Kernel:
        if survivors not in self._kernels:  # A field has more kernels than the process's own cache keeps.
            self._kernels[survivors] = counted_kernel(self._rules, survivors, self.cutoffs[survivors])
        return self._kernels[survivors]

    def note_payoffs(self, states: Integers, survivors: int, payoffs: Floats) -> None:
        """Keep `payoffs[state, position, showdown]`. Many states and showdowns lead to the same counters."""
        base = self._rules.counters + 1
        if survivors not in self._after:
            self._after[survivors] = np.zeros((base**survivors, survivors))
        before = states // base ** (self._rules.players - survivors)
        self._after[survivors][before[:, None] - self._drops(survivors)] = payoffs.transpose(0, 2, 1)

    def chances(self, observations: Observations) -> Floats:
        """Return for each observation the chance of winning after a pass, and what a swap adds to it."""
        found = np.full((len(observations), 2), np.nan)
        for survivors, rows, situations, states in self._find(observations):
            kernel = self.kernel(survivors)
            fits = states != NO_STATE
            turns = rows[fits], situations[fits], states[fits], kernel.situations.position
            _sum_payoffs(*turns, kernel.chances, self._drops(survivors), self._after[survivors], found)
        return found

    def risks(self, observations: Observations) -> Floats:
        """Return for each observation the chance of losing the showdown after a pass, and what a swap adds to it."""
        found = np.full((len(observations), 2), np.nan)
        for survivors, rows, situations, _ in self._find(observations):
            kernel = self.kernel(survivors)
            lost = self._losers(survivors)[kernel.situations.position[situations]]
            found[rows] = np.einsum("sal,sl->sa", kernel.chances[situations], lost) / kernel.reach[situations, None]
        return np.diff(found, prepend=0)

    def _losers(self, survivors: int) -> Floats:
        if survivors not in self._lost:
            self._lost[survivors] = losers(self._rules, survivors, self.kernel(survivors).showdowns).astype(np.float64)
        return self._lost[survivors]

    def _drops(self, survivors: int) -> Integers:
        """Return how much each showdown takes off the counters, when those are read as the digits of one number."""
        return (self._rules.counters + 1) ** np.arange(survivors) @ self._losers(survivors).astype(np.int64)

    def _find(self, observations: Observations) -> Iterator[tuple[int, Integers, Integers, Integers]]:
        """Yield, for each number of survivors, the rows that are known turns, their situations and their counters."""
        states, survivors, codes = self._locate(observations)
        for count in np.flatnonzero(np.bincount(survivors)).tolist():
            if count == 0:  # These rows are no turns of this game.
                continue
            if count not in self._indexes:
                examples = self.kernel(count).situations.observe_each()
                self._indexes[count] = SituationIndex(self._locate(examples)[2], FIRST_KING_BIT)
            rows = np.flatnonzero(survivors == count)
            known, numbers = self._indexes[count].find(codes[rows])
            yield count, rows[known], numbers, states[rows[known]]

    def _locate(self, observations: Observations) -> Integers:
        players = self._rules.players
        out = np.zeros((3, len(observations)), np.int64)
        scratch = np.zeros((2, players + 1), np.int64)
        _locate(observations, players, self._rules.counters + 1, *scratch, *out)
        return out


@compiled
def _locate(
    observations: Observations,
    players: int,
    base: int,
    offsets: Integers,
    positions: Integers,
    states: Integers,
    survivors: Integers,
    codes: Integers,
) -> None:
    for row in range(len(observations)):
        seen = observations[row]
        alive = read_order(seen, players, offsets, positions)
        if not is_turn(seen, players, offsets, positions[0], alive):
            continue
        state = 0
        fits = True
        for position in range(alive - 1, -1, -1):
            counters = read_counters(seen, players, offsets[position])
            state = state * base + counters
            fits = fits and 0 < counters < base
        code = 0
        for position in range(positions[0]):
            distance = (positions[read_partner(seen, players, offsets[position])] - position) % alive
            code = code * TURN_CODES + turn_code(read_outcome(seen, players, offsets[position]), distance)
        code = code * (KING + 1) + read_thermometer(seen, layout.CARD, KING)
        for slot in range(VIEW - 1):
            code = code * (KING + 1) + read_given(seen, slot)
        code |= read_shown_kings(seen, players) << FIRST_KING_BIT
        states[row] = state if fits else NO_STATE
        survivors[row] = alive
        codes[row] = code


@compiled
def _sum_payoffs(
    rows: Integers,
    situations: Integers,
    states: Integers,
    positions: Integers,
    chances: Floats,
    drops: Integers,
    after: Floats,
    found: Floats,
) -> None:
    for index in range(len(rows)):
        situation = situations[index]
        reach = passing = gain = 0.0
        for showdown in range(len(drops)):
            payoff = after[states[index] - drops[showdown], positions[situation]]
            reach += chances[situation, 0, showdown]
            passing += chances[situation, 0, showdown] * payoff
            gain += (chances[situation, 1, showdown] - chances[situation, 0, showdown]) * payoff
        found[rows[index], 0], found[rows[index], 1] = passing / reach, gain / reach
