"""How rounds link up: the counters and the dealer form a Markov chain.

The table is turned so that the last seat deals, and a *state* is then just the counters, read as
a number in base counters + 1. A *place* is a state and a seat in it: where one player stands.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from agents.progress import Progress
from chase_env import Rules, engine
from chase_env.engine import NO_CARD, Table, Tables
from chase_env.jit import compiled
from chase_env.observation import seats_between
from chase_env.rules import ACE, KING, SUITS


@dataclass(frozen=True)
class Level:
    """States with as many survivors and counters in all. They lead to lower levels, unless a round is void."""

    states: Integers
    survivors: int
    can_be_void: bool


class CounterStates:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._base = rules.counters + 1
        self.size = self._base**rules.players
        self.start = (self.size - 1) * rules.players + np.arange(rules.players)  # By position.
        states = np.arange(self.size // self._base, self.size)  # The dealer has a counter.
        counters = self.counters(states)
        survivors, totals = (counters > 0).sum(axis=1), counters.sum(axis=1)
        self.rows = np.zeros(self.size, np.int32)  # A state's number among those with as many survivors.
        self.counts: dict[int, int] = {}
        self.levels: list[Level] = []  # Each after all that it leads to.
        for alive in range(2, rules.players + 1):
            own, own_totals = states[survivors == alive], totals[survivors == alive]
            self.counts[alive] = len(own)
            self.rows[own] = np.arange(len(own))
            for total in range(alive, alive * rules.counters + 1):
                self.levels.append(Level(own[own_totals == total], alive, total == alive <= SUITS))

    def counters(self, states: Integers) -> NDArray[np.int8]:
        """[state, seat]"""
        digits = np.unravel_index(states, (self._base,) * self.rules.players)
        return np.stack([digit.astype(np.int8) for digit in reversed(digits)], axis=1)

    def places(self, states: Integers) -> Integers:
        """[state, position]"""
        rows, seats = np.nonzero(self.counters(states))
        return (states[rows] * self.rules.players + seats).reshape(len(states), -1)

    def new_values(self) -> NDArray[np.float64]:
        """A chance of winning for every place, to be filled in, then for each way that a game can end."""
        values = np.zeros((self.size + 1) * self.rules.players + 1)
        values[self.size * self.rules.players + 1 :] = 1 / np.arange(1, self.rules.players + 1)
        return values

    def successors(self, states: Integers, survivors: int) -> NDArray[np.int32]:
        """[state, position, showdown]: where in `new_values()` that showdown takes that player."""
        after = np.empty((len(states), survivors, 2**survivors), np.int32)
        _follow(engine.new_tables(self.rules, 1), self.counters(states), self._base, after)
        return after

    def last_seats(self, survivors: int) -> NDArray[np.int8]:
        """The simplest counters with so many survivors: one each in the last seats."""
        return (np.arange(self.rules.players) >= self.rules.players - survivors).astype(np.int8)

    def losers(self, survivors: int) -> NDArray[np.bool_]:
        """[position, showdown]: who loses it, even if the round then turns out void."""
        lost = np.zeros((2**survivors, self.rules.players), np.bool_)
        _find_losers(engine.new_tables(self.rules, 1), self.last_seats(survivors), lost)
        return lost[:, -survivors:].T

    def track(self, progress: Progress, task: str) -> Iterator[Level]:
        """The levels in order, with progress reported by the work that each takes."""
        work = np.cumsum([0, *(len(level.states) * 8.0**level.survivors for level in self.levels)])
        for level, done in zip(self.levels, work, strict=False):
            progress(task, done / work[-1])
            yield level
        progress(task, 1.0)


@compiled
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
def _find_losers(tables: Tables, counters: NDArray[np.int8], lost: NDArray[np.bool_]) -> None:
    table = tables[0]
    for showdown in range(len(lost)):
        _show(table, counters, showdown)
        engine.find_losers(table)
        for seat in range(table.players):
            lost[showdown, seat] = table.seats[seat].lost


@compiled
def _follow(tables: Tables, counters: NDArray[np.int8], base: int, after: NDArray[np.int32]) -> None:
    table = tables[0]
    players = table.players
    endings = base**players * players  # Then 0 for a loser, and k for one of k winners.
    for row in range(len(counters)):
        for showdown in range(after.shape[2]):
            _show(table, counters[row], showdown)
            engine.showdown(table)
            if not engine.is_over(table):
                engine.pass_the_deal(table)
            state = 0
            for back in range(players):
                state = state * base + table.seats[seats_between(back, table.dealer, players)].counters
            position = 0
            for seat in range(players):
                if counters[row, seat] == 0:
                    continue
                if engine.is_decided(table, seat):
                    share = engine.win_share(table, seat)
                    after[row, position, showdown] = endings + (round(1 / share) if share > 0 else 0)
                else:
                    after[row, position, showdown] = state * players + seats_between(table.dealer + 1, seat, players)
                position += 1
