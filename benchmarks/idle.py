"""Environments that do nothing: what each interface costs by itself."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from agents.learning.vec_env import BatchedVecEnv
from chase_env import ChaseVectorEnv
from chase_env.game.observation import observation_space


class IdleAEC(AECEnv):
    """Five agents take 50 turns, with the bookkeeping that PettingZoo asks for and no game."""

    def __init__(self) -> None:
        self.possible_agents = [f"player_{seat}" for seat in range(5)]
        self._seen = np.zeros(observation_space(5).shape, np.float32)
        self._actions = spaces.Discrete(2)

    def action_space(self, agent: str) -> spaces.Discrete:
        return self._actions

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection, self._turns = self.agents[0], 0

    def observe(self, agent: str) -> np.ndarray:
        return self._seen

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._turns += 1
        self.agent_selection = self.agents[self._turns % 5]
        if self._turns == 50:
            self.terminations = dict.fromkeys(self.agents, True)


class IdleVecEnv(BatchedVecEnv):
    """Returns one batch of real observations for ever, so that the networks do the same sums."""

    def __init__(self, tables: int) -> None:
        super().__init__(ChaseVectorEnv(tables), tables)
        rewards = -(np.random.default_rng(0).random(tables) < 0.2).astype(np.float32)
        self._step = self.env.reset(seed=0)[0], rewards, np.zeros(tables, bool), [{}] * tables

    def reset(self) -> np.ndarray:
        return self._step[0]

    def step_wait(self) -> Any:
        return self._step
