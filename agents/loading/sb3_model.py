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
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from agents.loading.sb3_statistics import find_statistics
from agents.policies.adapter import Adapter, Features
from agents.policies.global_state import borrowed_torch
from agents.policies.torch_module import as_input, evaluating
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.observation import is_observation, observation_size, players_in
from chase_env.game.rules import MAX_PLAYERS

SIZES = [observation_size(players) for players in range(2, MAX_PLAYERS + 1)]
OWN_CODE = "wrap it in a function, and score that from Python or as file.py"


class ModelAdapter(Adapter):
    """PPO and A2C play by their probabilities, and DQN takes the action of higher value."""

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
        return [weights.detach().cpu().numpy().tobytes() for weights in self.network.parameters()]


def live_model(model: BaseAlgorithm, name: str, features: Features | None) -> ModelAdapter:
    """The model gets the input that it trained on: `features`, or observations as its VecNormalize scales them."""
    _check_kind(name, type(model.policy))
    adapter = ModelAdapter(name, model.policy, features)
    if features is None:
        scaler = model.get_vec_normalize_env()
        scales = scaler is not None and scaler.norm_obs
        last_seen = model._last_original_obs if scales else model._last_obs
        adapter.players = _table_size(name, model.observation_space, model.action_space, last_seen)
        if not _are_ours(model.observation_space, last_seen):
            raise InputError(
                f"{name} was trained on observations that a wrapper had changed; load it with its VecNormalize "
                "environment, or give as_policy features=, a function that makes the same change"
            )
        adapter.features = scaler.normalize_obs if scaler and scales else None
    return adapter


def rules_of(model: BaseAlgorithm) -> Rules | None:
    """The rules of the model's environment. None if that is in other processes, which may have ended."""
    env = model.env.unwrapped if model.env else None
    inner = env.envs[0].unwrapped if isinstance(env, DummyVecEnv) else vars(env).get("env") if env else None
    rules = getattr(inner, "rules", None)
    return rules if isinstance(rules, Rules) else None


def load_zip(path: Path, name: str) -> ModelAdapter:
    """Rebuild the zip's network alone. `PPO.load` would also reseed every global generator."""
    data, weights = _open(path)
    seen, actions, last_seen = (_part(path, data, key) for key in ("observation_space", "action_space", "_last_obs"))
    kind = _part(path, data, "policy_class")
    _check_kind(str(path), kind)
    players, statistics = _table_size(str(path), seen, actions, last_seen), None
    if not _are_ours(seen, last_seen):
        if data.get("_last_original_obs") is None:
            raise InputError(f"{path} was trained on observations that a wrapper had changed; {OWN_CODE}")
        if (statistics := find_statistics(path, last_seen)) is None:
            raise InputError(
                f"{path} was trained under VecNormalize, and no statistics beside it fit; "
                f"save them with the model, as env.save('{path.stem}_vecnormalize.pkl')"
            )
    options = _part(path, data, "policy_kwargs")
    try:
        with borrowed_torch():
            network = kind(seen, actions, lambda _: 0.0, **options)
        network.load_state_dict(weights)
    except Exception as error:  # The class may be anybody's.
        raise InputError(f"the network of {path} could not be rebuilt: {type(error).__name__}: {error}") from error
    if not all(one.isfinite().all() for one in network.parameters()):
        raise InputError(f"{path} is damaged: its weights hold NaN or infinity")
    adapter = ModelAdapter(name, network, statistics)
    adapter.players = players
    return adapter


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
    """Only what is needed is unpickled. Schedules are functions, which often fail in another version of Python."""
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
    if any("Recurrent" in base.__name__ for base in kind.__mro__):
        raise InputError(f"{name} is recurrent, and a policy's answer must depend on the observation alone")
    if not issubclass(kind, DQNPolicy) and not hasattr(kind, "get_distribution"):
        algorithm = kind.__module__.removesuffix(".policies").rpartition(".")[2].upper()
        raise InputError(f"{name} is a model of {algorithm}, an algorithm that is not supported here; {OWN_CODE}")


def _table_size(name: str, seen: Any, actions: Any, last_seen: Any) -> int:
    size = int(np.prod(seen.shape)) if isinstance(seen, spaces.Box) else 0
    if actions == spaces.Discrete(2) and (frames := _stacked_frames(size, last_seen)):
        raise InputError(
            f"{name} was trained on a frame stack of {frames} observations, and a policy sees only the latest"
        )
    if actions != spaces.Discrete(2) or size not in SIZES or len(seen.shape) != 1:
        raise InputError(
            f"{name} was not trained on Chase the Ace, or not on its plain observations: "
            f"it observes {seen} and acts in {actions}"
        )
    return players_in(size)


def _stacked_frames(size: int, last_seen: Any) -> int:
    """How many frames are stacked, or 0. Eight frames at five players are as long as one at fifty, so look inside."""
    lengths = [length for length in SIZES if length < size and size % length == 0]
    with suppress(AttributeError, TypeError):
        for length in lengths:
            if is_observation(last_seen.reshape(-1, size)[:, -length:]):
                return size // length
    return size // lengths[-1] if lengths and size not in SIZES else 0


def _are_ours(space: Any, last_seen: Any) -> bool:
    if last_seen is not None:
        return is_observation(last_seen)
    return bool((space.low == 0).all() and (space.high == 1).all())
