"""A table with an entry for every situation in every state, and how an observation finds its entry."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from agents.exact.counter_states import chain_of
from agents.exact.lines import VIEW, Integers
from agents.exact.reading import (
    SituationIndex,
    read_counters,
    read_dealer,
    read_given,
    read_outcome,
    read_partner,
    read_shown_kings,
)
from agents.exact.round import Floats, round_of
from agents.exact.situations import Examples, Situations
from chase_env import CardRule, Rules
from chase_env.compiling.jit import compiled
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, read_thermometer
from chase_env.game.rules import KING

BySurvivors = dict[int, NDArray[Any]]  # By number of survivors: [state's row, situation, ...].

# A situation's code, which stored strategies hold, so that it must not change. From the lowest bit: a turn for each
# seat, by position, which is the partner's position and then the outcome; the cards given away, last first; the card
# in hand; and the player's position.
PARTNER_BITS = OUTCOME_BITS = 3
TURN_BITS = PARTNER_BITS + OUTCOME_BITS
RANK_BITS = 4
FIRST_KING_BIT = 56

MOST_CELLS = 30_000_000  # In double precision. Only six players whose dealt Kings are shown have more.
# What a solved policy plays at a turn that it has no answer for.
FALLBACK = CardRule("informed:6", lambda card, given: card <= 6 and not 0 < given < card)

_columns: WeakKeyDictionary[Examples, Integers] = WeakKeyDictionary()


class Strategy:
    """A policy whose `entries` hold its chance of a swap. Outside the game that it was made for, it plays FALLBACK."""

    def __init__(
        self, name: str, rules: Rules, entries: BySurvivors, situations: dict[int, Examples] | None = None
    ) -> None:
        """Give the entries a column for each of `situations`, by number of survivors.

        By default they are all of a round's.
        """
        self.name = name
        self.rules = rules
        self.players = rules.players
        self.entries = entries
        self._chain = chain_of(rules)
        self._situations = situations or {}
        self._indexes: dict[int, SituationIndex] = {}

    def swap_probability(self, observations: Observations) -> Floats:
        answers = self.look_up(observations)
        if (unknown := np.isnan(answers)).any():
            answers[unknown] = FALLBACK.swap_probability(np.asarray(observations)[unknown])
        return answers

    def look_up(self, observations: Observations) -> Floats:
        """Return each observation's entry, or NaN if it is not a turn of this game."""
        states, survivors, codes = self._locate(observations)
        found = np.full((len(codes), *self.entries[2].shape[2:]), np.nan)
        for count in np.flatnonzero(np.bincount(survivors)).tolist():
            if count >= 2:
                rows = np.flatnonzero(survivors == count)
                known, situations = self.index(count).find(codes[rows])
                found[rows[known]] = self.entries[count][self._chain.rows[states[rows[known]]], situations]
        return found

    def index(self, survivors: int) -> SituationIndex:
        if survivors not in self._indexes:
            _, _, codes = self._locate(self.situations(survivors).observe_each())
            self._indexes[survivors] = SituationIndex(codes, FIRST_KING_BIT)
        return self._indexes[survivors]

    def situations(self, survivors: int) -> Examples:
        """Return the situations that the entries have a column for."""
        return self._situations.get(survivors) or round_of(self.rules, survivors, history=True).situations

    def _locate(self, observations: Observations) -> Integers:
        observations = as_batch(observations, self.players, self.name)
        out = np.zeros((3, len(observations)), np.int64)
        _locate(observations, self.players, self.rules.counters + 1, np.zeros(self.players, np.int64), *out)
        return out


def columns_of(rules: Rules, situations: Examples) -> Integers:
    """Return where some situations of a round lie among all that it has."""
    if isinstance(situations, Situations):
        return np.arange(situations.count)
    if situations not in _columns:
        whole = _whole_game(rules)
        _columns[situations] = whole.index(situations.survivors).find(whole._locate(situations.observe_each())[2])[1]
    return _columns[situations]


@lru_cache(maxsize=4)
def _whole_game(rules: Rules) -> Strategy:
    return Strategy("the game", rules, {})


def blank_entries(states: int, situations: int, entries: int, precision: type = np.float64) -> NDArray[Any]:
    """Make an array [state, situation, entry] of NaN. The largest have single precision, so that a job fits in 4 GB."""
    return np.full(
        (states, situations, entries), np.nan, precision if states * situations <= MOST_CELLS else np.float32
    )


def for_any_shape(look_up: Callable[[Observations], Floats], observations: Any) -> Floats:
    """Apply a function of a batch to one observation, or to observations of any leading shape."""
    seen = np.asarray(observations["observation"] if isinstance(observations, dict) else observations, np.float32)
    found = look_up(seen.reshape(-1, seen.shape[-1]) if seen.ndim and seen.shape[-1] else seen)
    return found.reshape((*seen.shape[:-1], *found.shape[1:]))[()]


def as_batch(observations: Observations, players: int, name: str) -> Observations:
    """Check the observations' shape and range, since compiled code would read past the end of anything else."""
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
    codes: Integers,
) -> None:
    """Fill in each observation's state, its survivors (0 if no state fits), and its situation's code."""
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

        code = positions[0] << RANK_BITS | read_thermometer(seen, layout.CARD, KING)
        for slot in range(VIEW - 1):
            code = code << RANK_BITS | read_given(seen, slot)
        code <<= TURN_BITS * players
        for offset in range(players):
            outcome = read_outcome(seen, players, offset)
            if outcome != engine.WAITING:
                turn = outcome << PARTNER_BITS | positions[read_partner(seen, players, offset)]
                code |= turn << TURN_BITS * positions[offset]
        codes[row] = code | read_shown_kings(seen, players) << FIRST_KING_BIT
