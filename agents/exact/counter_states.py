"""How rounds link up: the counters and the dealer form a Markov chain.

The table is turned so that the last seat deals, and a *state* is then just the counters, read as
a number in base counters + 1. A *place* is a state and a seat in it: where one player stands.

Where it does not matter to any player which seats are empty, the chain can be packed: the survivors always
have the last seats. Ten players with three counters then have 88,569 states, and not 786,429.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from agents.progress import Progress
from chase_env import Rules
from chase_env.compiling.jit import compiled, inlined
from chase_env.compiling.threads import blocks, in_parallel
from chase_env.game import engine
from chase_env.game.engine import NO_CARD, Table, Tables
from chase_env.game.observation import seats_between
from chase_env.game.rules import ACE, KING, SUITS

STATES_A_THREAD = 64


@dataclass(frozen=True)
class Level:
    """States with as many survivors and counters in all. They lead to lower levels, unless a round is void."""

    states: Integers
    survivors: int
    first_place: int  # The places of all earlier levels come before it.

    def leads_to_itself(self, successors: Integers, showdowns: Integers) -> bool:
        """Tell whether one of these showdowns can happen, and costs nobody a counter."""
        return bool((successors.max(axis=(0, 1))[can_happen(showdowns)] >= self.first_place).any())


class CounterStates:
    def __init__(self, rules: Rules, packed: bool = False) -> None:
        self.rules = rules
        self._packed = packed
        self._base = rules.counters + 1
        size = self._base**rules.players
        states = np.arange(size // self._base, size)  # The dealer has a counter.
        counters = self.counters(states)
        if packed:
            in_a_row = (np.diff((counters > 0).astype(np.int8), axis=1) >= 0).all(axis=1)
            states = states[in_a_row]
            counters = counters[in_a_row]
        survivors = (counters > 0).sum(axis=1)
        totals = counters.sum(axis=1)
        self.rows = np.zeros(size, np.int32)  # A state's number among those with as many survivors.
        self.counts: dict[int, int] = {}
        self.levels: list[Level] = []  # Each after all that it leads to.
        self._first_place = np.zeros(size, np.int32)  # A state's places follow each other, by position.
        self._places = rules.players + 1  # The first are the endings: see `new_values`.
        for alive in range(2, rules.players + 1):
            with_so_many = states[survivors == alive]
            their_totals = totals[survivors == alive]
            self.counts[alive] = len(with_so_many)
            self.rows[with_so_many] = np.arange(len(with_so_many))
            for total in range(alive, alive * rules.counters + 1):
                level = Level(with_so_many[their_totals == total], alive, self._places)
                self.levels.append(level)
                self._first_place[level.states] = self._places + alive * np.arange(len(level.states))
                self._places += alive * len(level.states)
        self.start = self._first_place[-1] + np.arange(rules.players)

    def counters(self, states: Integers) -> NDArray[np.int8]:
        """Return each state's counters, as an array [state, seat]."""
        digits = np.unravel_index(states, (self._base,) * self.rules.players)
        return np.stack([digit.astype(np.int8) for digit in reversed(digits)], axis=1)

    def places(self, states: Integers) -> Integers:
        """Number the places of states of one level, as an array [state, position]."""
        return self._first_place[states, None] + np.arange(np.count_nonzero(self.counters(states[:1])))

    def new_values(self) -> NDArray[np.float64]:
        """Make the array of winning chances, with an entry for each way to end and then one for each place.

        Entry 0 is for a player who has lost. Entry k, up to the number of players, is for one of k joint winners.
        """
        values = np.zeros(self._places)
        values[1 : self.rules.players + 1] = 1 / np.arange(1, self.rules.players + 1)
        return values

    def successors(self, states: Integers, survivors: int, showdowns: Integers) -> Integers:
        """Return where in `new_values()` each showdown takes each player, as an array [state, position, showdown]."""
        after = np.empty((len(states), survivors, len(showdowns)), np.int64)
        counters = self.counters(states)
        numbering = self._base, self._packed, self._first_place

        def follow(rows: slice) -> None:
            tables = engine.new_tables(self.rules, 1)
            scratch = np.zeros(self.rules.players, np.int64)
            _follow(tables, scratch, counters[rows], showdowns, *numbering, after[rows])

        in_parallel(follow, blocks(len(states), STATES_A_THREAD))
        return after

    def track(self, progress: Progress, task: str) -> Iterator[Level]:
        """Go through the levels in order, and report progress by the work that each takes."""
        work = np.cumsum([0, *(len(level.states) * 8.0**level.survivors for level in self.levels)])
        for level, done in zip(self.levels, work, strict=False):
            progress(task, done / work[-1])
            yield level
        progress(task, 1.0)


@lru_cache(maxsize=4)
def chain_of(rules: Rules, packed: bool = False) -> CounterStates:
    return CounterStates(rules, packed)


def can_happen(showdowns: Integers) -> NDArray[np.bool_]:
    """Tell which showdowns are possible: somebody holds the lowest rank, and it has only four cards."""
    return (showdowns > 0) & (np.bitwise_count(showdowns) <= SUITS)


def last_seats(rules: Rules, survivors: int) -> NDArray[np.int8]:
    """Return the simplest counters with so many survivors: one each in the last seats."""
    return (np.arange(rules.players) >= rules.players - survivors).astype(np.int8)


def losers(rules: Rules, survivors: int, showdowns: Integers) -> NDArray[np.bool_]:
    """Tell who loses each showdown, even if the round then turns out void, as an array [position, showdown]."""
    lost = np.zeros((len(showdowns), rules.players), np.bool_)
    _find_losers(engine.new_tables(rules, 1), last_seats(rules, survivors), showdowns, lost)
    return lost[:, -survivors:].T


@inlined
def _show(table: Table, counters: NDArray[np.int8], showdown: int) -> None:
    """Set a table so that the positions in `showdown` hold the lowest rank."""
    table.dealer = table.players - 1
    position = 0
    for seat in range(table.players):
        player = table.seats[seat]
        player.counters = counters[seat]
        player.card = NO_CARD
        if player.counters > 0:
            player.card = ACE if showdown >> position & 1 else KING
            position += 1
    engine.close_ranks(table)


@compiled
def _find_losers(tables: Tables, counters: NDArray[np.int8], showdowns: Integers, lost: NDArray[np.bool_]) -> None:
    table = tables[0]
    for column in range(len(showdowns)):
        _show(table, counters, showdowns[column])
        engine.find_losers(table)
        for seat in range(table.players):
            lost[column, seat] = table.seats[seat].lost


@compiled
def _follow(
    tables: Tables,
    next_position: Integers,
    counters: NDArray[np.int8],
    showdowns: Integers,
    base: int,
    packed: bool,
    first_place: NDArray[np.int32],
    after: Integers,
) -> None:
    table = tables[0]
    players = table.players
    for row in range(len(counters)):
        for column in range(len(showdowns)):
            _show(table, counters[row], showdowns[column])
            engine.showdown(table)
            if not engine.is_over(table):
                engine.pass_the_deal(table)
            state = 0
            position = table.survivors
            for back in range(players):
                seat = seats_between(back, table.dealer, players)
                left = table.seats[seat].counters
                if left > 0 or not packed:
                    state = state * base + left
                if left > 0:
                    position -= 1
                next_position[seat] = position
            if packed:  # The empty seats were left out above, and go first.
                for _ in range(players - table.survivors):
                    state *= base
            position = 0
            for seat in range(players):
                if counters[row, seat] == 0:
                    continue
                if engine.is_decided(table, seat):
                    share = engine.win_share(table, seat)
                    after[row, position, column] = round(1 / share) if share > 0 else 0
                else:
                    after[row, position, column] = first_place[state] + next_position[seat]
                position += 1
