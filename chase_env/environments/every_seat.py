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
from chase_env.environments.batch import BUSY_TABLES, MAX_TABLES, TABLES_AT_ONCE, Indices
from chase_env.environments.guards import RESET_NEEDED, OneCallAtATime, locked
from chase_env.environments.step_count import step_count_for
from chase_env.game import chance, engine
from chase_env.game.engine import NO_CARD, NOBODY, Decks, Tables
from chase_env.game.memory import Memories, Memory, check_memory, forget, new_memories, recall, remember
from chase_env.game.observation import Observations, observation_size, observation_space, observe
from chase_env.game.rewards import Reward, counts_counters, showdown_reward
from chase_env.game.rules import Rules, resolve_rules, whole_number
from chase_env.game.staging import read_stage


class EverySeatEnv(OneCallAtATime):
    """Many tables at which you play every seat, for fast self-play.

    Each step is one turn at each table, by whichever seat is to act there. A finished table starts its next game in
    the same step.

    Args:
        num_envs: The number of tables, up to 100,000.
        reward: "win" pays once, when a player's game is decided: +1 to the winner, and -1 / (players - 1) to each of
            the others. "counter" pays -1 for each counter lost.
        memory: With "round" or "game", an observation goes on with what the player learned from the last round's
            showdown, or from all of this game's. See `View.kept` and `View.swapped`.
        rules: A `Rules`. By default five players have three counters each.
        preset: In place of `rules`, the name of a preset, such as "cuckoo". See `Rules.from_preset`.
        **rule_fields: Any field of `Rules`, such as `players=3`. It overrides `rules` or `preset`.

    Raises:
        InputError: If an argument is unknown, or its value is impossible.

    Example:
        >>> from chase_env import EverySeatEnv, decode
        >>> env = EverySeatEnv(100, players=3)
        >>> observations, seats = env.reset(seed=0)
        >>> observations, seats, rewards, ended = env.step(decode(observations).card <= 6)
        >>> seats.shape, rewards.shape
        ((100,), (100, 3))
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        reward: Reward = "win",
        memory: Memory | None = None,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        self.rules = resolve_rules(rules, preset, rule_fields)
        self._step_count = step_count_for(rules)
        self.num_envs = whole_number("the number of tables", num_envs, 1, MAX_TABLES)
        self.single_observation_space = observation_space(self.rules.players, check_memory(memory))
        self._size = observation_size(self.rules.players, memory)
        self._memories = new_memories(self.num_envs, self.rules.players, self.rules.players, memory)
        self.single_action_space = spaces.Discrete(2)
        self.np_random = np.random.default_rng()
        self._per_counter = counts_counters(reward)
        self._tables = engine.new_tables(self.rules, self.num_envs, busy=self.num_envs >= BUSY_TABLES)
        self._counters = read_stage(self.rules).counters
        self._lock = RLock()

    @locked
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Indices]:
        """Start a new game at every table.

        Args:
            seed: Fixes the deals of these games and of those that follow them.
            options: Sets up each table's first game, as in `ChaseTheAceEnv.reset`.

        Returns:
            `observations, seats`. For each table, these are the seat that is to act and what it sees.

        Raises:
            InputError: If the seed or the options are impossible.
        """
        stage = read_stage(self.rules, options)
        if seed is not None:
            self.np_random = np.random.default_rng(chance.check_seed(seed))
        self._decks = stage.decks
        observations, seats = self._blank_turns()
        observations[:] = 0
        self._memories[:] = 0
        _start(self._tables, chance.new_keys(self.np_random, self.num_envs), *stage, observations, seats)
        self._is_ready = True
        return observations, seats

    @locked
    def step(self, actions: Any) -> tuple[Observations, Indices, NDArray[np.float64], NDArray[np.bool_]]:
        """Take one turn at every table.

        Args:
            actions: For each table, 0 to pass or 1 to swap.

        Returns:
            `observations, seats, rewards, ended`. The first two are for the next turn at each table. A turn's reward
            comes when the round ends, often on another seat's step, so `rewards` and `ended` have the shape
            (num_envs, players). `ended` is True once for each seat in each game.

        Raises:
            InputError: For any other actions. The games are left as they were.
            gymnasium.error.ResetNeeded: Before the first reset, and after a step that Ctrl-C interrupted.
        """
        if not self._is_ready:
            raise ResetNeeded(RESET_NEEDED)
        swaps = read_actions(actions, self.num_envs)
        observations, seats = self._blank_turns()
        rewards = np.zeros((self.num_envs, self.rules.players))
        ended = np.zeros(rewards.shape, np.bool_)

        def take_turns(rows: slice) -> None:
            _take_turns(
                self._tables[rows],
                self._memories[rows],
                swaps[rows],
                self._counters,
                self._decks,
                self._per_counter,
                observations[rows],
                seats[rows],
                rewards[rows],
                ended[rows],
            )

        self._is_ready = False
        in_parallel(take_turns, blocks(self.num_envs, TABLES_AT_ONCE))
        self._is_ready = True
        if self._step_count:
            self._step_count.steps += self.num_envs
        return observations, seats, rewards, ended

    def action_masks(self) -> Masks:
        """Say which actions are legal, for libraries that ask.

        Returns:
            Booleans of shape (num_envs, 2), all True, because a pass and a swap are always legal.
        """
        return both_actions(self.num_envs)

    def close(self) -> None:
        """Do nothing: there is nothing to release."""

    def _blank_turns(self) -> tuple[Observations, Indices]:
        return np.empty((self.num_envs, self._size), np.float32), np.empty(self.num_envs, np.int64)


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
    memories: Memories,
    swaps: NDArray[np.bool_],
    counters: NDArray[np.int8],
    decks: Decks,
    per_counter: bool,
    observations: Observations,
    seats: Indices,
    rewards: NDArray[np.float64],
    ended: NDArray[np.bool_],
) -> None:
    remembers = memories.size > 0
    for index in range(len(tables)):
        table = tables[index]
        engine.take_turn(table, swaps[index])
        if table.turn == NOBODY:
            if remembers:
                remember(table, memories[index])
            engine.finish_round(table, decks)
            for seat in range(engine.seat_count(table)):
                rewards[index, seat] = showdown_reward(table, seat, per_counter)
                ended[index, seat] = table.seats[seat].shown != NO_CARD and engine.is_decided(table, seat)
            if engine.is_over(table):
                engine.start_next_game(table, counters, decks)
                if remembers:
                    forget(memories[index])
        seats[index] = table.turn
        observe(table, table.turn, observations[index])
        if remembers:
            recall(memories[index], table.turn, observations[index])
