"""A Stable-Baselines3 model as an agent, live or from its zip. A zip holds pickles: open only those you trust."""

import base64
import inspect
import io
import json
import pickle
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch.nn import Sequential

from agents.loading.sb3_environment import changes_observations, require_unchanged_actions, rules_of, takes_observations
from agents.loading.sb3_statistics import LastInput, statistics_for
from agents.loading.specs import STATISTICS
from agents.policies.adapter import Features, reading, with_features
from agents.policies.agent import Agent, Spec, in_small_batches
from agents.policies.global_state import borrowed_torch
from agents.policies.torch_module import as_input, evaluating
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS, Layout, is_observation
from chase_env.players.answers import SEE_THE_MANUAL, PolicyError, States
from chase_env.players.play import WayToPlay

LIBRARIES = ("stable_baselines3.", "sb3_contrib.")
GIVE_FEATURES = f"give as_policy the features that make its input, or score a policy that asks it; {SEE_THE_MANUAL}"


def load_model(model: Any, name: str, features: Features | None, statistics: Any) -> Agent:
    """Load a live model, or a bare policy, which shows nothing of its training."""
    if not isinstance(model, BaseAlgorithm):
        return _agent(name, model, model, features, statistics, LastInput())[0]
    require_unchanged_actions(name, model)
    if features is None and changes_observations(model):
        raise _saw_changed_observations(name)
    network = getattr(model.policy, "_orig_mod", model.policy)  # What torch.compile wrapped.
    # The libraries' models pass `predict` on to their networks, which are far smaller to copy.
    player = network if model.predict.__module__.startswith(LIBRARIES) else model
    last = LastInput(
        seen=model._last_obs,
        raw=model._last_original_obs,
        scaler=model.get_vec_normalize_env(),
        has_env=model.env is not None,
    )
    return replace(_agent(name, network, player, features, statistics, last)[0], rules=rules_of(model))


def load_zip(spec: Spec, features: Features | None, statistics: Any) -> Agent:
    """Rebuild the zip's network alone. `PPO.load` would also reseed every global generator."""
    path = spec.path
    data, weights = _open(path)
    space = _part(path, data, "observation_space")
    actions = _part(path, data, "action_space")
    last = LastInput(seen=_part(path, data, "_last_obs"), raw=_part(path, data, "_last_original_obs"), zip_path=path)
    network_type = _part(path, data, "policy_class")
    options = _part(path, data, "policy_kwargs")
    try:
        with borrowed_torch():
            schedule = [lambda _: 0.0] if _takes_a_schedule(network_type) else []
            network = network_type(space, actions, *schedule, **options)
        network.load_state_dict({key.replace("_orig_mod.", ""): value for key, value in weights.items()})
    except Exception as error:  # The class may be anybody's.
        raise InputError(f"the network of {path} could not be rebuilt: {type(error).__name__}: {error}") from error
    name = spec.text.partition(STATISTICS)[0]
    agent, scale = _agent(name, network, network, features, statistics, last)
    if hasattr(scale, "path"):  # The statistics are from a file, which the spec must name to load the same agent again.
        spec = replace(spec, statistics=str(scale.path))
    return replace(agent, spec=spec)


def _takes_a_schedule(network_type: type) -> bool:
    """Tell whether a network is made with a schedule for its learning rate. All are, except those of ARS."""
    return any("lr_schedule" in inspect.signature(base).parameters for base in network_type.__mro__[:-1])


def _agent(
    name: str, network: Any, player: Any, features: Features | None, statistics: Any, last: LastInput
) -> tuple[Agent, Any]:
    """Make the agent, and return it with any statistics that scale its input.

    A model plays by `player.predict`, which gives only an action. If the network has a distribution, the agent plays by
    that instead, since it also gives the chances. `predict` is then kept as the `original`, to check it against.
    """
    if network.action_space != spaces.Discrete(2):
        raise InputError(f"{name} was not trained on Chase the Ace: it acts in {network.action_space}")
    players, memory = (None, None) if features else _layout(name, network.observation_space, last)
    scale = statistics_for(name, network.observation_space, last, statistics, has_features=features is not None)
    layers, _, width = getattr(network, "lstm_hidden_state_shape", (0, 0, 0))
    play = WayToPlay(name, partial(_predict, name, network, player), 2 * layers * width)
    agent = Agent(name, play, loaded_from=network, layers=None if features or scale else _layers_of(network))
    if hasattr(network, "get_distribution"):
        agent = replace(agent, play=reading(play.then(partial(_logits, network)), "logits"), original=play)
    for prepare in filter(None, (scale, features)):
        agent = agent.changed(partial(with_features, features=prepare))
    return in_small_batches(agent.changed(partial(replace, players=players, memory=memory))), scale


def _predict(name: str, network: Any, player: Any, inputs: Any, states: States) -> tuple[Any, Any]:
    # A network of NaN still gives actions, so the weights themselves are checked.
    if not np.isfinite(sum(weights.detach().sum().item() for weights in network.parameters())):
        raise PolicyError(f"the weights of {name} hold NaN or infinity; has its training diverged?")
    with evaluating(network):
        actions, after = player.predict(inputs, _lstm_states(network, states), deterministic=True)
    return actions, _joined(after) if states.shape[1] else states


def _logits(network: Any, inputs: Any, states: States) -> tuple[Any, Any]:
    with evaluating(network):
        batch = as_input(inputs, network)
        if not states.shape[1]:
            return network.get_distribution(batch).distribution.logits, states
        vectors = tuple(as_input(vector, network) for vector in _lstm_states(network, states))
        choice, after = network.get_distribution(batch, vectors, vectors[0].new_zeros(len(states)))
        return choice.distribution.logits, _joined([vector.cpu() for vector in after])


def _lstm_states(network: Any, states: States) -> Any:
    """Split states into an LSTM's hidden vectors and its cells', each an array [layer, row, entry]."""
    if not states.shape[1]:
        return None
    return tuple(states.reshape(len(states), 2, -1, network.lstm_hidden_state_shape[2]).transpose(1, 2, 0, 3))


def _joined(vectors: Any) -> States:
    return np.hstack([layer for part in vectors for layer in np.asarray(part)])


def _layers_of(network: Any) -> Any:
    """Put together the layers that choose an action. A network of an unknown kind is returned whole."""
    with suppress(AttributeError):
        if hasattr(network, "q_net"):
            extractor = network.q_net.features_extractor
            head = network.q_net.q_net
        else:
            extractor = network.pi_features_extractor
            head = Sequential(network.mlp_extractor.policy_net, network.action_net)
        if type(extractor) is FlattenExtractor:
            extractor = extractor.flatten
        if hasattr(network, "lstm_actor"):
            return _Recurrent([extractor, network.lstm_actor, head])
        return Sequential(extractor, head)
    return network


class _Recurrent(torch.nn.ModuleList):
    """RecurrentPPO's layers for one turn. Its own methods branch on their input, and so cannot be exported."""

    def forward(self, observations: torch.Tensor, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        extractor, lstm, head = self
        hidden, cells = states.unflatten(1, (2, lstm.num_layers, -1)).permute(1, 2, 0, 3)
        features, after = lstm(extractor(observations)[None], (hidden.contiguous(), cells.contiguous()))
        vectors = torch.cat(after).flatten(0, -3)  # While it exports, torch 2.8 gives them an extra axis.
        return head(features[0]), vectors.transpose(0, 1).flatten(1)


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


def _layout(name: str, space: Any, last: LastInput) -> Layout:
    """Find the players and the memory of the model's observations. Refuse a model that saw them changed."""
    if not takes_observations(space):
        raise InputError(
            f"{name} was not trained on Chase the Ace's plain observations: it observes {space}; {GIVE_FEATURES}"
        )
    inputs = [batch for batch in (last.raw, last.seen) if batch is not None]
    if inputs:
        is_plain = any(map(is_observation, inputs))
    else:
        is_plain = (space.low == 0).all() and (space.high == 1).all()
    if not is_plain:
        raise _saw_changed_observations(name)
    return LAYOUTS[space.shape[0]]


def _saw_changed_observations(name: str) -> InputError:
    return InputError(f"{name} was trained on observations that a wrapper had changed or stacked; {GIVE_FEATURES}")
