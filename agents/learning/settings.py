"""What a user asks of `train`: any learner's settings in one flat list, with the rest left to the learner."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import Field, asdict, dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np

from agents.learning.config import Config
from agents.learning.learner import LEARNERS, learner_named
from agents.loading.specs import is_self
from agents.naming import either, option
from agents.policies.lineup import DEFAULT_OPPONENT, check_seats, split_vs
from agents.runs.record import SELF, Record
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.game.rewards import Reward
from chase_env.game.rules import one_of, whole_number

DEFAULT_ALGO = "ppo"
MAX_SEED = 2**32 - 1
OF_THE_RUN = ("algo", "vs", "seed")  # The rest belong to the learner's config.

Class = TypeVar("Class", bound=type)


def learners_fields() -> Iterator[tuple[str, Field[Any]]]:
    """Yield every field of every learner's config, with the learner's name."""
    for algo in LEARNERS:
        for field in fields(learner_named(algo).config_type):
            yield algo, field


def applies_to(name: str, algo: str) -> bool:
    return name in OF_THE_RUN or any((algo, name) == (owner, field.name) for owner, field in learners_fields())


def _with_newer_fields(cls: Class) -> Class:
    """Add whatever a learner's config has and the class does not list."""
    for _, field in learners_fields():
        if field.name not in cls.__annotations__:
            cls.__annotations__[field.name] = Any
            setattr(cls, field.name, None)
    return cls


@dataclass(frozen=True, kw_only=True)
@_with_newer_fields
class Settings:
    """What `train` is to train, and how.

    A setting that is left as None takes a value tuned for this game and for its `steps`, and the run's `run.json`
    records it. `chase train --help` shows the defaults and the ranges.

    Args:
        algo: The learner: "ppo" (the default), "dqn", or "tabular" for Q-learning.
        vs: The opponents, as in `evaluate`, or "self" for self-play. By default "threshold:6".
        seed: Fixes the run. By default 0.
        reward: "counter" (the default) pays -1 for each counter lost. "win" pays for the whole game.
        steps: How many decisions to learn from.
        tables: How many games are played side by side.
        learning_rate: The rate at the start, which falls to zero. For "tabular", the smallest step towards a target.
        gamma: The discount on later turns' rewards.
        memory: PPO and DQN: "round" or "game", as in the environments. By default it remembers nothing.
        hidden: PPO and DQN: the widths of the network's hidden layers.
        batch_size: PPO and DQN: the samples in one gradient step.
        n_steps: PPO and DQN: the steps at each table between updates.
        value_hidden: PPO: the widths of the value network's hidden layers.
        epochs: PPO: the passes over each rollout.
        gae_lambda: PPO: from 0, which trusts the value network, to 1, which trusts the returns.
        entropy: PPO: the entropy bonus at the start.
        final_entropy: PPO: the entropy bonus at the end.
        sharpen: PPO: multiplies the final policy's logits, so that it plays almost greedily. 1 turns that off.
        clip_range: PPO: how far one update may change the probability of an action, as a share of it.
        weight_decay: PPO: pulls each weight towards zero, as AdamW does.
        exploration: DQN and "tabular": the share of random actions at the start, which falls to zero.
        buffer_size: DQN: the transitions that are kept for replay.

    Example:
        >>> import agents
        >>> from chase_env import Rules
        >>> agents.Settings(algo="dqn", steps=200_000).completed(Rules()).hidden
        (64, 64)
    """

    # The learners' configs declare most of these. They are listed here for editors and type checkers.
    reward: Reward | None = None
    steps: int | None = None
    tables: int | None = None
    learning_rate: float | None = None
    gamma: float | None = None
    memory: Memory | None = None
    hidden: tuple[int, ...] | None = None
    value_hidden: tuple[int, ...] | None = None
    batch_size: int | None = None
    n_steps: int | None = None
    epochs: int | None = None
    gae_lambda: float | None = None
    entropy: float | None = None
    final_entropy: float | None = None
    sharpen: float | None = None
    clip_range: float | None = None
    weight_decay: float | None = None
    exploration: float | None = None
    buffer_size: int | None = None
    algo: str | None = None
    vs: Any = None
    seed: int | None = None

    def __post_init__(self) -> None:
        for name in ("hidden", "value_hidden"):  # Held as tuples, whether they came as a list or as one number.
            widths = getattr(self, name)
            if widths is None:
                continue
            if isinstance(widths, np.ndarray):
                widths = widths.tolist()
            if not isinstance(widths, list | tuple):
                widths = [widths]
            object.__setattr__(self, name, tuple(widths))

    def given(self) -> dict[str, Any]:
        """List the settings that are not left to their defaults.

        Returns:
            A dict from each one's name to its value.
        """
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def self_play(self) -> bool:
        """Whether the learner plays every seat."""
        return is_self(self.vs)

    def scored_against(self) -> Any:
        """Say whom a run with these settings is scored against.

        Returns:
            The opponents, in the form that `evaluate` takes as `vs`. Self-play has the default ones.
        """
        return DEFAULT_OPPONENT if self.vs is None or self.self_play else self.vs

    def completed(self, rules: Rules) -> "Settings":
        """Check these settings, and fill in the defaults.

        Args:
            rules: The table, on which some defaults depend.

        Returns:
            New `Settings`, in which only those that do not apply are None.

        Raises:
            InputError: If a setting is out of range, or does not apply to the learner.
        """
        seating, members = split_vs(self.scored_against())
        if any(map(is_self, members)):
            raise InputError(f"self plays every seat, so give it alone, as {either('vs=', '--vs ')}self")
        check_seats(seating, members, rules.players)
        seed = whole_number(option("seed"), 0 if self.seed is None else self.seed, 0, MAX_SEED)
        vs = SELF if self.self_play else self.scored_against()
        return replace(self, algo=self.algo or DEFAULT_ALGO, seed=seed, vs=vs, **asdict(self.config(rules)))

    def config(self, rules: Rules) -> Config:
        """Check the learner's own settings, and fill in their defaults.

        Args:
            rules: The table, on which some defaults depend.

        Returns:
            A dataclass with the values that `run.json` records under "config".

        Raises:
            InputError: If a setting is out of range, or does not apply to the learner.
        """
        algo = DEFAULT_ALGO if self.algo is None else self.algo
        one_of(option("algo"), algo, tuple(LEARNERS))
        chosen = {name: value for name, value in self.given().items() if name not in OF_THE_RUN}
        for name in chosen:
            if not applies_to(name, algo):
                raise InputError(f"{option(name)} does not apply to {algo}; leave it out")
        tuned = learner_named(algo).config_type.tuned(rules, chosen.get("reward", "counter"), self.self_play)
        if self.memory is not None:
            tuned = replace(tuned, memory=self.memory).remembering(rules, self.self_play)
        steps = replace(tuned, steps=chosen.get("steps", tuned.steps)).steps  # A config checks its own values.
        if steps < tuned.steps:
            tuned = tuned.shortened(steps / tuned.steps, self.self_play)
        config = replace(tuned, **chosen)
        config.check_size(rules, self.self_play)
        return config


def changed_defaults(settings: Settings, rules: Rules) -> dict[str, Any]:
    """Return the settings that were not given, and whose defaults differ because of those that were."""
    usual = asdict(Settings(algo=settings.algo).config(rules))
    actual = asdict(settings.config(rules))
    return {name: value for name, value in actual.items() if value != usual[name] and name not in settings.given()}


def settings_of(record: Record) -> Settings:
    """Return what a run of ours was started with.

    A setting that its learner has gained since takes its plain default, which is how the learner was before.
    """
    if not isinstance(record.config, dict):
        raise InputError("config must be an object")
    for name in record.config:
        if name in OF_THE_RUN or not applies_to(name, record.learner):
            raise InputError(f"this release's {record.learner} has no setting {name!r}")
    vs = SELF if record.opponents.seating == SELF else record.opponents.scored_against()
    one_of("learner", record.learner, tuple(LEARNERS))
    config: dict[str, Any] = {field.name: field.default for field in fields(learner_named(record.learner).config_type)}
    config |= record.config
    return Settings(algo=record.learner, seed=record.seed, vs=vs, **config).completed(record.rules)


def same_settings(first: Record, second: Record) -> bool:
    """Compare two runs' learners, rules and settings. One that our learner has gained since counts at its default."""
    if any(getattr(first, name) != getattr(second, name) for name in ("rules", "learner", "built_in")):
        return False
    if first.config == second.config:
        return True
    with suppress(InputError):
        return first.built_in and settings_of(first).config(first.rules) == settings_of(second).config(first.rules)
    return False
