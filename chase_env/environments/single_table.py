"""One table, played from Python a turn at a time. Each turn is a single call of compiled code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled, direct, inlined
from chase_env.game import engine
from chase_env.game.engine import NOBODY, Decks, Table, Tables
from chase_env.game.memory import Memories, Memory, as_entries, new_memories, recall, remember
from chase_env.game.observation import Observations, observation_size, observe
from chase_env.game.rewards import showdown_reward
from chase_env.game.rules import Rules
from chase_env.game.staging import read_stage

# What followed a turn: another turn, a showdown, or a showdown that ended someone's game.
NEXT_TURN, SHOWDOWN, KNOCKOUT = range(3)

_machine_code: dict[np.dtype[np.void], tuple[Callable[..., Any], ...]] = {}  # By the size of the table's record.


class SingleTable:
    """One table's arrays.

    `start`, `observe` and `play` are the functions below; a showdown fills `shown`, `lost` and `payouts`.
    """

    def __init__(self, rules: Rules, memory: Memory | None = None) -> None:
        self.tables = engine.new_tables(rules, 1)
        self.memories = new_memories(1, rules.players, rules.players, memory)
        self.size = observation_size(rules.players, memory)
        self.usual_stage = read_stage(rules)
        self.shown = np.zeros((2, rules.players), np.int64)  # The cards, and the counters that are left.
        self.lost = np.zeros(rules.players, np.bool_)
        self.payouts = np.zeros(rules.players)
        self._link()

    def _link(self) -> None:
        tables = self.tables
        stage = self.usual_stage
        seen = np.empty(self.size, np.float32)
        if tables.dtype not in _machine_code:
            _machine_code[tables.dtype] = (
                direct(_start, tables, np.uint64(0), *stage, seen),
                direct(_observe, tables, 0, seen),
                direct(_play, tables, True, stage.decks, True, self.shown, self.lost, self.payouts, seen),
            )
        self.start, self.observe, self.play = _machine_code[tables.dtype]

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the machine code, which cannot be pickled."""
        return {name: value for name, value in vars(self).items() if not callable(value)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._link()


class RememberingTable(SingleTable):
    """A `SingleTable` with memory. It is a class apart because one more argument would slow every plain turn."""

    def _link(self) -> None:
        super()._link()
        self._start = self.start
        self._observe = self.observe
        self.start = self._start_afresh
        self.observe = self._observe_all
        self.play = partial(_play_and_remember, self.memories)

    def _start_afresh(self, *arguments: Any) -> int:
        self.memories[:] = 0
        arguments[-1][:] = 0
        return self._start(*arguments)

    def _observe_all(self, tables: Tables, seat: int, seen: Observations) -> None:
        self._observe(tables, seat, seen)
        seen[-self.memories.shape[2] :] = as_entries(self.memories[0, seat])


@partial(compiled, holds_gil=True)
def _start(
    tables: Tables, key: np.uint64, dealer: int, counters: NDArray[np.int8], decks: Decks, seen: Observations
) -> int:
    table = tables[0]
    engine.start_game(table, key, dealer, counters, decks)
    observe(table, table.turn, seen)
    return table.turn


@compiled
def _observe(tables: Tables, seat: int, seen: Observations) -> None:
    observe(tables[0], seat, seen)


@partial(compiled, holds_gil=True)  # So that two threads cannot be inside one turn.
def _play(
    tables: Tables,
    swap: bool,
    decks: Decks,
    per_counter: bool,
    shown: NDArray[np.int64],
    lost: NDArray[np.bool_],
    payouts: NDArray[np.float64],
    seen: Observations,
) -> tuple[int, int]:
    """Play a turn and all that follows from it.

    Return the next seat, whose observation is in `seen`, and what happened.
    """
    _take_turn(tables[0], swap)
    return _go_on(tables[0], decks, per_counter, shown, lost, payouts, seen)


@partial(compiled, holds_gil=True)
def _play_and_remember(
    memories: Memories,
    tables: Tables,
    swap: bool,
    decks: Decks,
    per_counter: bool,
    shown: NDArray[np.int64],
    lost: NDArray[np.bool_],
    payouts: NDArray[np.float64],
    seen: Observations,
) -> tuple[int, int]:
    _take_turn(tables[0], swap)
    if tables[0].turn == NOBODY:
        remember(tables[0], memories[0])
    seat, event = _go_on(tables[0], decks, per_counter, shown, lost, payouts, seen)
    if seat != NOBODY:
        recall(memories[0], seat, seen)
    return seat, event


@inlined
def _take_turn(table: Table, swap: bool) -> None:
    if table.turn == NOBODY:
        raise ResetNeeded("the game ended in a step that was interrupted; call reset()")
    engine.take_turn(table, swap)


@inlined
def _go_on(
    table: Table,
    decks: Decks,
    per_counter: bool,
    shown: NDArray[np.int64],
    lost: NDArray[np.bool_],
    payouts: NDArray[np.float64],
    seen: Observations,
) -> tuple[int, int]:
    event = NEXT_TURN
    if table.turn == NOBODY:
        survivors = table.survivors
        engine.finish_round(table, decks)
        event = KNOCKOUT if table.survivors < survivors else SHOWDOWN
        for seat in range(table.players):
            player = table.seats[seat]
            shown[0, seat] = player.shown
            shown[1, seat] = player.counters
            lost[seat] = player.lost
            payouts[seat] = showdown_reward(table, seat, per_counter)
    if table.turn != NOBODY:
        observe(table, table.turn, seen)
    return table.turn, event
