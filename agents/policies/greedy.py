"""Any agent, played by its likelier action. It passes where both are as likely."""

from copy import copy
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from agents.policies.agent import Agent, Entrant, Unsolved
from agents.policies.network import NETWORKS
from chase_env import CardRule
from chase_env.game.observation import Observations
from chase_env.players.policy import States, ask, ask_step, memory_of, name_of, state_size_of

EVEN = 0.5 + 1e-6  # A stored policy keeps 20 bits, so its 0.5 comes back a little higher.


class _Wrapper:
    def __init__(self, policy: Any) -> None:
        self.policy = policy
        self.name = name_of(policy)
        self.players = getattr(policy, "players", None)
        self.memory = memory_of(policy)


class Greedy(_Wrapper):
    def swap_probability(self, observations: Observations) -> ArrayLike:
        return ask(self.policy, observations) > EVEN


class GreedyRecurrent(_Wrapper):
    @property
    def state_size(self) -> int:
        return self.policy.state_size

    def step(self, observations: Observations, states: States) -> tuple[ArrayLike, States]:
        chances, states = ask_step(self.policy, observations, states)
        return chances > EVEN, states


def greedily(entrant: Entrant) -> Entrant:
    if isinstance(entrant, Unsolved):
        return replace(entrant, greedy=True)
    return greedy_agent(entrant)


def greedy_agent(agent: Agent) -> Agent:
    return replace(agent, plays=_greedy_policy(agent.plays))


def _greedy_policy(policy: Any) -> Any:
    """Make a policy greedy.

    A chart stays a chart, and weights stay weights, so that each is scored and stored as before.
    """
    if type(policy) is CardRule or type(policy) in NETWORKS:
        changed: Any = copy(policy)
        if isinstance(changed, CardRule):
            changed.chart = (changed.chart > EVEN).astype(float)
        else:
            changed.greedy = True
        return changed
    return GreedyRecurrent(policy) if state_size_of(policy) else Greedy(policy)
