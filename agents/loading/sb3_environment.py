"""What a live Stable-Baselines3 model's environment shows: its rules, and any change to actions or observations."""

import re
from collections.abc import Iterator
from copy import copy
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from agents.policies.agent import UnknownRules
from agents.policies.trial import sample_turns
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS, Observations, is_observation
from chase_env.players.answers import SEE_THE_MANUAL

KNOWN_PACKAGES = ("agents.", "chase_env.", "stable_baselines3.", "supersuit.")  # Their layers pass actions on.
# Of an environment in another process, we see only the names of its layers. These are known to change nothing.
PLAIN_LAYERS = {
    "FlattenObservation",
    "Monitor",
    "OneSeatEnv",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "TimeLimit",
}
RECENT_TURNS = 4096  # How many of the observations in a model's buffer are checked.


def rules_of(model: BaseAlgorithm) -> Rules | UnknownRules | None:
    """Return the rules of the model's environment, or None if it has none of ours."""
    if model.env is None:
        return None
    env = model.env.unwrapped
    if _is_out_of_reach(env):
        return UnknownRules("its environments were in other processes, which cannot be asked now")
    if isinstance(env, DummyVecEnv | SubprocVecEnv) and env.has_attr("rules"):
        found = env.get_attr("rules")
    else:
        found = [getattr(vars(env).get("env"), "rules", None)]
    ours = {rules for rules in found if isinstance(rules, Rules)}
    if len(ours) > 1:
        return UnknownRules("its environments have different rules")
    return ours.pop() if ours else None


def require_unchanged_actions(name: str, model: BaseAlgorithm) -> None:
    """Refuse a model whose environment masks or changes its actions. The model alone would play otherwise."""
    if model.env is None:
        return
    env = model.env.unwrapped
    if _has_users_method(model.env, "step_async") or _is_wrapped(env, gymnasium.ActionWrapper) or _may_be_masked(model):
        raise InputError(
            f"the environment of {name} masks or changes its actions, or may do so in a process that we cannot see "
            "into, and the model does not show that; score a function that plays as your loop does, or model.policy "
            f"if nothing is masked or changed; {SEE_THE_MANUAL}"
        )


def _may_be_masked(model: Any) -> bool:
    masks = getattr(getattr(model, "rollout_buffer", None), "action_masks", None)
    if masks is None:  # Only a MaskablePPO has them. Any other model ignores a mask.
        return False
    return not masks.all() or _has_users_method(model.env, "action_masks") or _has_unseen_layers(model.env.unwrapped)


def takes_observations(space: Any) -> bool:
    """Tell whether this space has the shape of our observations at some table."""
    return isinstance(space, gymnasium.spaces.Box) and len(space.shape) == 1 and space.shape[0] in LAYOUTS


def changes_observations(model: BaseAlgorithm) -> bool:
    """Tell whether something other than a VecNormalize has changed our observations on their way to the model.

    One observation is too little to go by, since a wrapper may blank entries that are mostly 0 anyway.
    """
    if not takes_observations(model.observation_space):
        return False  # Such a model is refused for its shape.
    if model.env is None:
        return False
    recent = _recent_observations(model)
    if len(recent) and not is_observation(recent):
        return True
    if _is_wrapped(model.env.unwrapped, gymnasium.ObservationWrapper) and _has_unseen_layers(model.env.unwrapped):
        return True
    wrappers = [layer for layer in _layers(model.env) if isinstance(layer, gymnasium.ObservationWrapper)]
    return any(map(_changes_sample_turns, wrappers))


def _recent_observations(model: Any) -> Observations:
    """Return observations from the model's buffer, step by step, as they were before any VecNormalize."""
    steps = np.zeros((0, model.n_envs, *model.observation_space.shape), np.float32)  # [step, environment, entry]
    if buffer := getattr(model, "replay_buffer", None):
        steps = buffer.observations[: buffer.size()]
    elif (buffer := getattr(model, "rollout_buffer", None)) and model._last_original_obs is None:
        steps = buffer.observations
        if buffer.generator_ready:  # Training has flattened it, one environment after another.
            steps = steps.reshape(buffer.n_envs, buffer.buffer_size, -1).swapaxes(0, 1)
        steps = steps[: buffer.size()]
    return steps[-max(RECENT_TURNS // model.n_envs, 1) :].reshape(-1, steps.shape[-1])


def _changes_sample_turns(wrapper: Any) -> bool:
    """Try a wrapper on turns of real games. One that takes other input than ours shows nothing here."""
    space = wrapper.env.observation_space
    if not takes_observations(space):
        return False
    players, memory = LAYOUTS[space.shape[0]]
    spare = copy(wrapper)  # A wrapper may note what it has seen.
    for turn in np.concatenate(sample_turns(Rules(players), memory)):
        if not np.array_equal(spare.observation(turn.copy()), turn):
            return True
    return False


def _has_users_method(env: Any, name: str) -> bool:
    """Tell whether some layer in this process has this method from outside the packages that we know."""
    for layer in _layers(env):
        method = vars(layer).get(name) or getattr(type(layer), name, None)
        if method and not getattr(method, "__module__", "").startswith(KNOWN_PACKAGES):
            return True
    return False


def _is_wrapped(env: Any, wrapper_type: type) -> bool:
    if not isinstance(env, DummyVecEnv | SubprocVecEnv) or _is_out_of_reach(env):
        return False
    return any(env.env_is_wrapped(wrapper_type))


def _has_unseen_layers(env: Any) -> bool:
    """Tell whether the environments are in other processes, and may have a layer that is not among PLAIN_LAYERS."""
    if not isinstance(env, SubprocVecEnv):
        return False
    if _is_out_of_reach(env):
        return True
    for printed in env.env_method("__str__"):  # Such as <Monitor<OneSeatEnv instance>>.
        if not set(re.findall(r"<(\w+)(?=[< ])", printed)) <= PLAIN_LAYERS:
            return True
    return False


def _layers(env: Any) -> Iterator[Any]:
    """Yield an environment and all that it wraps in this process."""
    yield env
    parts = vars(env)
    for inner in (parts.get("venv"), parts.get("env"), *parts.get("envs", ())):
        if inner is not None:
            yield from _layers(inner)


def _is_out_of_reach(env: Any) -> bool:
    return isinstance(env, SubprocVecEnv) and (env.closed or env.waiting)
