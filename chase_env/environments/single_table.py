"""One table, played from Python a turn at a time. Each turn is a single call of compiled code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled, direct
from chase_env.game import engine
from chase_env.game.engine import NOBODY, Decks, Tables
from chase_env.game.memory import Memories, Memory, recall, remember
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
        self.spare = self.tables.copy()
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


@partial(compiled, holds_gil=True)
def _start(
    tables: Tables, key: np.uint64, dealer: int, counters: NDArray[np.int8], decks: Decks, seen: Observations
) -> int:
    table = tables[0]
    engine.start_game(table, key, dealer, counters, decks)
    observe(table, table.turn, seen)
    return table.turn


@compiled
def follow_turn(tables: Tables, spare: Tables, swap: bool, memories: Memories) -> None:
    """If the turn that is about to be taken ends the round, take it at a spare table, and remember that round."""
    if tables[0].turn == tables[0].dealer:
        spare[0] = tables[0]
        engine.take_turn(spare[0], swap)
        remember(spare[0], memories[0])


@compiled
def add_memory(memories: Memories, seat: int, seen: Observations) -> None:
    recall(memories[0], seat, seen)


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
    table = tables[0]
    if table.turn == NOBODY:
        raise ResetNeeded("the game ended in a step that was interrupted; call reset()")
    engine.take_turn(table, swap)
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
