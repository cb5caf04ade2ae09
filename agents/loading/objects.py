"""From an object that a user holds to an `Agent`, and back to a policy that a user can hold.

Nothing here imports torch unless the object is from torch, in which case the user has imported it already.
"""

import sys
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.policies.adapter import Adapter, Features, Outputs
from agents.policies.agent import Agent
from agents.policies.network import NETWORKS
from agents.policies.player import PlayerAdapter, answers_of
from chase_env import CardRule, Player, Policy
from chase_env.errors import InputError
from chase_env.game.memory import Memory
from chase_env.game.observation import layout_of
from chase_env.players.policy import FunctionPolicy, PolicyError, check_policy, name_of, plain_policy

ACTS = "has a method act, so it may toss coins or remember"


class Loaded:
    """What `load_policy` returns when the bare policy or player would lose the agent's name or its rules."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = agent.name
        self.players = getattr(answers_of(agent.plays), "players", None)


class LoadedPolicy(Loaded):
    def swap_probability(self, observations: Any) -> Any:
        memory = self.agent.memory
        if memory and layout_of(np.shape(observations)[-1]).memory != memory:
            raise PolicyError(
                f'{self.name} takes observations from an environment with memory="{memory}", and cannot be an opponent'
            )
        return self.agent.policy.swap_probability(observations)


class LoadedPlayer(Loaded):
    def __init__(self, agent: Agent, player: PlayerAdapter) -> None:
        super().__init__(agent)
        self.act = player.act
        self.reset = player.reset


def load_object(
    held: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    statistics: str | None = None,
    batched: bool | None = None,
) -> Agent:
    """Load a policy, a function, a player, a torch module or an SB3 model. `as_policy` explains the arguments."""
    name = name or str(getattr(held, "__name__", name_of(held)))
    if is_a_model(held):
        from agents.loading.sb3_model import load_model

        if outputs is not None:
            raise InputError("a Stable-Baselines3 model knows its own outputs; leave out outputs")
        return load_model(held, name, features, statistics)
    if statistics:
        raise InputError(f"statistics belong to a Stable-Baselines3 model or its zip, and {name} is neither")
    if isinstance(held, Loaded) and not outputs and not features:
        return replace(held.agent, name=name)

    def read(policy: Policy) -> Policy:
        return (
            Adapter(name, policy.swap_probability, outputs or "probability", features)
            if outputs or features
            else policy
        )

    is_module = is_a(held, "torch.nn", "Module")
    is_policy = hasattr(held, "swap_probability")
    if _is_player(held) and not (is_module and outputs):
        act = held.act if outputs in ("logits", "values") else partial(_action_of, held.act)
        answers = FunctionPolicy(name, act, getattr(held, "players", None), batched=False)
        return Agent(name, PlayerAdapter(read(answers), ACTS, getattr(held, "reset", None)))
    if is_module and (outputs or not is_policy):
        from agents.policies.torch_module import adapt

        if is_a(held, "stable_baselines3.common.policies", "BasePolicy"):
            raise InputError(f"a {name} does not know how its observations were scaled; give the whole model")
        return Agent(name, adapt(held, name, outputs, features, batched))
    policy = plain_policy(held, name, batched)
    check_policy(policy)
    if is_policy and batched is False:
        policy = FunctionPolicy(name, policy.swap_probability, getattr(policy, "players", None), batched)
    policy = read(policy)
    if isinstance(policy, NETWORKS):
        return Agent(name, policy, memory=policy.memory)
    return Agent(name, policy, policy.rules if isinstance(policy, Response | Strategy) else None)


def with_memory(agent: Agent, memory: Memory | None, is_known: bool) -> Agent:
    """Make the agent take observations with that memory. If what it takes `is_known` already, that must agree."""
    if memory is None or memory == agent.memory:
        return agent
    if is_known or agent.memory:
        takes = f'memory="{agent.memory}"' if agent.memory else "no memory"
        raise InputError(
            f"{agent.name} takes observations with {takes}; leave out memory, as in agents.as_policy(agent)"
        )
    return replace(agent, memory=memory)


def _is_player(held: Any) -> bool:
    """Tell whether `act` is its way to play. A policy or a function may have a method of that name too."""
    if not isinstance(held, Player) or isinstance(held, type) or hasattr(held, "swap_probability"):
        return False
    is_function = callable(held) and not is_a(held, "torch.nn", "Module")
    return callable(held.act) and not is_a(held.act, "torch.nn", "Module") and not is_function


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
    return not isinstance(held, type) and (is_a_model(held) or isinstance(held, Policy | Player))


def to_policy(agent: Agent) -> Any:
    """Make something for the user to hold, from which `load_object` gets this agent back."""
    agent = replace(agent, spec=None, trial=None)
    if isinstance(agent.plays, PlayerAdapter):
        return LoadedPlayer(agent, agent.plays)
    bare = load_object(agent.policy)
    if (bare.name, bare.rules, bare.memory) == (agent.name, agent.rules, agent.memory):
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
