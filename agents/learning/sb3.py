"""What PPO and DQN have in common: an environment, a schedule, and state that needs no pickle."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar

import numpy as np

from agents.learning.config import MAX_BYTES, About, Config
from agents.learning.learner import Learner, Task
from agents.naming import option
from agents.runs.folder import MODEL
from agents.storage import Arrays, shaped
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.libraries import SB3_LIBRARIES

if TYPE_CHECKING:
    from stable_baselines3.common.base_class import BaseAlgorithm

BYTES_A_UNIT = 12  # For each sample: its input, its output and its gradient.
ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")

# Left out of the zip, so that it loads with Stable-Baselines3 alone.
NOT_SAVED = [
    *("rollout_buffer_class", "rollout_buffer_kwargs", "replay_buffer_class", "replay_buffer_kwargs"),
    *("lr_schedule", "exploration_schedule", "_last_obs", "_last_original_obs", "_last_episode_starts"),
]


LearningRate = Annotated[float, About("The learning rate; it falls to zero over the run.", 0, 1)]
BatchSize = Annotated[int, About("Samples in one gradient step.", 2, 2**18)]
StepsBetween = Annotated[int, About("Steps at each table between updates.", 1, 100_000)]


@dataclass(frozen=True, kw_only=True)
class SB3Config(Config):
    learning_rate: LearningRate
    hidden: Annotated[tuple[int, ...], About("The widths of the network's hidden layers.", 1, 1024)] = (64, 64)
    batch_size: BatchSize
    n_steps: StepsBetween

    @property
    def hidden_units(self) -> int:
        return sum(self.hidden)

    @property
    def steps_between_updates(self) -> int:
        return self.n_steps

    def check_size(self, rules: Rules, self_play: bool) -> None:
        self.require_room(f"{option('tables')} x {option('n_steps')}", self.tables * self.n_steps, rules)
        super().check_size(rules, self_play)
        if self.hidden_units * max(self.batch_size, self.tables) * BYTES_A_UNIT > MAX_BYTES:
            raise InputError(
                f"a batch through {self.hidden_units:,} hidden units needs over 1 GB; "
                f"lower {option('batch_size')} or {option('tables')}"
            )


OwnConfig = TypeVar("OwnConfig", bound=SB3Config)


class SB3Learner(Learner[OwnConfig]):
    libraries = SB3_LIBRARIES
    model: "BaseAlgorithm"
    for_one_table: ClassVar[Mapping[str, float]]  # Upper limits on the zip's settings.
    done = 0.0

    @classmethod
    @contextmanager
    def open(cls, task: Task[OwnConfig]) -> Iterator[Self]:
        from stable_baselines3.common.logger import Logger

        from agents.policies.global_state import borrowed_torch

        with borrowed_torch():
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "You have specified a mini-batch size")  # A short last one is fine.
                learner = cls(task)
            learner.model.set_logger(Logger(None, []))
            yield learner

    def shared_arguments(self, task: Task[OwnConfig], for_replay: bool) -> dict[str, Any]:
        from torch.nn import ReLU

        from agents.learning.self_play import SelfPlayVecEnv
        from agents.learning.vec_env import QuietVecEnv

        alone = task.opponents is None
        network = {"net_arch": list(self.config.hidden), "activation_fn": ReLU}
        network["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}
        return {
            "policy": "MlpPolicy",
            "env": SelfPlayVecEnv(task.every_seat(), for_replay) if alone else QuietVecEnv(task.vector_env()),
            "policy_kwargs": network,
            "learning_rate": self.config.learning_rate,
            "gamma": self.config.gamma,
            "seed": task.seed,
            "device": "cpu",
        }

    def learn(self, done: float) -> int:
        """Collect one rollout and learn from it. The schedules follow the whole run, which SB3 sees only in pieces."""
        self.done = done
        self.model.lr_schedule = lambda _: self.config.learning_rate * (1 - done)
        steps = self.config.tables * self.config.n_steps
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
        import torch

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

    def extra_files(self) -> dict[str, bytes]:
        """Save the model as a Stable-Baselines3 zip, with settings that make smaller updates.

        Whoever loads the zip is likely to train on at a few tables. With so few samples, updates of our usual size
        would undo what the policy has learned.
        """
        buffer = io.BytesIO()
        ours = {name: getattr(self.model, name) for name in self.for_one_table}
        vars(self.model).update({name: min(ours[name], most) for name, most in self.for_one_table.items()})
        try:
            self.model.save(buffer, exclude=NOT_SAVED)
        finally:
            vars(self.model).update(ours)
        return {MODEL: buffer.getvalue()}
