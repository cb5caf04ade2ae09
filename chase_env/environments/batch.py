"""Many games at once, each followed from the learner's seat.

The vector environment and sampled evaluation are both views of a `Batch`. Compiled code plays
on at each table until it needs an answer from Python: the learner's action, or the
probabilities of a policy that is not a chart.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled, unsigned
from chase_env.compiling.threads import blocks, in_parallel
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game.engine import NOBODY, Decks, Tables
from chase_env.game.memory import Memories, Memory, forget, recall, remember
from chase_env.game.observation import Observations, observation_size, observe, without_memory
from chase_env.game.rewards import Reward, counts_counters, showdown_reward
from chase_env.game.rules import Rules
from chase_env.game.staging import Stage, read_stage
from chase_env.players.answers import Probabilities
from chase_env.players.seat_memories import SeatMemories
from chase_env.players.seating import LEARNER, Charts, Lots, Roster, chart_answer, chooses_swap, draw_seats

MAX_TABLES = 100_000
BUSY_TABLES = 2048  # From this many tables on, it pays to compile the engine for the size of the table.
TABLES_AT_ONCE = 2048  # One thread's piece of a step. Fewer are not worth the time that a thread takes to wake.

NO_ANSWER = -1.0  # In place of a swap probability: the table has just started.
PLAY_AGAIN = -2.0  # Likewise: start the table's next game.
NO_MEMORIES = np.zeros((0, 0, 0), np.uint8)

Indices = NDArray[np.int64]
Learner = Callable[[Indices, Observations], Probabilities]  # From tables and its observations there, to its answers.


class Ledger(NamedTuple):
    """What play leaves behind at each table."""

    waiting_for: NDArray[np.int32]  # A number in the roster; NOBODY if the table has stopped.
    rewards: NDArray[np.float64]  # The learner's, since its last action.
    ended: NDArray[np.bool_]  # Whether its game was decided since then.
    win_shares: NDArray[np.float64]
    opponents: NDArray[np.int32]  # [table, seat]: in a game that was decided, which member of the field sat there.


class Batch:
    """Many tables, with the learner in seat 0 at each.

    With `restarts`, a table whose game is decided starts the next one at once. Otherwise it stops.
    With `to_the_end`, a game is not decided when the learner drops out, but only when it is over for all.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        roster: Roster,
        reward: Reward = "win",
        restarts: bool = False,
        learner: Learner | None = None,
        to_the_end: bool = False,
        busy: bool = False,
        memory: Memory | None = None,
    ) -> None:
        self.seat_memories = SeatMemories(count, rules.players, memory)
        for play in filter(None, roster.policies[1:] if learner else roster.policies):
            self.seat_memories.make_room(play.memory, play.state_size)
        self._memory = memory
        self.roster = roster
        self.tables = engine.new_tables(rules, count, busy)
        self.seated = np.zeros((count, rules.players), np.int32)
        self.drawn = np.zeros_like(self.seated)  # Each seat's member of the field.
        self.ledger = Ledger(
            waiting_for=np.zeros(count, np.int32),
            rewards=np.zeros(count),
            ended=np.zeros(count, np.bool_),
            win_shares=np.zeros(count),
            opponents=self.drawn.copy(),
        )
        self._observations = (count, observation_size(rules.players, memory))
        # The learner's last observation at tables whose game has ended. Only an environment needs it.
        self.last_seen = np.zeros(self._observations if roster.policies[LEARNER] is None else (0, 0), np.float32)
        self._per_counter = counts_counters(reward)
        self._restarts = restarts
        self._to_the_end = to_the_end
        self._learner = learner  # Asked in place of the roster's own, unless that is a chart. It keeps its own states.
        self._everywhere = np.arange(count)
        _, self._counters, self._decks = read_stage(rules)

    def start(self, keys: NDArray[np.uint64], stage: Stage, only: Indices | None = None) -> Observations:
        """Start a game at every table, or at `only` those, and play up to the learner's turn."""
        self.deal(keys, stage, only)
        return self.play(None, only)

    def deal(self, keys: NDArray[np.uint64], stage: Stage, only: Indices | None = None) -> None:
        """Deal new games without playing on, which is the first half of `start`. There is a key for every table."""
        if only is not None and len(stage.decks):
            others_staged = np.delete(self.tables["staged"] & (self.tables["round"] + 1 < len(self._decks)), only)
            if others_staged.any() and not np.array_equal(stage.decks, self._decks):
                raise InputError("the tables share one set of decks, and others are still playing theirs; reset all")
        if only is None or len(stage.decks):
            self._decks = stage.decks
        which = self._everywhere if only is None else only
        self.seat_memories.forget(which)

        def start_games(rows: slice) -> None:
            _start_games(self.tables, which[rows], keys, *stage, self.roster.lots, self.seated, self.drawn)

        in_parallel(start_games, blocks(len(which), TABLES_AT_ONCE))

    def play(self, answers: Probabilities | None, only: Indices | None = None) -> Observations:
        """Take the learner's turns, if any, and play on. Returns what it sees at the tables that have not stopped."""
        for column in self.ledger[:-1]:
            column[slice(None) if only is None else only] = 0
        roster = self.roster
        which = self._everywhere if only is None else only
        replies = np.full(len(which), NO_ANSWER) if answers is None else answers
        seen = np.empty(self._observations, np.float32)
        learners_memories = self.seat_memories.memories[self._memory] if self._memory else NO_MEMORIES
        if only is not None:
            _observe_learners(self.tables, learners_memories, seen)
        kept = tuple(self.seat_memories.memories.values())
        games = (
            self._restarts,
            self._to_the_end,
            self._counters,
            self._decks,
            self._per_counter,
            learners_memories,
            kept,
        )
        seats = (self.seated, self.drawn, roster.lots, roster.has_chart, roster.charts)

        def play_on(rows: slice) -> None:
            _play_on(self.tables, which[rows], replies[rows], games, seats, tuple(self.ledger), seen, self.last_seen)

        while len(which):
            in_parallel(play_on, blocks(len(which), TABLES_AT_ONCE))
            if not roster.needs_python:
                break
            waiting_for = self.ledger.waiting_for[which]
            needs_policy = waiting_for > (LEARNER if roster.policies[LEARNER] is None else NOBODY)
            which = which[needs_policy]
            waiting_for = waiting_for[needs_policy]
            replies = np.empty(len(which))
            for number in np.flatnonzero(np.bincount(waiting_for)):
                rows = np.flatnonzero(waiting_for == number)
                replies[rows] = self._ask(int(number), which[rows], seen)
        return seen

    def win_shares(self) -> NDArray[np.float64]:
        """Return each seat's share of the win [table, seat], once the games have been played to the end."""
        shares = np.zeros(self.seated.shape)
        _share_wins(self.tables, shares)
        return shares

    def arrays(self) -> list[NDArray[Any]]:
        """List the arrays that last from one step to the next.

        Tables come as bytes, which copy much faster than records.
        """
        return [self.tables.view(np.uint8), self.seated, self.drawn, *self.seat_memories.arrays(), *self.ledger]

    def _ask(self, number: int, which: Indices, seen: Observations) -> Probabilities:
        if number == LEARNER and self._learner:
            return self._learner(which, seen.take(which, 0))
        return self.seat_memories.ask(
            self.roster.policies[number], self.tables, which, without_memory(seen.take(which, 0))
        )


@compiled
def _start_games(
    tables: Tables,
    which: Indices,
    keys: NDArray[np.uint64],
    dealer: int,
    counters: NDArray[np.int8],
    decks: Decks,
    lots: Lots,
    seated: NDArray[np.int32],
    drawn: NDArray[np.int32],
) -> None:
    for index in which:
        engine.start_game(tables[index], keys[index], dealer, counters, decks)
        draw_seats(tables[index], lots, seated[index], drawn[index])


@compiled
def _observe_learners(tables: Tables, memories: Memories, seen: Observations) -> None:
    for index in range(len(tables)):
        observe(tables[index], LEARNER, seen[index])
        if memories.size:
            recall(memories[index], LEARNER, seen[index])


@compiled
def _share_wins(tables: Tables, shares: NDArray[np.float64]) -> None:
    for index in range(len(tables)):
        for seat in range(shares.shape[1]):
            shares[index, seat] = engine.win_share(tables[index], seat)


@compiled
def _play_on(
    tables: Tables,
    which: Indices,
    answers: Probabilities,
    games: tuple[bool, bool, NDArray[np.int8], Decks, bool, Memories, tuple[Memories, ...]],
    seats: tuple[NDArray[np.int32], NDArray[np.int32], Lots, NDArray[np.bool_], Charts],
    ledger: tuple[NDArray[Any], ...],
    seen: Observations,
    last_seen: Observations,
) -> None:
    """Play each table's answer, then every turn that a chart can settle."""
    # `kept` has the memories of each kind, for every seat that needs them.
    restarts, to_the_end, counters, decks, per_counter, learners_memories, kept = games
    remembers = kept[0].size + kept[1].size > 0
    seated, drawn, lots, has_chart, charts = seats
    waiting_for, rewards, ended, win_shares, opponents = ledger
    for row in range(len(which)):
        index = unsigned(which[row])
        answer = answers[row]
        table = tables[index]
        waiting_for[index] = NOBODY
        if answer >= 0:
            engine.take_turn(table, chooses_swap(table, answer))
        again = answer == PLAY_AGAIN
        while True:
            if again:
                engine.start_next_game(table, counters, decks)
                draw_seats(table, lots, seated[index], drawn[index])
                if remembers:
                    for memories in kept:
                        forget(memories[index])
            while table.turn != NOBODY:
                number = unsigned(seated[index, unsigned(table.turn)])
                if not has_chart[number]:
                    break
                engine.take_turn(table, chooses_swap(table, chart_answer(table, charts, number)))
            if table.turn != NOBODY:
                waiting_for[index] = number
                observe(table, table.turn, seen[index])
                if learners_memories.size:
                    recall(learners_memories[index], LEARNER, seen[index])
                break
            if remembers:
                for memories in kept:
                    if memories.size:
                        remember(table, memories[index])
            engine.finish_round(table, decks)
            rewards[index] += showdown_reward(table, LEARNER, per_counter)
            again = engine.is_over(table) if to_the_end else engine.is_decided(table, LEARNER)
            if again:
                ended[index] = True
                win_shares[index] = engine.win_share(table, LEARNER)
                for seat in range(engine.seat_count(table)):
                    opponents[index, seat] = drawn[index, seat]
                if len(last_seen):
                    observe(table, LEARNER, last_seen[index])
                    if learners_memories.size:
                        recall(learners_memories[index], LEARNER, last_seen[index])
                if not restarts:
                    break
