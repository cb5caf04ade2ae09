"""Where a learner's experience comes from: its own seat against opponents, or every seat at once."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from chase_env import ChaseVectorEnv, EverySeatEnv
from chase_env.game.observation import Observations


class Transitions(NamedTuple):
    """Each row runs from one turn of a player to the same player's next."""

    observations: Observations
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    next_observations: Observations  # Meaningless where the game ended.
    ended: NDArray[np.bool_]


class Experience(Protocol):
    observations: Observations  # One for each table: the turns that await an action.

    def play(self, actions: NDArray[np.int64]) -> Transitions:
        """Take those turns. Returns the transitions that this completes."""


class OneSeat:
    def __init__(self, env: ChaseVectorEnv, seed: int) -> None:
        self.env = env
        self.observations, _ = env.reset(seed=seed)

    def play(self, actions: NDArray[np.int64]) -> Transitions:
        before = self.observations
        self.observations, rewards, ended, _, _ = self.env.step(actions)
        return Transitions(
            observations=before, actions=actions, rewards=rewards, next_observations=self.observations, ended=ended
        )


class Turns(NamedTuple):
    """One turn at each table, and what it brought every seat there."""

    seats: NDArray[np.int64]  # [table]
    rewards: NDArray[np.float64]  # [table, seat]
    ended: NDArray[np.bool_]  # [table, seat]


class EverySeat:
    """Self-play: links each seat's turn to its next."""

    def __init__(self, env: EverySeatEnv, seed: int) -> None:
        self.env = env
        self.observations, self._seats = env.reset(seed=seed)
        self._everywhere = np.arange(env.num_envs)
        # Each seat's latest turn, until its next one tells how it turned out.
        self._open = np.zeros((env.num_envs, env.rules.players), np.bool_)
        self._seen = np.zeros((*self._open.shape, self.observations.shape[1]), np.float32)
        self._actions = np.zeros(self._open.shape, np.int64)
        self._rewards = np.zeros(self._open.shape)

    def take_turns(self, actions: NDArray[Any]) -> Turns:
        acted = self._seats
        self.observations, self._seats, rewards, ended = self.env.step(actions)
        return Turns(acted, rewards, ended)

    def play(self, actions: NDArray[np.int64]) -> Transitions:
        acting = self._everywhere, self._seats
        self._open[acting] = True
        self._rewards[acting] = 0.0
        self._seen[acting] = self.observations
        self._actions[acting] = actions
        turns = self.take_turns(actions)
        self._rewards += turns.rewards
        complete = turns.ended.copy()
        complete[self._everywhere, self._seats] = True
        done = np.nonzero(complete & self._open)
        self._open[done] = False
        tables, _ = done
        return Transitions(
            observations=self._seen[done],
            actions=self._actions[done],
            rewards=self._rewards[done],
            next_observations=self.observations[tables],
            ended=turns.ended[done],
        )
