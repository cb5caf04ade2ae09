"""What a live Stable-Baselines3 model's environment shows: its rules, and whether it changes the model's actions."""

from collections.abc import Iterator
from typing import Any

import gymnasium
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from agents.policies.agent import UnknownRules
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.players.answers import SEE_THE_MANUAL

KNOWN_PACKAGES = ("agents.", "chase_env.", "stable_baselines3.", "supersuit.")  # Their layers pass actions on.


def rules_of(model: BaseAlgorithm) -> Rules | UnknownRules | None:
    """Return the rules of the model's environment, or None if it has none of ours."""
    env: Any = model.env.unwrapped if model.env else None
    if _cannot_be_asked(env):
        return UnknownRules("its environments were in other processes, which cannot be asked now")
    can_be_asked = isinstance(env, DummyVecEnv | SubprocVecEnv) and env.has_attr("rules")
    found = env.get_attr("rules") if can_be_asked else [getattr(vars(env).get("env"), "rules", None)] if env else []
    ours = {rules for rules in found if isinstance(rules, Rules)}
    return UnknownRules("its environments have different rules") if len(ours) > 1 else next(iter(ours), None)


def require_unchanged_actions(name: str, model: BaseAlgorithm) -> None:
    """Refuse a model whose environment masks or changes its actions. The model alone would play otherwise."""
    masks = getattr(getattr(model, "rollout_buffer", None), "action_masks", None)  # Only a MaskablePPO has them.
    methods = ["step_async"] if masks is None else ["step_async", "action_masks"]
    own = [getattr(type(layer), method, None) for layer in _layers(model.env) for method in methods]
    has_own_method = any(not method.__module__.startswith(KNOWN_PACKAGES) for method in filter(None, own))
    env: Any = model.env.unwrapped if model.env else None
    is_wrapped = (
        isinstance(env, DummyVecEnv | SubprocVecEnv)
        and not _cannot_be_asked(env)
        and any(env.env_is_wrapped(gymnasium.ActionWrapper))
    )
    if has_own_method or is_wrapped or (env and masks is not None and not masks.all()):
        raise InputError(
            f"the environment of {name} masks or changes its actions, which the model does not show; "
            f"score a function that plays as your loop does; {SEE_THE_MANUAL}"
        )


def _layers(env: Any) -> Iterator[Any]:
    """Yield an environment and all that it wraps in this process. Of several alike, the first stands for all."""
    while env is not None:
        yield env
        parts = vars(env)
        env = parts.get("venv") or parts.get("env") or next(iter(parts.get("envs", ())), None)


def _cannot_be_asked(env: Any) -> bool:
    return isinstance(env, SubprocVecEnv) and (env.closed or env.waiting)
