"""From an object that a user holds to an `Agent`, and back to a policy that a user can hold.

Nothing here imports torch unless the object is from torch, in which case the user has imported it already.
"""

import inspect
import sys
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.policies.adapter import Adapter, Features, OutputReader, Outputs, RecurrentAdapter
from agents.policies.agent import Agent
from chase_env import CardRule, Player, Policy, RecurrentPolicy
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.game.observation import layout_of
from chase_env.players.functions import FunctionPolicy, plain_policy
from chase_env.players.policy import PolicyError, ask, ask_step, check_policy, memory_of, name_of, state_size_of

ACTS = "has a method act, so it may toss coins or remember"


class Loaded:
    """What a user holds when the bare policy would lose the agent's name or its rules."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = agent.name
        self.players = getattr(agent.plays, "players", None)
        self.memory = agent.memory

    def _checked(self, observations: Any) -> Any:
        if self.memory and layout_of(np.shape(observations)[-1]).memory != self.memory:
            raise PolicyError(f'{self.name} takes observations from an environment with memory="{self.memory}"')
        return observations


class LoadedPolicy(Loaded):
    def swap_probability(self, observations: Any) -> Any:
        return self.agent.plays.swap_probability(self._checked(observations))


class LoadedRecurrentPolicy(Loaded):
    @property
    def state_size(self) -> int:
        return self.agent.state_size

    def step(self, observations: Any, states: Any) -> Any:
        return ask_step(self.agent.plays, self._checked(observations), np.asarray(states, np.float32))


class LoadedPlayer(Loaded):
    def act(self, observation: Any) -> int:
        (chance,) = ask(self.agent.plays, np.array([observation], np.float32))
        return int(np.random.default_rng().random() < chance)

    def reset(self) -> None:
        self.agent.start_game()


def load_object(
    held: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    statistics: str | None = None,
    batched: bool | None = None,
    state_size: int | None = None,
) -> Agent:
    """Load a policy, a function, a player, a torch module or an SB3 model. `as_policy` explains the arguments."""
    name = name or str(getattr(held, "__name__", name_of(held)))
    if is_a_model(held):
        from agents.loading.sb3_model import load_model

        if outputs is not None or state_size is not None:
            raise InputError(
                "a Stable-Baselines3 model knows its own outputs and state; leave out outputs and state_size"
            )
        return load_model(held, name, features, statistics)
    if statistics:
        raise InputError(f"statistics belong to a Stable-Baselines3 model or its zip, and {name} is neither")
    if isinstance(held, Loaded):
        agent = replace(held.agent, name=name)
    elif is_a(held, "torch.nn", "Module") and _is_a_network(held, outputs, state_size):
        return Agent(name, _from_module(held, name, outputs, features, batched, state_size))
    elif state_size is not None and callable(held):
        recurrent = RecurrentAdapter(name, held, outputs or "probability", features, state_size)
        return Agent(name, _like(held, recurrent))
    else:
        agent = _as_it_plays(held, name, batched, gives_scores=outputs in ("logits", "values"))
    if state_size not in (None, agent.state_size):
        raise InputError(f"state_size is for a module or a function of (observations, states), and {name} is neither")
    if not outputs and not features:
        return agent
    return replace(agent, plays=_adapted(agent.plays, name, outputs or "probability", features), trial=None)


def _from_module(
    module: Any, name: str, outputs: Outputs | None, features: Features | None, batched: bool | None, size: int | None
) -> Any:
    from agents.policies.torch_module import adapt

    if is_a(module, "stable_baselines3.common.policies", "BasePolicy"):
        raise InputError(f"a {name} does not know how its observations were scaled; give the whole model")
    adapter = adapt(module, name, outputs, features, batched, size)
    adapter.memory = memory_of(module)
    return adapter


def _as_it_plays(held: Any, name: str, batched: bool | None, gives_scores: bool) -> Agent:
    if _is_player(held):
        act = held.act if gives_scores else partial(_action_of, held.act)
        answers = FunctionPolicy(name, act, getattr(held, "players", None), False, memory_of(held))
        return Agent(name, answers, why_a_player=ACTS, reset=getattr(held, "reset", None))
    policy = plain_policy(held, name, batched)
    check_policy(policy)
    if hasattr(held, "swap_probability") and batched is False:
        policy = _like(held, FunctionPolicy(name, policy.swap_probability, batched=False))
    return Agent(name, policy, policy.rules if isinstance(policy, Response | Strategy) else None)


def _adapted(plays: Any, name: str, outputs: Outputs, features: Features | None) -> Any:
    if size := state_size_of(plays):
        return _like(plays, RecurrentAdapter(name, plays.step, outputs, features, size))
    return _like(plays, Adapter(name, plays.swap_probability, outputs, features))


def _like(wrapped: Any, wrapper: Any) -> Any:
    """Give a wrapper of ours the memory of what it wraps, and its table size unless features come between."""
    wrapper.players = None if getattr(wrapper, "features", None) else getattr(wrapped, "players", None)
    wrapper.memory = memory_of(wrapped)
    return wrapper


def with_memory(agent: Agent, memory: Memory | None, is_known: bool) -> Agent:
    """Make the agent take observations with that memory. If what it takes `is_known` already, that must agree."""
    if memory is None or memory == agent.memory:
        return agent
    if is_known or agent.memory:
        takes = f'memory="{agent.memory}"' if agent.memory else "no memory"
        raise InputError(
            f"{agent.name} takes observations with {takes}; leave out memory, as in agents.as_policy(agent)"
        )
    is_our_wrapper = isinstance(agent.plays, OutputReader | FunctionPolicy)  # A user's own object must not change.
    plays = copy(agent.plays) if is_our_wrapper else _adapted(agent.plays, agent.name, "probability", None)
    plays.memory = memory
    return replace(agent, plays=plays)


def _is_a_network(module: Any, outputs: Outputs | None, state_size: int | None) -> bool:
    """Tell whether a torch module plays by its `forward`, and not by a method of a policy or a player."""
    if state_size is not None:
        return True
    if state_size_of(module):
        return False
    return bool(outputs) or not (hasattr(module, "swap_probability") or _is_player(module))


def _is_player(held: Any) -> bool:
    """Tell whether `act` is its way to play. In a policy or a function it is not, and in a module it may be a layer."""
    if (
        not isinstance(held, Player)
        or isinstance(held, type)
        or hasattr(held, "swap_probability")
        or state_size_of(held)
    ):
        return False
    return inspect.ismethod(held.act) if is_a(held, "torch.nn", "Module") else callable(held.act) and not callable(held)


def _action_of(act: Any, observation: Any) -> Any:
    """Call `act`, and take the action from a tuple such as (action, log_prob).

    A pair of scores is left to be refused.
    """
    answer = act(observation)
    if type(answer) is not tuple or not answer or all(isinstance(part, Integral) for part in answer):
        return answer
    action = answer[0].tolist() if hasattr(answer[0], "tolist") else answer[0]
    return action if np.asarray(action).dtype.kind in "iub" else answer


def looks_playable(held: Any) -> bool:
    """Tell whether it is a policy, a player or a model. A function or a class is not told apart from any other."""
    return not isinstance(held, type) and (is_a_model(held) or isinstance(held, Policy | RecurrentPolicy | Player))


def to_policy(agent: Agent) -> Any:
    """Make something for the user to hold, from which `load_object` gets this agent back."""
    agent = replace(agent, spec=None, trial=None)
    if agent.state_size:
        return LoadedRecurrentPolicy(replace(agent, why_a_player=None))
    if agent.is_player:
        return LoadedPlayer(agent)
    bare = load_object(agent.policy)
    if (bare.name, bare.rules) == (agent.name, agent.rules):
        return agent.policy
    if type(agent.plays) is not CardRule:
        return LoadedPolicy(agent)
    renamed = copy(agent.plays)  # It stays a CardRule, which the environments play in compiled code.
    renamed.name = agent.name
    return renamed


def is_a_model(held: Any) -> bool:
    return is_a(held, "stable_baselines3.common.base_class", "BaseAlgorithm")


def is_a(held: Any, module: str, name: str) -> bool:
    """Do what isinstance does, for a class whose module we would rather not import."""
    return isinstance(held, getattr(sys.modules.get(module), name, ()))
