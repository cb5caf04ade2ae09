"""A policy written out in full: a swap probability for every situation in every state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.exact.counter_states import CounterStates, last_seats
from agents.exact.lines import VIEW, Integers
from agents.exact.reading import (
    KeyIndex,
    find_keys,
    index_keys,
    read_counters,
    read_dealer,
    read_given,
    read_outcome,
    read_partner,
)
from agents.exact.round import Floats, round_of
from agents.policies.baselines import informed
from chase_env import Rules
from chase_env.compiling.jit import compiled
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, read_thermometer
from chase_env.game.rules import KING
from chase_env.players.seating import DEFAULT_THRESHOLD

BySurvivors = dict[int, NDArray[Any]]  # By number of survivors: [state's row, situation, ...].

FALLBACK = informed(DEFAULT_THRESHOLD)


class Strategy:
    """What `best`, `myopic` and `equilibrium` are. Outside the game it was solved for, it plays FALLBACK."""

    is_pure = is_solved = True

    def __init__(self, name: str, rules: Rules, swap: BySurvivors) -> None:
        self.name = name
        self.rules = self.made_for = rules
        self.players = rules.players
        self.swap = swap
        self._chain = CounterStates(rules)
        self._keys: dict[int, KeyIndex] = {}

    def swap_probability(self, observations: Observations) -> Floats:
        answers = self.look_up(self.swap, observations)
        unknown = np.isnan(answers)
        if unknown.any():
            answers[unknown] = FALLBACK.swap_probability(np.asarray(observations)[unknown])
        return answers

    def look_up(self, stored: BySurvivors, observations: Observations) -> Floats:
        """Each observation's entry in `stored`; NaN if it is not a turn of this game."""
        states, survivors, keys = self._locate(observations)
        found = np.full((len(keys), *stored[2].shape[2:]), np.nan)
        for count in np.flatnonzero(np.bincount(survivors)).tolist():
            if count >= 2:
                rows = np.flatnonzero(survivors == count)
                known, situations = find_keys(self.index(count), keys[rows])
                found[rows[known]] = stored[count][self._chain.rows[states[rows[known]]], situations]
        return found

    def index(self, survivors: int) -> KeyIndex:
        if survivors not in self._keys:
            situations = round_of(self.rules, survivors, history=True).situations
            counters = last_seats(self.rules, survivors)
            _, _, keys = self._locate(situations.observe(counters, np.arange(situations.count)))
            self._set_keys(survivors, keys)
        return self._keys[survivors]

    def _set_keys(self, survivors: int, keys: Integers) -> None:
        self._keys[survivors] = index_keys(keys)

    def _locate(self, observations: Observations) -> Integers:
        observations = as_batch(observations, self.players, self.name)
        out = np.zeros((3, len(observations)), np.int64)
        _locate(observations, self.players, self.rules.counters + 1, np.zeros(self.players, np.int64), *out)
        return out


def as_batch(observations: Observations, players: int, name: str) -> Observations:
    """Checked, since compiled code would read past the end of anything else."""
    observations = np.ascontiguousarray(observations, np.float32)
    size = layout.observation_size(players)
    if observations.shape[1:] != (size,):
        raise InputError(f"{name} takes observations of shape (batch, {size}), got {observations.shape}")
    if len(observations) and not 0 <= observations.min() <= observations.max() <= 1:
        raise InputError(f"{name} takes observations as the environment gives them, with entries from 0 to 1")
    return observations


@compiled
def _locate(
    observations: Observations,
    players: int,
    base: int,
    positions: Integers,
    states: Integers,
    survivors: Integers,
    keys: Integers,
) -> None:
    """Each observation's state, survivors (0 if no state fits), and a key that tells its situation from all others."""
    for row in range(len(observations)):
        seen = observations[row]
        dealer = read_dealer(seen, players)
        alive = 0
        for seat in range(players):
            offset = (dealer + 1 + seat) % players
            counters = read_counters(seen, players, offset)
            states[row] += counters * base**seat
            positions[offset] = alive
            alive += 1 if 0 < counters < base else 0 if counters == 0 else -players
        survivors[row] = max(alive, 0)

        key = positions[0] * 16 + read_thermometer(seen, layout.CARD, KING)
        for slot in range(VIEW - 1):
            key = key * 16 + read_given(seen, slot)
        key <<= 6 * players
        for offset in range(players):
            outcome = read_outcome(seen, players, offset)
            if outcome != engine.WAITING:
                key |= (outcome * 8 + positions[read_partner(seen, players, offset)]) << 6 * positions[offset]
        keys[row] = key
