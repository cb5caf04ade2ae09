"""Q-learning, in thousands of games at once.

The Q-table holds, for each cell and action, the mean of what followed: the reward, plus `gamma`
times the better value at the player's next turn. `cell_of` decides what the learner can tell apart.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from agents.learning.config import About, Config, Exploration, Steps, TableCount
from agents.learning.learner import Learner, Task
from agents.naming import option
from agents.policies.q_table import CELLS, QTablePolicy, cell_of
from agents.storage import Arrays, shaped
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rewards import Reward


@dataclass(frozen=True, kw_only=True)
class TabularConfig(Config):
    steps: Steps = 12_000_000
    tables: TableCount = 4096
    learning_rate: Annotated[float, About("The smallest step towards a target.", 0, 1)] = 0.0
    exploration: Exploration = 1.0

    @classmethod
    def tuned(cls, rules: Rules, reward: Reward, self_play: bool) -> Self:
        config = super().tuned(rules, reward, self_play)
        if self_play or reward == "win":  # The targets change as it learns, so old ones must fade.
            config = replace(config, learning_rate=2e-4)
        return replace(config, exploration=0.3) if self_play else config

    def remembering(self, rules: Rules, self_play: bool) -> Self:
        raise InputError(f"a table has no cells for {option('memory')}; leave it out, or train ppo or dqn")


class TabularLearner(Learner[TabularConfig]):
    config_type = TabularConfig

    def __init__(self, task: Task[TabularConfig]) -> None:
        super().__init__(task)
        self.players = task.rules.players
        self.values = np.zeros((CELLS, 2))
        self.visits = np.zeros((CELLS, 2))
        self.random = np.random.default_rng([task.seed, 1])  # A stream of its own, apart from the deals'.
        self.experience = task.experience()

    def learn(self, done: float) -> int:
        # Play the better action, but now and then a random one.
        observations = self.experience.observations
        cells = cell_of(observations)
        explore = self.random.random(len(cells)) < self.config.exploration * (1 - done)
        actions = np.where(explore, self.random.integers(2, size=len(cells)), self.values[cells].argmax(axis=1))
        seen = self.experience.play(actions)

        # What each action turned out to be worth.
        targets = seen.rewards
        if self.config.gamma:
            outlook = self.values[cell_of(seen.next_observations)].max(axis=1)
            targets = targets + self.config.gamma * outlook * ~seen.ended

        # A step of 1 / visits keeps a running mean. A floor under it forgets stale targets, and a
        # ceiling keeps the many tables that hit one cell from overshooting together.
        tried = (cells if seen.observations is observations else cell_of(seen.observations), seen.actions)
        earlier = self.visits[tried]
        np.add.at(self.visits, tried, 1.0)
        step = np.clip(self.config.learning_rate, 1 / self.visits[tried], 1 / (self.visits[tried] - earlier))
        np.add.at(self.values, tried, step * (targets - self.values[tried]))
        return len(actions)

    def policy(self) -> QTablePolicy:
        return QTablePolicy(self.values, self.players)

    def state(self) -> Arrays:
        return {"values": self.values, "visits": self.visits}

    def restore(self, state: Arrays) -> None:
        self.values[:] = shaped(state, "values", self.values.shape)
        self.visits[:] = shaped(state, "visits", self.visits.shape)
