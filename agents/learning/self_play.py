"""Self-play in Stable-Baselines3.

SB3 takes consecutive steps of one environment to be one player's. Here they are different seats'
turns, and a turn's reward comes when the round ends. So the environment reports no rewards, and a
buffer that knows the seats links each turn to the same player's next.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.buffers import ReplayBuffer, RolloutBuffer
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from agents.learning.experience import EverySeat, Transitions, Turns
from agents.learning.vec_env import BatchedVecEnv
from chase_env.game.observation import Observations


class SelfPlayVecEnv(BatchedVecEnv):
    """Leaves what each step brought in `latest`: Transitions for a replay buffer, or else Turns."""

    def __init__(self, seats: EverySeat, for_replay: bool) -> None:
        super().__init__(seats.env, seats.env.num_envs)
        self._seats = seats
        self._step = seats.play if for_replay else seats.take_turns
        self.latest: Any = None

    def reset(self) -> Observations:
        return self._seats.observations

    def step_wait(self) -> VecEnvStepReturn:
        self.latest = self._step(self.actions)
        nothing = np.zeros(self.num_envs, np.float32)
        return self._seats.observations, nothing, nothing.astype(np.bool_), [{}] * self.num_envs


class SeatRolloutBuffer(RolloutBuffer):
    def __init__(self, *args: Any, source: SelfPlayVecEnv, **kwargs: Any) -> None:
        self.source = source
        super().__init__(*args, **kwargs)

    def reset(self) -> None:
        self.turns: list[Turns] = []
        super().reset()

    def add(self, *args: Any, **kwargs: Any) -> None:
        self.turns.append(self.source.latest)
        super().add(*args, **kwargs)

    def compute_returns_and_advantage(self, last_values: Any, dones: NDArray[Any]) -> None:
        self.advantages[:] = seat_advantages(self.turns, self.values, self.gamma, self.gae_lambda)
        self.returns = self.advantages + self.values


def seat_advantages(turns: list[Turns], values: NDArray[Any], gamma: float, gae_lambda: float) -> NDArray[np.float64]:
    """Compute generalised advantage estimates [step, table], along each seat's own turns."""
    tables, players = turns[0].rewards.shape
    # The last turns' outcomes lie beyond the rollout. All of them get no advantage, since
    # keeping those that happen to be known would keep mostly losses.
    known = len(turns) - (2 * players - 1 if gamma else players - 1)
    rewards, next_values, next_advantages = np.zeros((3, tables, players))
    advantages = np.zeros(values.shape)
    for step in reversed(range(len(turns))):
        for later in (rewards, next_values, next_advantages):
            later[turns[step].ended] = 0
        rewards += turns[step].rewards
        acting = np.arange(tables), turns[step].seats
        if step < known:
            outlook = next_values[acting] + gae_lambda * next_advantages[acting]
            advantages[step] = rewards[acting] + gamma * outlook - values[step]
        rewards[acting] = 0
        next_values[acting] = values[step]
        next_advantages[acting] = advantages[step]
    return advantages


class SeatReplayBuffer(ReplayBuffer):
    """Stores each seat's transitions as they are completed, in the full rows that SB3 expects."""

    def __init__(self, *args: Any, source: SelfPlayVecEnv, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.source = source
        self.waiting: list[Transitions] = []

    def add(self, *args: Any, **kwargs: Any) -> None:
        queue = Transitions(*map(np.concatenate, zip(*self.waiting, self.source.latest, strict=True)))
        while len(queue.actions) >= self.n_envs:
            row = Transitions._make(column[: self.n_envs] for column in queue)
            super().add(row.observations, row.next_observations, row.actions, row.rewards, row.ended, [])
            queue = Transitions._make(column[self.n_envs :] for column in queue)
        self.waiting = [queue]
