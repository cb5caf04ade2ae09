"""Stable-Baselines3's DQN, with exploration that falls over the run."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from agents.learning.config import About, Exploration, Steps
from agents.learning.learner import Task
from agents.learning.sb3 import BatchSize, LearningRate, SB3Config, SB3Learner, StepsBetween
from agents.naming import option
from agents.policies.network import NetworkPolicy
from agents.storage import Arrays
from chase_env import Rules
from chase_env.game.rewards import Reward

if TYPE_CHECKING:
    from stable_baselines3 import DQN

REPLAYS = 2  # How often each transition is sampled, on average.
TARGET_INTERVAL = 50_000  # Steps between copies to the target network.


@dataclass(frozen=True, kw_only=True)
class DQNConfig(SB3Config):
    steps: Steps = 3_000_000
    learning_rate: LearningRate = 2e-3
    batch_size: BatchSize = 1024
    n_steps: StepsBetween = 4
    exploration: Exploration = 1.0
    buffer_size: Annotated[int, About("Transitions kept for replay.", 1, 10**8)] = 500_000

    @classmethod
    def tuned(cls, rules: Rules, reward: Reward, self_play: bool) -> Self:
        config = super().tuned(rules, reward, self_play)
        config = replace(config, buffer_size=min(config.buffer_size, config.most_transitions(rules)))
        return replace(config, exploration=0.3) if self_play else config  # Random actions also spoil the opponents.

    def remembering(self, rules: Rules, self_play: bool) -> Self:
        return replace(self, buffer_size=min(self.buffer_size, self.most_transitions(rules)))

    def shortened(self, share: float, self_play: bool) -> Self:
        """Keep the number of updates, on fewer tables. The batches shrink less, so each sample is replayed more."""
        tables = max(round(self.tables * share), 1)
        return replace(self, tables=tables, batch_size=round(self.batch_size * share ** (1 / 6)))

    def check_size(self, rules: Rules, self_play: bool) -> None:
        self.require_room(option("buffer_size"), self.buffer_size, rules)
        super().check_size(rules, self_play)


class DQNLearner(SB3Learner[DQNConfig]):
    config_type = DQNConfig
    for_one_table: ClassVar = {"learning_rate": 1e-5, "gradient_steps": 1}
    model: "DQN"

    def __init__(self, task: Task[DQNConfig]) -> None:
        from stable_baselines3 import DQN

        from agents.learning.self_play import SeatReplayBuffer

        super().__init__(task)
        config = self.config
        arguments = self.shared_arguments(task, for_replay=True)
        arguments["replay_buffer_kwargs"] = {"handle_timeout_termination": False}  # Nothing truncates a game.
        if task.opponents is None:
            arguments["replay_buffer_class"] = SeatReplayBuffer
            arguments["replay_buffer_kwargs"]["source"] = arguments["env"]
        # In self-play, no transition is complete until a player's second turn.
        self._warm_up = config.tables * 2 * task.rules.players if task.opponents is None else 0
        self.model = DQN(
            buffer_size=config.buffer_size,
            batch_size=config.batch_size,
            train_freq=config.n_steps,
            gradient_steps=max(1, REPLAYS * config.tables * config.n_steps // config.batch_size),
            learning_starts=self._warm_up,
            target_update_interval=max(TARGET_INTERVAL, config.tables),
            **arguments,
        )

    def learn(self, done: float) -> int:
        self.model.exploration_schedule = lambda _: self.config.exploration * (1 - done)
        return super().learn(done)

    def policy(self) -> NetworkPolicy:
        from agents.policies.torch_module import network_of

        return network_of(list(self.model.q_net.q_net), greedy=True)

    def restore(self, state: Arrays) -> None:
        """Load a checkpoint. The replay buffer is not stored, so it fills a little before learning goes on."""
        super().restore(state)
        self.model.learning_starts = self.model.num_timesteps + self._warm_up + self.config.buffer_size // 10
