"""From an object that a user holds to an `Agent`.

Nothing here imports torch unless the object is from torch, in which case the user has imported it already.
"""

import inspect
import sys
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.loading.held import HeldPolicy
from agents.policies.adapter import Features, Outputs, reading, with_features
from agents.policies.agent import Agent, in_small_batches
from agents.scoring.checking import is_ours
from chase_env import Player, Policy, RecurrentPolicy
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.game.rules import whole_number
from chase_env.players.functions import FunctionPolicy
from chase_env.players.play import MOST_STATE, name_of, play_of, play_with_needs_of, state_size_of, stateless

ACTS = "has a method act, so it may toss coins or remember"


def load_object(
    held: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    statistics: Any = None,
    batched: bool | None = None,
    state_size: int | None = None,
) -> Agent:
    """Load a policy, a function, a player, a torch module or an SB3 model. `as_policy` explains the arguments."""
    if is_a(held, "torch._dynamo", "OptimizedModule"):  # The module inside plays alike, and need not be compiled again.
        held = held._orig_mod
    name = name or name_of(held)
    if is_an_sb3_model(held) or is_an_sb3_network(held):
        from agents.loading.sb3_model import load_model

        if outputs is not None or state_size is not None:
            raise InputError(
                "a Stable-Baselines3 model knows its own outputs and state; leave out outputs and state_size"
            )
        return load_model(held, name, features, statistics)
    if statistics:
        raise InputError(f"statistics belong to a Stable-Baselines3 model or its zip, and {name} is neither")
    size = 0 if state_size is None else whole_number("state_size", state_size, 1, MOST_STATE)
    is_a_network = _is_a_network(held, outputs, size)
    if is_a_network:
        from agents.policies.torch_module import module_play

        if batched is False:
            raise InputError(f"{name} is a torch module, which is always given a batch; leave out batched")
        agent = Agent(name, module_play(held, name, outputs, size), layers=held)
    else:
        agent = _as_it_plays(held, name, batched, size, gives_scores=outputs in ("logits", "values"))
        if is_a(held, "torch.nn", "Module"):  # Its forward may play alike, and could then be stored.
            agent = replace(agent, layers=held)
    if size not in (0, agent.play.state_size):
        raise InputError(f"state_size is for a module or a function of (observations, states), and {name} is neither")
    if features:
        agent = replace(agent.changed(partial(with_features, features=features)), layers=None)
    if is_a_network or outputs or features or size:
        if outputs is None and not is_a_network:
            outputs = "probability"
        agent = replace(agent.changed(partial(reading, outputs=outputs)), loaded_from=None)
    return agent if is_ours(agent) else in_small_batches(agent)


def _as_it_plays(held: Any, name: str, batched: bool | None, state_size: int, gives_scores: bool) -> Agent:
    """Load anything that is not a network: a policy of ours, a recurrent function, a player or a plain policy."""
    if isinstance(held, HeldPolicy):
        stated = play_with_needs_of(held, name, held.agent.play.step)
        return replace(held.agent, name=name).changed(partial(replace, players=stated.players, memory=stated.memory))
    if state_size and callable(held) and not isinstance(held, Policy):
        return Agent(name, play_with_needs_of(held, name, held, state_size))
    if _is_player(held):
        act = FunctionPolicy(name, held.act if gives_scores else partial(_action_of, held.act), batched=False)
        play = play_with_needs_of(held, name, stateless(act.swap_probability))
        return Agent(name, play, why_a_player=ACTS, reset=getattr(held, "reset", None))
    play = play_of(held, name, batched)
    rules = held.rules if isinstance(held, Response | Strategy) else None
    return Agent(name, play, rules=rules, loaded_from=play.source)


def with_memory(agent: Agent, memory: Memory | None, is_known: bool) -> Agent:
    """Make the agent take observations with that memory. If what it takes `is_known` already, that must agree."""
    if memory in (None, agent.play.memory):
        return agent
    if is_known or agent.play.memory:
        takes = f'memory="{agent.play.memory}"' if agent.play.memory else "no memory"
        raise InputError(
            f"{agent.name} takes observations with {takes}; leave out memory, as in agents.as_policy(agent)"
        )
    return agent.changed(partial(replace, memory=memory))


def _is_a_network(held: Any, outputs: Outputs | None, state_size: int) -> bool:
    """Tell whether it is a torch module that plays by its `forward`, and not by a method of a policy or a player."""
    if not is_a(held, "torch.nn", "Module"):
        return False
    if state_size_of(held) and not state_size:  # It is a recurrent policy already.
        return False
    if outputs or state_size:  # The user has said how to read its `forward`.
        return True
    return not hasattr(held, "swap_probability") and not _is_player(held)


def _is_player(held: Any) -> bool:
    """Tell whether the object plays by its method `act`."""
    if not isinstance(held, Player) or isinstance(held, type):
        return False
    if hasattr(held, "swap_probability") or state_size_of(held):  # Those ways to play are preferred.
        return False
    if is_a(held, "torch.nn", "Module"):
        return inspect.ismethod(held.act)  # In a module, `act` may also be a layer, such as an activation.
    return callable(held.act) and not callable(held)


def _action_of(act: Any, observation: Any) -> Any:
    """Call `act`, and take the action from a tuple such as (action, log_prob).

    Any other answer is returned as it is, so that a tuple of two scores is refused later.
    """
    answer = act(observation)
    if type(answer) is not tuple or not answer or all(isinstance(part, Integral) for part in answer):
        return answer
    action = answer[0].tolist() if hasattr(answer[0], "tolist") else answer[0]
    is_a_whole_number = np.asarray(action).dtype.kind in "iub"
    return action if is_a_whole_number else answer


def looks_playable(held: Any) -> bool:
    """Tell whether the object is a policy, a player or a model. For a function or a class, the answer is False."""
    return not isinstance(held, type) and (is_an_sb3_model(held) or isinstance(held, Policy | RecurrentPolicy | Player))


def is_an_sb3_model(held: Any) -> bool:
    return is_a(held, "stable_baselines3.common.base_class", "BaseAlgorithm")


def is_an_sb3_network(held: Any) -> bool:
    return is_a(held, "stable_baselines3.common.policies", "BasePolicy")


def is_a(held: Any, module: str, name: str) -> bool:
    """Do what isinstance does, for a class whose module we would rather not import."""
    return isinstance(held, getattr(sys.modules.get(module), name, ()))
