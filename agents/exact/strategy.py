"""A policy that stores an answer for every situation in every state, and how an observation finds its answer.

An observation is boiled down to two numbers. Its *state* is everybody's counters (see `counter_states.py`), and picks
the row. Its *code* packs all else that the player knows of this round into one integer, and picks the column.
"""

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
from agents.exact.situations import SituationExamples, Situations
from chase_env import CardRule, Rules
from chase_env.compiling.jit import compiled, inlined
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, read_thermometer
from chase_env.game.rules import KING

BySurvivors = dict[int, NDArray[Any]]  # By number of survivors: [state's row, situation, ...].

# The layout of a code. Stored strategies hold codes, so it must never change. From the lowest bits up, it has:
#
#   a turn for each position   TURN_BITS each: the partner's position, and above that the turn's outcome. 0 if waiting.
#   the cards given away       RANK_BITS each, with the last one lowest
#   the card in hand           RANK_BITS
#   the player's position
#   who has shown a King       one bit each, from FIRST_KING_BIT
PARTNER_BITS = OUTCOME_BITS = 3
TURN_BITS = PARTNER_BITS + OUTCOME_BITS
RANK_BITS = 4
FIRST_KING_BIT = 56

MOST_CELLS = 30_000_000  # In double precision. Only six players whose dealt Kings are shown have more.
# What a solved policy plays at a turn that it has no answer for.
FALLBACK = CardRule("informed:6", lambda card, given: card <= 6 and not 0 < given < card)

_columns: WeakKeyDictionary[SituationExamples, Integers] = WeakKeyDictionary()


class Strategy:
    """A policy whose `entries` hold its chance of a swap. Outside the game that it was made for, it plays FALLBACK."""

    def __init__(
        self, name: str, rules: Rules, entries: BySurvivors, situations: dict[int, SituationExamples] | None = None
    ) -> None:
        """Make the policy.

        Args:
            name: What it is called.
            rules: The game that it was made for.
            entries: For each number of survivors, an array with a row for each state and a column for each situation.
            situations: For each number of survivors, the situations that have a column. By default, all of a round's.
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
            if count < 2:
                continue
            turns = np.flatnonzero(survivors == count)
            is_known, columns = self.index(count).find(codes[turns])
            known_turns = turns[is_known]
            rows = self._chain.rows[states[known_turns]]
            found[known_turns] = self.entries[count][rows, columns]
        return found

    def index(self, survivors: int) -> SituationIndex:
        """Return what finds a code's column, in a round with this many survivors."""
        if survivors not in self._indexes:
            _, _, codes = self._locate(self.situations(survivors).observe_each())
            self._indexes[survivors] = SituationIndex(codes, FIRST_KING_BIT)
        return self._indexes[survivors]

    def situations(self, survivors: int) -> SituationExamples:
        """Return the situations that the entries have a column for."""
        return self._situations.get(survivors) or round_of(self.rules, survivors, history=True).situations

    def _locate(self, observations: Observations) -> tuple[Integers, Integers, Integers]:
        """Return each observation's state, its number of survivors, and its situation's code."""
        observations = as_batch(observations, self.players, self.name)
        states, survivors, codes = np.zeros((3, len(observations)), np.int64)
        positions = np.zeros(self.players, np.int64)
        _locate(observations, self.players, self.rules.counters + 1, positions, states, survivors, codes)
        return states, survivors, codes


def columns_of(rules: Rules, situations: SituationExamples) -> Integers:
    """Return the column that each of these situations has among all the situations of its round."""
    if isinstance(situations, Situations):
        return np.arange(situations.count)
    if situations not in _columns:
        whole = _whole_game(rules)
        _, _, codes = whole._locate(situations.observe_each())
        _, _columns[situations] = whole.index(situations.survivors).find(codes)
    return _columns[situations]


@lru_cache(maxsize=4)
def _whole_game(rules: Rules) -> Strategy:
    return Strategy("the game", rules, {})


def blank_entries(states: int, situations: int, entries: int, precision: type = np.float64) -> NDArray[Any]:
    """Make an array [state, situation, entry] of NaN. The largest have single precision, so that a job fits in 4 GB."""
    if states * situations > MOST_CELLS:
        precision = np.float32
    return np.full((states, situations, entries), np.nan, precision)


def for_any_shape(look_up: Callable[[Observations], Floats], observations: Any) -> Floats:
    """Apply a function of a batch to one observation, or to observations of any leading shape."""
    if isinstance(observations, dict):
        observations = observations["observation"]
    seen = np.asarray(observations, np.float32)
    batch = seen  # An empty array or a lone number is passed on as it is, for `look_up` to refuse.
    if seen.ndim and seen.shape[-1]:
        batch = seen.reshape(-1, seen.shape[-1])
    found = look_up(batch)
    return found.reshape((*seen.shape[:-1], *found.shape[1:]))[()]  # [()] turns a lone answer into a number.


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
    """Fill in each observation's state, its survivors (0 if no state fits), and its situation's code.

    `positions` is scratch space. It gets each seat's place in the order of play, by its offset from the player.
    """
    for row in range(len(observations)):
        seen = observations[row]
        dealer = read_dealer(seen, players)
        alive = 0
        fits = True
        for seat in range(players):
            offset = (dealer + 1 + seat) % players
            counters = read_counters(seen, players, offset)
            states[row] += counters * base**seat
            positions[offset] = alive
            if counters > 0:
                alive += 1
            if counters >= base:  # It is from a game with more counters.
                fits = False
        survivors[row] = alive if fits else 0
        codes[row] = _code_of(seen, players, positions)


@inlined
def _code_of(seen: Observations, players: int, positions: Integers) -> int:
    """Pack what a player knows of this round into one integer. Each shift makes room for the next field."""
    code = positions[0]
    code = (code << RANK_BITS) | read_thermometer(seen, layout.CARD, KING)
    for slot in range(VIEW - 1):
        code = (code << RANK_BITS) | read_given(seen, slot)
    code = code << (TURN_BITS * players)
    for offset in range(players):
        outcome = read_outcome(seen, players, offset)
        if outcome != engine.WAITING:
            partner = positions[read_partner(seen, players, offset)]
            turn = (outcome << PARTNER_BITS) | partner
            code |= turn << (TURN_BITS * positions[offset])
    return int(code | (read_shown_kings(seen, players) << FIRST_KING_BIT))
