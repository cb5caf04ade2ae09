"""Self-play at thousands of tables: each step is the turn of whichever seat is to act."""

from threading import RLock
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled
from chase_env.compiling.threads import blocks, in_parallel
from chase_env.environments.actions import Masks, both_actions, read_actions
from chase_env.environments.batch import BUSY_TABLES, MAX_TABLES, Indices
from chase_env.environments.guards import RESET_NEEDED, OneCallAtATime, locked
from chase_env.game import chance, engine
from chase_env.game.engine import NO_CARD, NOBODY, Decks, Tables
from chase_env.game.observation import Observations, observation_size, observation_space, observe
from chase_env.game.rewards import Reward, counts_counters, showdown_reward
from chase_env.game.rules import Rules, resolve_rules, whole_number
from chase_env.game.staging import read_stage

TABLES_AT_ONCE = 4096  # One thread's piece of a step. A turn is so quick that fewer do not repay waking a thread.


class EverySeatEnv(OneCallAtATime):
    """`num_envs` tables at which the caller plays every seat. A finished table starts its next game in the same step.

    A turn's reward comes at the showdown, on another seat's step, so rewards have a column for each seat.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        reward: Reward = "win",
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        self.rules = resolve_rules(rules, preset, rule_fields)
        self.num_envs = whole_number("the number of tables", num_envs, 1, MAX_TABLES)
        self.single_observation_space = observation_space(self.rules.players)
        self.single_action_space = spaces.Discrete(2)
        self.np_random = np.random.default_rng()
        self._per_counter = counts_counters(reward)
        self._tables = engine.new_tables(self.rules, self.num_envs, busy=self.num_envs >= BUSY_TABLES)
        self._counters = read_stage(self.rules).counters
        self._lock = RLock()

    @locked
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Indices]:
        """Start every table afresh, and return its observation and its seat to act. `options` stage the first games."""
        stage = read_stage(self.rules, options)
        if seed is not None:
            self.np_random = np.random.default_rng(chance.check_seed(seed))
        self._decks = stage.decks
        observations, seats = self._blank_turns()
        _start(self._tables, chance.new_keys(self.np_random, self.num_envs), *stage, observations, seats)
        self._is_ready = True
        return observations, seats

    @locked
    def step(self, actions: Any) -> tuple[Observations, Indices, NDArray[np.float64], NDArray[np.bool_]]:
        """The next turns' observations and seats, then `rewards` and `ended` as [table, seat]."""
        if not self._is_ready:
            raise ResetNeeded(RESET_NEEDED)
        swaps = read_actions(actions, self.num_envs)
        observations, seats = self._blank_turns()
        rewards = np.zeros((self.num_envs, self.rules.players))
        ended = np.zeros(rewards.shape, np.bool_)
        games = (self._counters, self._decks, self._per_counter)
        outputs: Any = observations, seats, rewards, ended
        self._is_ready = False
        in_parallel(
            lambda rows: _take_turns(self._tables[rows], swaps[rows], *games, *[out[rows] for out in outputs]),
            blocks(self.num_envs, TABLES_AT_ONCE),
        )
        self._is_ready = True
        return outputs

    def action_masks(self) -> Masks:
        """[table, action], for clients that demand a mask."""
        return both_actions(self.num_envs)

    def close(self) -> None:
        """There is nothing to release."""

    def _blank_turns(self) -> tuple[Observations, Indices]:
        size = observation_size(self.rules.players)
        return np.empty((self.num_envs, size), np.float32), np.empty(self.num_envs, np.int64)


@compiled
def _start(
    tables: Tables,
    keys: NDArray[np.uint64],
    dealer: int,
    counters: NDArray[np.int8],
    decks: Decks,
    observations: Observations,
    seats: Indices,
) -> None:
    for index in range(len(tables)):
        table = tables[index]
        engine.start_game(table, keys[index], dealer, counters, decks)
        seats[index] = table.turn
        observe(table, table.turn, observations[index])


@compiled
def _take_turns(
    tables: Tables,
    swaps: NDArray[np.bool_],
    counters: NDArray[np.int8],
    decks: Decks,
    per_counter: bool,
    observations: Observations,
    seats: Indices,
    rewards: NDArray[np.float64],
    ended: NDArray[np.bool_],
) -> None:
    for index in range(len(tables)):
        table = tables[index]
        engine.take_turn(table, swaps[index])
        if table.turn == NOBODY:
            engine.finish_round(table, decks)
            for seat in range(engine.seat_count(table)):
                rewards[index, seat] = showdown_reward(table, seat, per_counter)
                ended[index, seat] = table.seats[seat].shown != NO_CARD and engine.is_decided(table, seat)
            if engine.is_over(table):
                engine.start_next_game(table, counters, decks)
        seats[index] = table.turn
        observe(table, table.turn, observations[index])
