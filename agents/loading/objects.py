"""From an object that a user holds to an `Agent`, and back to a policy that a user can hold.

Nothing here imports torch unless the object is from torch, in which case the user has imported it already.
"""

import sys
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.exact.tabulated import TabulatedPolicy
from agents.policies.adapter import Adapter, Features, Outputs
from agents.policies.agent import Agent
from agents.policies.network import NetworkPolicy
from agents.policies.q_table import QTablePolicy
from chase_env import CardRule, Policy
from chase_env.errors import InputError
from chase_env.game.rules import one_of
from chase_env.players.padding import unpadded
from chase_env.players.policy import FunctionPolicy, ask, check_policy, name_of, plain_policy

BUILT_IN = (CardRule, NetworkPolicy, QTablePolicy, Response, Strategy, TabulatedPolicy)
ACTS = "has a method act, so it may toss coins or remember"


class Loaded:
    """What `load_policy` returns when the bare policy would lose the agent's name, its rules or its kind."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = agent.name
        self.players = getattr(agent.policy, "players", None)


class LoadedPolicy(Loaded):
    def swap_probability(self, observations: Any) -> Any:
        return self.agent.policy.swap_probability(observations)


class LoadedSequential(Loaded):
    """`act` gives an action, as a loop around `OneSeatEnv` expects."""

    def act(self, observation: Any) -> int:
        return int(np.random.default_rng().random() < ask(self.agent.policy, np.array([observation], np.float32))[0])

    def reset(self) -> None:
        if self.agent.reset:
            self.agent.reset()


def load_object(
    held: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    statistics: Path | None = None,
    batched: bool | None = None,
) -> Agent:
    """A policy, a function, an object with `act`, a torch module or an SB3 model. `as_policy` explains the rest."""
    if outputs is not None:
        one_of("outputs", outputs, get_args(Outputs))
    if features is not None and not callable(features):
        raise InputError(f"features must be a function of the observations, got {features!r}")
    name = name or str(getattr(held, "__name__", name_of(held)))
    if is_a(held, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        from agents.loading.sb3_model import load_model

        if outputs is not None:
            raise InputError("a Stable-Baselines3 model knows its own outputs; leave out outputs")
        if features and statistics:
            raise InputError("features and statistics both make the model's input; give one of them")
        return load_model(held, name, features, statistics)
    if statistics:
        raise InputError(f"statistics belong to a Stable-Baselines3 model or its zip, and {name} is neither")
    is_module, is_policy = is_a(held, "torch.nn", "Module"), hasattr(held, "swap_probability")
    if isinstance(held, Loaded) and not outputs and not features:
        return replace(held.agent, name=name)
    if has_only_act(held) and not isinstance(held, type) and not (is_module and outputs):
        policy: Any = FunctionPolicy(name, held.act, getattr(held, "players", None), batched=False)
        policy = (
            Adapter(name, policy.swap_probability, outputs or "probability", features)
            if outputs or features
            else policy
        )
        return Agent(name, "sequential", policy, why_sequential=ACTS, reset=getattr(held, "reset", None))
    if is_module and (outputs or not is_policy):
        from agents.policies.torch_module import adapt

        if is_a(held, "stable_baselines3.common.policies", "BasePolicy"):
            raise InputError(f"a {name} does not know how its observations were scaled; give the whole model")
        return Agent(name, "external", adapt(held, name, outputs, features, batched))
    policy = plain_policy(held, name, batched)
    check_policy(policy)
    if is_policy and batched is False:
        policy = FunctionPolicy(name, policy.swap_probability, getattr(policy, "players", None), batched)
    if outputs or features:
        return Agent(name, "external", Adapter(name, policy.swap_probability, outputs or "probability", features))
    return Agent(name, kind_of(policy), policy, policy.rules if isinstance(policy, Response | Strategy) else None)


def has_only_act(held: Any) -> bool:
    """Whether `act` is its way to play. A policy or a function may have a method of that name too."""
    is_function = callable(held) and not isinstance(held, type) and not is_a(held, "torch.nn", "Module")
    return (
        callable(getattr(held, "act", None))
        and not is_a(held.act, "torch.nn", "Module")
        and not is_function
        and not hasattr(held, "swap_probability")
    )


def kind_of(policy: Policy) -> str:
    """An `Agent.kind`, by the exact type: a user's subclass of one of our policies may play in any way."""
    if type(policy) is Response and policy.ignores_counters:
        return "myopic"
    return "chart" if type(policy) is CardRule else "built_in" if type(unpadded(policy)) in BUILT_IN else "external"


def to_policy(agent: Agent) -> Any:
    """Something for the user to hold, from which `load_object` gets this agent back."""
    if agent.kind == "sequential":
        return LoadedSequential(replace(agent, spec=None))
    bare = load_object(agent.policy)
    if (bare.name, bare.rules) == (agent.name, agent.rules):
        return agent.policy
    if bare.kind != "chart":
        return LoadedPolicy(replace(bare, name=agent.name, rules=agent.rules))
    renamed = copy(agent.policy)  # It stays a CardRule, which the environments play in compiled code.
    renamed.name = agent.name
    return renamed


def is_a(held: Any, module: str, name: str) -> bool:
    """isinstance, for a class whose module we would rather not import."""
    return module in sys.modules and isinstance(held, getattr(sys.modules[module], name))
