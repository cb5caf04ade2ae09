"""Stable-Baselines3's PPO.

The entropy bonus keeps the policy trying both actions where the choice is close, which is where it
has most to learn. Against fixed opponents that hesitation only costs wins, so the policy that is
scored and saved has its logits multiplied by a factor that rises from 1 to `sharpen` over the run.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from agents.learning.config import About, Steps, rounded
from agents.learning.learner import Task
from agents.learning.sb3 import BatchSize, LearningRate, SB3Config, SB3Learner, StepsBetween
from agents.naming import option
from agents.policies.network import NetworkPolicy
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rewards import Reward

if TYPE_CHECKING:
    from stable_baselines3 import PPO

MOST_SHORTENING = 100  # A run that is shorter still only gets fewer tables and smaller batches.


@dataclass(frozen=True, kw_only=True)
class PPOConfig(SB3Config):
    steps: Steps = 1_800_000
    learning_rate: LearningRate = 1.2e-2
    batch_size: BatchSize = 4096
    n_steps: StepsBetween = 16
    value_hidden: Annotated[tuple[int, ...], About("The widths of the value network's hidden layers.", 1, 1024)] = (32,)
    epochs: Annotated[int, About("Passes over each rollout.", 1, 100)] = 2
    gae_lambda: Annotated[float, About("From 0 (trust the value network) to 1 (trust the returns).", 0, 1)] = 0.3
    entropy: Annotated[float, About("The entropy bonus at the start.", 0, 1)] = 0.04
    final_entropy: Annotated[float, About("The entropy bonus at the end.", 0, 1)] = 0.03
    sharpen: Annotated[float, About("Multiplies the final policy's logits; 1 leaves it as it trained.", 1, 1000)] = 30.0
    clip_range: Annotated[float, About("How far one update may change an action's probability, as a share.", 0, 1)] = (
        0.2
    )
    weight_decay: Annotated[float, About("Pulls each weight towards zero, as AdamW does.", 0, 10)] = 0.0

    @classmethod
    def tuned(cls, rules: Rules, reward: Reward, self_play: bool) -> Self:
        config = super().tuned(rules, reward, self_play)
        if self_play:
            # An equilibrium mixes, so the policy stays soft. A rollout holds 16 rounds of every seat's turns.
            config = replace(config, steps=min(8_000_000, 1_250_000 * rules.players * rules.counters))
            config = replace(config, learning_rate=5e-3, entropy=0.03, final_entropy=0.003, sharpen=1.5)
            config = replace(config, tables=512 if rules.players <= 16 else 128, n_steps=16 * rules.players)
        if reward == "win":
            # One turn moves the chance of winning about a seventh as much as the chance of losing a counter.
            first, last = round(config.entropy / 7, 5), round(config.final_entropy / 7, 5)
            config = replace(config, entropy=first, final_entropy=last, n_steps=max(32, config.n_steps))
            config = replace(config, steps=20_000_000, batch_size=8192, value_hidden=(64, 64), learning_rate=6e-3)
        return config

    def remembering(self, rules: Rules, self_play: bool) -> Self:
        """Train for longer, on fresher samples: what reading the table gains is small beside the luck of the cards."""
        if self_play or self.reward == "win":  # Their runs are long already.
            return self
        config = replace(self, steps=12_000_000, tables=4096, n_steps=4, epochs=1, batch_size=2048)
        return replace(config, learning_rate=6e-3, entropy=0.1, final_entropy=0.1, sharpen=100.0)

    def shortened(self, share: float, self_play: bool) -> Self:
        """Get more from each sample, and guard against the noise that few samples bring.

        More passes over smaller batches keep the number of gradient steps about the same. A lower rate, a tighter clip
        and weight decay stop those steps from fitting the luck of the cards. More entropy keeps both actions tried, and
        more sharpening takes that hesitation out again. The powers were found by trials on several tables.
        """
        shorter = min(1 / share, MOST_SHORTENING)  # How many times shorter the run is.
        config = super().shortened(share, self_play)
        rollout = config.tables * self.n_steps
        # A rollout is cut into as many equal batches as before. A last batch of a few samples would be all noise.
        batches = math.ceil(self.tables * self.n_steps / self.batch_size)
        batch_size = math.ceil(rollout / batches)
        epochs = round(self.epochs * shorter**0.28)
        learning_rate = self.learning_rate / shorter ** (1 / 3)
        gradient_steps = self.steps * share * epochs / batch_size
        decay_in_all = 0.1 * math.log(shorter)  # Over the whole run, in which the rate falls to zero.
        final_entropy = self.final_entropy
        if not self_play:  # Self-play must end by mixing as an equilibrium does, which more entropy would blur.
            final_entropy *= shorter ** (1 / 6)
        return replace(
            config,
            batch_size=max(batch_size, 2),
            epochs=epochs,
            learning_rate=rounded(learning_rate),
            clip_range=rounded(self.clip_range / shorter ** (1 / 6)),
            weight_decay=rounded(min(2 * decay_in_all / (learning_rate * gradient_steps), 1)),
            entropy=rounded(self.entropy * shorter ** (1 / 4)),
            final_entropy=rounded(final_entropy),
            sharpen=rounded(self.sharpen * shorter ** (1 / 3)),
        )

    @property
    def hidden_units(self) -> int:
        return sum(self.hidden) + sum(self.value_hidden)

    def check_size(self, rules: Rules, self_play: bool) -> None:
        super().check_size(rules, self_play)
        if self.tables * self.n_steps < 2:
            raise InputError(f"{option('tables')} x {option('n_steps')} must be at least 2, got 1")
        if self_play and self.n_steps < 3 * rules.players:
            raise InputError(f"self-play needs {option('n_steps')} of at least {3 * rules.players}: three rounds")


class PPOLearner(SB3Learner[PPOConfig]):
    config_type = PPOConfig
    for_one_table: ClassVar = {"learning_rate": 5e-5}  # It is low because sharpened logits magnify each update.
    model: "PPO"

    def __init__(self, task: Task[PPOConfig]) -> None:
        from stable_baselines3 import PPO

        from agents.learning.self_play import SeatRolloutBuffer

        super().__init__(task)
        config = self.config
        arguments = self.shared_arguments(task, for_replay=False)
        arguments["policy_kwargs"]["net_arch"] = {"pi": list(config.hidden), "vf": list(config.value_hidden)}
        if config.weight_decay:
            decay = {"weight_decay": config.weight_decay, "decoupled_weight_decay": True}
            arguments["policy_kwargs"]["optimizer_kwargs"] |= decay
        if task.opponents is None:
            arguments["rollout_buffer_class"] = SeatRolloutBuffer
            arguments["rollout_buffer_kwargs"] = {"source": arguments["env"]}
        self.model = PPO(
            n_steps=config.n_steps,
            batch_size=min(config.batch_size, config.tables * config.n_steps),
            n_epochs=config.epochs,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            normalize_advantage=False,  # So that the entropy bonus is in the reward's own units.
            **arguments,
        )

    def learn(self, done: float) -> int:
        self.model.ent_coef = self.config.entropy * (1 - done) + self.config.final_entropy * done
        return super().learn(done)

    def policy(self) -> NetworkPolicy:
        from agents.policies.torch_module import network_of

        network = self.model.policy
        with self._sharpened():
            return network_of([*network.mlp_extractor.policy_net, network.action_net], greedy=False)

    def extra_files(self) -> dict[str, bytes]:
        with self._sharpened():
            return super().extra_files()

    @contextmanager
    def _sharpened(self) -> Iterator[None]:
        last_layer = self.model.policy.action_net
        learned = deepcopy(last_layer.state_dict())
        for weights in last_layer.parameters():
            weights.data.mul_(self.config.sharpen**self.done)
        try:
            yield
        finally:
            last_layer.load_state_dict(learned)
