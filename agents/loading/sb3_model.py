"""A Stable-Baselines3 model as a policy, live or from its zip. A zip holds pickles: open only those you trust."""

import base64
import io
import json
import pickle
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from agents.loading.sb3_statistics import statistics_for
from agents.loading.specs import NO_STATISTICS
from agents.policies.adapter import Adapter, Features, RecurrentAdapter
from agents.policies.agent import Agent, UnknownRules
from agents.policies.global_state import borrowed_torch
from agents.policies.network import NetworkPolicy
from agents.policies.torch_module import as_input, evaluating, is_altered, plain_network
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.game.observation import LAYOUTS, Layout, is_observation, observation_size
from chase_env.players.policy import States

SIZES = sorted(LAYOUTS)
OWN_CODE = "score a function such as lambda obs: model.predict(obs, deterministic=True), in Python or as file.py"

GIVE_FEATURES = (
    "in Python or in a file.py, write policy = agents.as_policy(model, features=f), "
    "where f makes the model's input from a batch of observations"
)


class ModelAdapter(Adapter):
    """Plays a model's network: PPO and A2C by their probabilities, and DQN by the action of higher value."""

    players: int | None = None

    def __init__(self, name: str, network: Any, features: Features | None) -> None:
        super().__init__(name, network, "values" if isinstance(network, DQNPolicy) else "logits", features)

    def forward(self, inputs: Any) -> Any:
        with evaluating(self.network):
            batch = as_input(inputs, self.network)
            if self.outputs == "values":
                return self.network.q_net(batch)
            return self.network.get_distribution(batch).distribution.logits

    def contents(self) -> list[bytes]:
        return _weights_of(self.network)

    def as_network(self) -> NetworkPolicy | None:
        """Copy the weights of one of SB3's own classes, which are known to be their layers and no more."""
        policy = self.network
        kind = type(self.network)
        if kind is DQNPolicy:
            extractor = policy.q_net.features_extractor
            layers = [policy.q_net.q_net]
        elif kind is ActorCriticPolicy or kind.__module__ == "sb3_contrib.common.maskable.policies":
            extractor = policy.pi_features_extractor
            layers = [policy.mlp_extractor.policy_net, policy.action_net]
        else:
            return None
        if self.features or type(extractor) is not FlattenExtractor or any(map(is_altered, policy.modules())):
            return None
        return plain_network(torch.nn.Sequential(*layers), self.outputs)


class RecurrentModelAdapter(RecurrentAdapter):
    """Plays a RecurrentPPO's network. A state holds the LSTM's hidden vectors, and then its cells'."""

    players: int | None = None

    def __init__(self, name: str, network: Any, features: Features | None) -> None:
        layers, _, width = network.lstm_hidden_state_shape
        super().__init__(name, network, "logits", features, 2 * layers * width)

    def forward(self, inputs: Any, states: States) -> Any:
        layers, _, width = self.network.lstm_hidden_state_shape
        with evaluating(self.network):
            vectors = as_input(states, self.network).reshape(-1, 2, layers, width).permute(1, 2, 0, 3).contiguous()
            no_restarts = vectors.new_zeros(len(states))
            choice, after = self.network.get_distribution(as_input(inputs, self.network), tuple(vectors), no_restarts)
            return choice.distribution.logits, torch.stack(after).permute(2, 0, 1, 3).reshape(states.shape)

    def contents(self) -> list[bytes]:
        return _weights_of(self.network)


def _weights_of(network: Any) -> list[bytes]:
    return [weights.detach().cpu().numpy().tobytes() for weights in network.parameters()]


def _plays(name: str, network: Any, features: Features | None, players: int | None, memory: Memory | None) -> Any:
    is_recurrent = hasattr(network, "lstm_hidden_state_shape")
    adapter = (RecurrentModelAdapter if is_recurrent else ModelAdapter)(name, network, features)
    adapter.players = players
    adapter.memory = memory
    return adapter


def load_model(model: BaseAlgorithm, name: str, features: Features | None, statistics: str | None) -> Agent:
    """Load a live model.

    It gets the input that it trained on: `features`, or observations as its VecNormalize scales them.
    """
    network = getattr(model.policy, "_orig_mod", model.policy)  # What torch.compile wrapped.
    _check_kind(name, type(network))
    players = None
    memory = None
    scaler = model.get_vec_normalize_env()
    if features is None:
        raw = model._last_original_obs
        seen = model._last_obs
        players, memory = _layout(name, model.observation_space, model.action_space, seen if raw is None else raw)
        _require_our_observations(name, model.observation_space, seen, raw)
        if scaler and statistics in (None, NO_STATISTICS):
            features = scaler.normalize_obs
        else:
            features = statistics_for(name, observation_size(players, memory), seen, raw, statistics)
    return Agent(name, _plays(name, network, features, players, memory), _rules_of(model))


def _rules_of(model: BaseAlgorithm) -> Rules | UnknownRules | None:
    """Return the rules of the model's environment, or None if it has none of ours."""
    env: Any = model.env.unwrapped if model.env else None
    if isinstance(env, SubprocVecEnv) and (env.closed or env.waiting):
        return UnknownRules("its environments were in other processes, which cannot be asked now")
    can_be_asked = isinstance(env, DummyVecEnv | SubprocVecEnv) and env.has_attr("rules")
    found = env.get_attr("rules") if can_be_asked else [getattr(vars(env).get("env"), "rules", None)] if env else []
    ours = {rules for rules in found if isinstance(rules, Rules)}
    return UnknownRules("its environments have different rules") if len(ours) > 1 else next(iter(ours), None)


def load_zip(path: Path, name: str, features: Features | None, statistics: str | None) -> Agent:
    """Rebuild the zip's network alone. `PPO.load` would also reseed every global generator."""
    data, weights = _open(path)
    parts = "observation_space", "action_space", "_last_obs", "_last_original_obs", "policy_class"
    space, actions, seen, raw, kind = (_part(path, data, key) for key in parts)
    _check_kind(name, kind)
    players = memory = None
    if features is None:
        players, memory = _layout(name, space, actions, seen if raw is None else raw)
        _require_our_observations(name, space, seen, raw)
        features = statistics_for(name, observation_size(players, memory), seen, raw, statistics, path)
    options = _part(path, data, "policy_kwargs")
    try:
        with borrowed_torch():
            network = kind(space, actions, lambda _: 0.0, **options)
        network.load_state_dict({key.replace("_orig_mod.", ""): value for key, value in weights.items()})
    except Exception as error:  # The class may be anybody's.
        raise InputError(f"the network of {path} could not be rebuilt: {type(error).__name__}: {error}") from error
    if not all(one.isfinite().all() for one in network.parameters()):
        raise InputError(f"{path} is damaged: its weights hold NaN or infinity")
    return Agent(name, _plays(name, network, features, players, memory))


def _open(path: Path) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if {"data", "policy.pth"} <= set(names):
                weights = torch.load(io.BytesIO(archive.read("policy.pth")), map_location="cpu", weights_only=True)
                return dict(json.loads(archive.read("data"))), weights
    except Exception as error:  # zipfile, zlib, json and torch each have their own ways to fail.
        raise InputError(f"{path} is damaged, or is no zip: {type(error).__name__}: {error}") from error
    if any(Path(name).name == "run.json" for name in names):
        raise InputError(f"{path} is a zipped run folder; unzip it, and name the folder")
    raise InputError(
        f"{path} holds no Stable-Baselines3 model: it is cut short and damaged, or a zip of something else"
    )


def _part(path: Path, data: dict[str, Any], key: str) -> Any:
    """Unpickle one part of the zip's data. Others, such as schedules, often fail in another version of Python."""
    stored = data.get(key)
    if not isinstance(stored, dict) or ":serialized:" not in stored:
        return stored
    try:
        return pickle.loads(base64.b64decode(stored[":serialized:"]))
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{path} uses a class that cannot be imported here ({error}); install it, or put its folder on PYTHONPATH"
        ) from error
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"the {key} of {path} could not be read: {type(error).__name__}: {error}") from error


def _check_kind(name: str, kind: Any) -> None:
    if not isinstance(kind, type):
        raise InputError(f"{name} is damaged: it names no class of network")
    if not issubclass(kind, DQNPolicy) and not hasattr(kind, "get_distribution"):
        algorithm = kind.__module__.removesuffix(".policies").rpartition(".")[2].upper()
        raise InputError(f"{name} is a model of {algorithm}, an algorithm that is not supported here; {OWN_CODE}")


def _layout(name: str, seen: Any, actions: Any, last_seen: Any) -> Layout:
    size = int(np.prod(seen.shape)) if isinstance(seen, spaces.Box) else 0
    if actions == spaces.Discrete(2) and (frames := _stacked_frames(size, last_seen)):
        raise InputError(
            f"{name} was trained on a frame stack of {frames} observations; score an object whose reset() "
            "clears the stack, and whose act(observation) adds to it and asks the model"
        )
    if actions == spaces.Discrete(2) and isinstance(seen, spaces.Discrete):
        raise InputError(
            f"{name} observes numbered states, as of a TabularEnv; with that env, in Python or in a file.py, write "
            "policy = env.policy(lambda state: model.predict(state, deterministic=True))"
        )
    if actions != spaces.Discrete(2) or size not in SIZES or len(seen.shape) != 1:
        raise InputError(
            f"{name} was not trained on Chase the Ace, or not on its plain observations: "
            f"it observes {seen} and acts in {actions}. If its input is of your own design, {GIVE_FEATURES}"
        )
    return LAYOUTS[size]


def _stacked_frames(size: int, last_seen: Any) -> int:
    """Count the stacked frames, or return 0.

    Eight frames at five players are as long as one at fifty, so look inside.
    """
    lengths = [length for length in SIZES if length < size and size % length == 0]
    with suppress(AttributeError, TypeError):
        for length in lengths:
            if is_observation(last_seen.reshape(-1, size)[:, -length:]):
                return size // length
    return size // lengths[-1] if lengths and size not in SIZES else 0


def _require_our_observations(name: str, space: Any, seen: Any, raw: Any) -> None:
    """Refuse a model whose input, before any VecNormalize, was not what our environments give."""
    last = seen if raw is None else raw
    are_ours = (space.low == 0).all() and (space.high == 1).all() if last is None else is_observation(last)
    if not are_ours and (seen is None or not is_observation(seen)):
        raise InputError(f"{name} was trained on observations that a wrapper had changed; {GIVE_FEATURES}")
