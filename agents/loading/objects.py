"""From an object that a user holds to an `Agent`, and back to a policy that a user can hold.

Nothing here imports torch unless the object is from torch, in which case the user has imported it already.
"""

import sys
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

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
from chase_env.players.policy import check_policy, name_of, plain_policy

BUILT_IN = (CardRule, NetworkPolicy, QTablePolicy, Response, Strategy, TabulatedPolicy)


class LoadedPolicy:
    """What `load_policy` returns when the bare policy would lose the agent's name or its rules."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = agent.name
        self.players = getattr(agent.policy, "players", None)

    def swap_probability(self, observations: Any) -> Any:
        return self.agent.policy.swap_probability(observations)


def load_object(
    held: Any,
    outputs: Outputs | None = None,
    features: Features | None = None,
    name: str | None = None,
    statistics: Path | None = None,
) -> Agent:
    """A policy, a function, a torch module or a Stable-Baselines3 model. The arguments are those of `as_policy`."""
    if outputs is not None:
        one_of("outputs", outputs, get_args(Outputs))
    if features is not None and not callable(features):
        raise InputError(f"features must be a function of the observations, got {features!r}")
    name = name or str(getattr(held, "__name__", name_of(held)))
    if is_a(held, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        from agents.loading.sb3_model import live_model, rules_of

        if outputs is not None:
            raise InputError("a Stable-Baselines3 model knows its own outputs; leave out outputs")
        if features and statistics:
            raise InputError("features and statistics both make the model's input; give one of them")
        return Agent(name, "external", live_model(held, name, features, statistics), rules_of(held))
    if statistics:
        raise InputError(f"statistics belong to a Stable-Baselines3 model or its zip, and {name} is neither")
    if is_a(held, "torch.nn", "Module") and (outputs or not hasattr(held, "swap_probability")):
        from agents.policies.torch_module import ModuleAdapter

        if is_a(held, "stable_baselines3.common.policies", "BasePolicy"):
            raise InputError(f"a {name} does not know how its observations were scaled; give the whole model")
        if outputs is None:
            raise InputError(
                f"{name} is a torch module, whose outputs could mean several things; "
                'say which with agents.as_policy(network, outputs="logits"), or "values" or "probability"'
            )
        return Agent(name, "external", ModuleAdapter(name, held, outputs, features))
    policy = plain_policy(held, name)
    check_policy(policy)
    if outputs or features:
        return Agent(name, "external", Adapter(name, policy.swap_probability, outputs or "probability", features))
    if type(policy) is LoadedPolicy:
        return replace(policy.agent, name=name)
    return Agent(name, kind_of(policy), policy, policy.rules if isinstance(policy, Response | Strategy) else None)


def kind_of(policy: Policy) -> str:
    """An `Agent.kind`, by the exact type: a user's subclass of one of our policies may play in any way."""
    if type(policy) is Response and policy.ignores_counters:
        return "myopic"
    return "chart" if type(policy) is CardRule else "built_in" if type(unpadded(policy)) in BUILT_IN else "external"


def to_policy(agent: Agent) -> Policy:
    """A policy for the user to hold, from which `load_object` gets this agent back."""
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
