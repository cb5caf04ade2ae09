"""Q-learning with a table, at thousands of card tables at once.

The table holds, for each cell and action, the mean of what followed: the reward, plus `gamma`
times the better value at the player's next turn. `cell_of` decides what the learner can tell apart.
"""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from agents.learning.experience import Experience, OneSeat
from agents.learning.learner import Task
from agents.policies.q_table import CELLS, QTablePolicy, cell_of
from agents.storage import Arrays, shaped


class TabularLearner:
    def __init__(self, task: Task) -> None:
        self.settings = task.settings
        self.players = task.rules.players
        self.values = np.zeros((CELLS, 2))
        self.visits = np.zeros((CELLS, 2))
        self.random = np.random.default_rng([task.seed, 1])  # Apart from the deals.
        self.experience: Experience = (
            task.every_seat() if task.opponents is None else OneSeat(task.vector_env(), task.seed)
        )

    @classmethod
    def open(cls, task: Task) -> AbstractContextManager["TabularLearner"]:
        return nullcontext(cls(task))

    def learn(self, done: float) -> int:
        # Play the better action, but now and then a random one.
        observations = self.experience.observations
        cells = cell_of(observations)
        explore = self.random.random(len(cells)) < self.settings.exploration * (1 - done)
        actions = np.where(explore, self.random.integers(2, size=len(cells)), self.values[cells].argmax(axis=1))
        seen = self.experience.play(actions)

        # What each action turned out to be worth.
        targets = seen.rewards
        if self.settings.gamma:
            outlook = self.values[cell_of(seen.next_observations)].max(axis=1)
            targets = targets + self.settings.gamma * outlook * ~seen.ended

        # A step of 1 / visits keeps a running mean. A floor under it forgets stale targets, and a
        # ceiling keeps the many tables that hit one cell from overshooting together.
        tried = (cells if seen.observations is observations else cell_of(seen.observations), seen.actions)
        earlier = self.visits[tried]
        np.add.at(self.visits, tried, 1.0)
        step = np.clip(self.settings.learning_rate, 1 / self.visits[tried], 1 / (self.visits[tried] - earlier))
        np.add.at(self.values, tried, step * (targets - self.values[tried]))
        return len(actions)

    def policy(self) -> QTablePolicy:
        return QTablePolicy(self.values, self.players)

    def state(self) -> Arrays:
        return {"values": self.values, "visits": self.visits}

    def restore(self, state: Arrays) -> None:
        self.values[:] = shaped(state, "values", self.values.shape)
        self.visits[:] = shaped(state, "visits", self.visits.shape)

    def sb3_zip(self) -> None:
        """A table is not a Stable-Baselines3 model."""
