"""What PPO and DQN have in common: an environment, a schedule, and state that needs no pickle."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from agents.learning.learner import Task
from agents.learning.self_play import SelfPlayVecEnv
from agents.learning.vec_env import QuietVecEnv
from agents.policies.network import NetworkPolicy
from agents.policies.torch_state import borrowed_torch
from agents.storage import Arrays, shaped

ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")

# Left out of the zip, so that it loads with Stable-Baselines3 alone.
NOT_SAVED = [
    *("rollout_buffer_class", "rollout_buffer_kwargs", "replay_buffer_class", "replay_buffer_kwargs"),
    *("lr_schedule", "exploration_schedule", "_last_obs", "_last_original_obs", "_last_episode_starts"),
]


class SB3Learner:
    model: BaseAlgorithm

    def __init__(self, task: Task) -> None:
        self.settings = task.settings
        self.done = 0.0

    @classmethod
    @contextmanager
    def open(cls, task: Task) -> Iterator[Self]:
        with borrowed_torch():
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "You have specified a mini-batch size")  # A short last one is fine.
                learner = cls(task)
            learner.model.set_logger(Logger(None, []))
            yield learner

    def shared_arguments(self, task: Task, for_replay: bool) -> dict[str, Any]:
        settings = self.settings
        env: VecEnv = (
            SelfPlayVecEnv(task.every_seat(), for_replay) if task.opponents is None else QuietVecEnv(task.vector_env())
        )
        network = {"net_arch": list(settings.hidden), "activation_fn": torch.nn.ReLU}
        network["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}
        return {
            "policy": "MlpPolicy",
            "env": env,
            "policy_kwargs": network,
            "learning_rate": settings.learning_rate,
            "gamma": settings.gamma,
            "seed": task.seed,
            "device": "cpu",
        }

    def learn(self, done: float) -> int:
        """One rollout and its updates. Schedules follow the whole run, which SB3 sees only in pieces."""
        self.done = done
        self.model.lr_schedule = lambda _: self.settings.learning_rate * (1 - done)
        steps = self.settings.tables * self.settings.n_steps
        self.model.learn(steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        return steps

    def state(self) -> Arrays:
        policy = self.model.policy
        state = {"timesteps": np.array(self.model.num_timesteps), "done": np.array(self.done)}
        for name, weights in policy.named_parameters():
            state[name] = weights.detach().numpy()
            state |= {f"{name}.{key}": value.numpy() for key, value in policy.optimizer.state.get(weights, {}).items()}
        return state

    def restore(self, state: Arrays) -> None:
        def tensor(name: str, shape: Iterable[int]) -> torch.Tensor:
            return torch.tensor(shaped(state, name, tuple(shape)), dtype=torch.float32)

        policy = self.model.policy
        self.model.num_timesteps = int(shaped(state, "timesteps", ()))
        self.done = float(shaped(state, "done", ()))
        for name, weights in policy.named_parameters():
            weights.data.copy_(tensor(name, weights.shape))
            if f"{name}.step" in state:
                moments = {key: tensor(f"{name}.{key}", () if key == "step" else weights.shape) for key in ADAM_STATE}
                policy.optimizer.state[weights] = moments

    def sb3_zip(self) -> bytes:
        buffer = io.BytesIO()
        self.model.save(buffer, exclude=NOT_SAVED)
        return buffer.getvalue()


def as_policy(modules: Iterable[torch.nn.Module], greedy: bool) -> NetworkPolicy:
    linear = (module for module in modules if isinstance(module, torch.nn.Linear))
    return NetworkPolicy([(layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in linear], greedy)
