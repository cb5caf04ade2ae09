"""A Stable-Baselines3 model as a policy, live or from its zip. A zip holds pickles: open only those you trust."""

from pathlib import Path
from typing import Any

from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from agents.policies.live import Features, View
from agents.policies.torch_module import as_input, evaluating
from agents.policies.torch_state import borrowed_torch
from chase_env.observation import is_observation, players_in

# Schedules are pickled functions, which often fail to load in another version of Python.
_NOT_NEEDED = dict.fromkeys(("learning_rate", "lr_schedule", "clip_range", "exploration_schedule"), 0.0)


class ModelView(View):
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


def live_model(model: BaseAlgorithm, name: str, features: Features | None) -> ModelView:
    """It sees what it saw in training: `features`, or else observations as its VecNormalize scales them now."""
    if not isinstance(model.policy, DQNPolicy) and not hasattr(model.policy, "get_distribution"):
        raise ValueError(f"{name} is not a kind of model that can be read; give as_policy a function of its outputs")
    if hasattr(model.policy, "lstm_actor"):
        raise ValueError(f"{name} is recurrent, and a policy's answer must depend on the observation alone")
    if features is not None:
        return ModelView(name, model.policy, features)
    players = _table_size(name, model.observation_space, model.action_space)
    scaler = model.get_vec_normalize_env()
    scales = scaler is not None and scaler.norm_obs
    last_seen = model._last_original_obs if scales else model._last_obs
    if last_seen is not None and not is_observation(last_seen):
        raise ValueError(
            f"{name} was trained on observations that a wrapper had changed; load it with its VecNormalize "
            "environment, or give as_policy features=, a function that makes the same change"
        )
    view = ModelView(name, model.policy, scaler.normalize_obs if scaler and scales else None)
    view.players = players
    return view


def load_zip(path: Path, name: str) -> ModelView:
    try:
        # Only the network is rebuilt: `PPO.load` would also reseed every global generator.
        with borrowed_torch():
            data, parameters, _ = load_from_zip_file(path, device="cpu", custom_objects=_NOT_NEEDED)
            assert data is not None
            seen, actions = data["observation_space"], data["action_space"]
            network = data["policy_class"](seen, actions, lambda _: 0.0, **data["policy_kwargs"])
            network.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise ValueError(
            f"{path} is damaged, or is not a Stable-Baselines3 model: {type(error).__name__}: {error}"
        ) from error
    view = ModelView(name, network, None)
    view.players = _table_size(str(path), seen, actions)
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise ValueError(f"{path} is damaged: its weights hold NaN or infinity")
    return view


def _table_size(name: str, seen: spaces.Space[Any], actions: spaces.Space[Any]) -> int:
    try:
        if actions != spaces.Discrete(2) or not isinstance(seen, spaces.Box) or len(seen.shape) != 1:
            raise ValueError(f"it observes {seen} and acts in {actions}")
        return players_in(seen.shape[0])
    except ValueError as error:
        raise ValueError(f"{name} was not trained on Chase the Ace: {error}") from error
