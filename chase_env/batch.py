"""Many games at once, each followed from the learner's seat.

The vector environment and sampled evaluation are both views of a `Batch`. Compiled code plays
on at each table until it needs an answer from Python: the learner's action, or the
probabilities of a policy that is not a chart.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chase_env import engine
from chase_env.engine import NOBODY, Decks, Tables
from chase_env.errors import InputError
from chase_env.jit import compiled
from chase_env.observation import Observations, observation_size, observe
from chase_env.policy import Probabilities, ask
from chase_env.rewards import Reward, counts_counters, showdown_reward
from chase_env.rules import Rules, whole_number
from chase_env.seating import LEARNER, Roster, chart_answer, chooses_swap, draw_seats
from chase_env.staging import Stage, read_stage
from chase_env.threads import blocks, in_parallel, thread_count

MAX_TABLES = 100_000
TABLES_AT_A_TIME = 512  # What a thread takes on at once. Tables are independent, so any split gives the same games.
TABLES_WORTH_THREADS = 2048

NO_ANSWER = -1.0  # In place of a swap probability: the table has just started.
PLAY_AGAIN = -2.0  # Likewise: start the table's next game.

Indices = NDArray[np.int64]
Watcher = Callable[[Indices, Observations, Probabilities], None]


class Ledger(NamedTuple):
    """What play leaves behind at each table."""

    waiting_for: NDArray[np.int32]  # A number in the roster; NOBODY if the table has stopped.
    rewards: NDArray[np.float64]  # The learner's, since its last action.
    ended: NDArray[np.bool_]  # Whether its game was decided since then.
    win_shares: NDArray[np.float64]


class Batch:
    """With `restarts`, a table whose game is decided starts the next one at once; else it stops."""

    def __init__(
        self,
        rules: Rules,
        count: int,
        roster: Roster,
        reward: Reward = "win",
        restarts: bool = False,
        watcher: Watcher | None = None,
    ) -> None:
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        self.roster = roster
        self.tables = engine.new_tables(rules, count)
        self.seated = np.zeros((count, rules.players), np.int32)
        self.ledger = Ledger(np.zeros(count, np.int32), np.zeros(count), np.zeros(count, np.bool_), np.zeros(count))
        self.last_seen = np.zeros((count, observation_size(rules.players)), np.float32)  # Where a game has ended.
        self._per_counter = counts_counters(reward)
        self._restarts = restarts
        self._watcher = watcher  # Told of each answer from the learner's own policy.
        self._everywhere = np.arange(count)
        _, self._counters, self._decks = read_stage(rules)

    def start(self, keys: NDArray[np.uint64], stage: Stage, only: Indices | None = None) -> Observations:
        """Start a game at every table, or at `only` those, and play up to the learner's turn."""
        which = self._everywhere if only is None else only
        if only is None or len(stage.decks):
            others_staged = np.delete(self.tables["staged"] & (self.tables["round"] + 1 < len(self._decks)), which)
            if others_staged.any() and not np.array_equal(stage.decks, self._decks):
                raise InputError("the tables share one set of decks, and others are still playing theirs; reset all")
            self._decks = stage.decks
        _start_games(self.tables, which, keys, *stage, self.roster.lineups, self.seated)
        return self.play(np.full(len(which), NO_ANSWER), only)

    def play(self, answers: Probabilities, only: Indices | None = None) -> Observations:
        """Take the learner's turns, and play on. Returns what it sees at the tables that have not stopped."""
        for column in self.ledger:
            column[slice(None) if only is None else only] = 0
        roster, which, seen = self.roster, self._everywhere if only is None else only, np.empty_like(self.last_seen)
        if only is not None:
            _observe_learners(self.tables, seen)
        games = (self._restarts, self._counters, self._decks, self._per_counter)
        seats = (self.seated, roster.lineups, roster.has_chart, roster.charts)

        def play_on(rows: slice) -> None:
            _play_on(self.tables, which[rows], answers[rows], *games, *seats, *self.ledger, seen, self.last_seen)

        while len(which):
            threaded = len(which) >= TABLES_WORTH_THREADS and thread_count() > 1
            in_parallel(play_on, blocks(len(which), TABLES_AT_A_TIME if threaded else len(which)))
            if not roster.needs_python:
                break
            waiting_for = self.ledger.waiting_for[which]
            needs_policy = waiting_for > (LEARNER if roster.policies[LEARNER] is None else NOBODY)
            which, waiting_for = which[needs_policy], waiting_for[needs_policy]
            answers = np.empty(len(which))
            for number in np.flatnonzero(np.bincount(waiting_for)):
                rows = waiting_for == number
                answers[rows] = self._ask(int(number), which[rows], seen)
        return seen

    def arrays(self) -> list[NDArray[Any]]:
        """All that lasts from one step to the next. Tables come as bytes, which copy much faster than records."""
        return [self.tables.view(np.uint8), self.seated, *self.ledger]

    def _ask(self, number: int, which: Indices, seen: Observations) -> Probabilities:
        policy = self.roster.policies[number]
        assert policy is not None
        answers = ask(policy, seen[which])
        if number == LEARNER and self._watcher:
            self._watcher(which, seen[which], answers)
        return answers


@compiled
def _start_games(
    tables: Tables,
    which: Indices,
    keys: NDArray[np.uint64],
    dealer: int,
    counters: NDArray[np.int8],
    decks: Decks,
    lineups: NDArray[np.int32],
    seated: NDArray[np.int32],
) -> None:
    for index in which:
        engine.start_game(tables[index], keys[index], dealer, counters, decks)
        draw_seats(tables[index], lineups, seated[index])


@compiled
def _observe_learners(tables: Tables, seen: Observations) -> None:
    for index in range(len(tables)):
        observe(tables[index], LEARNER, seen[index])


@compiled
def _play_on(
    tables: Tables,
    which: Indices,
    answers: Probabilities,
    restarts: bool,
    counters: NDArray[np.int8],
    decks: Decks,
    per_counter: bool,
    seated: NDArray[np.int32],
    lineups: NDArray[np.int32],
    has_chart: NDArray[np.bool_],
    charts: Probabilities,
    waiting_for: NDArray[np.int32],
    rewards: NDArray[np.float64],
    ended: NDArray[np.bool_],
    win_shares: NDArray[np.float64],
    seen: Observations,
    last_seen: Observations,
) -> None:
    """Play each table's answer, then every turn that a chart can settle."""
    for row, index in enumerate(which):
        table = tables[index]
        answer = answers[row]
        waiting_for[index] = NOBODY
        while True:
            if answer >= 0:
                engine.take_turn(table, chooses_swap(table, answer))
            elif answer == PLAY_AGAIN:
                engine.start_next_game(table, counters, decks)
                draw_seats(table, lineups, seated[index])
            if table.turn == NOBODY:
                engine.finish_round(table, decks)
                rewards[index] += showdown_reward(table, LEARNER, per_counter)
                if engine.is_decided(table, LEARNER):
                    ended[index] = True
                    win_shares[index] = engine.win_share(table, LEARNER)
                    observe(table, LEARNER, last_seen[index])
                    if not restarts:
                        break
                    answer = PLAY_AGAIN
                    continue
            number = seated[index, table.turn]
            if not has_chart[number]:
                waiting_for[index] = number
                observe(table, table.turn, seen[index])
                break
            answer = chart_answer(table, charts, number)
