"""Any agent, played by its likelier action. It passes where both are as likely."""

from copy import copy
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from agents.policies.agent import Agent, Entrant, Unsolved
from agents.policies.network import NETWORKS
from agents.policies.player import wrapped
from chase_env import CardRule, Policy
from chase_env.game.observation import Observations
from chase_env.players.policy import ask, name_of

EVEN = 0.5 + 1e-6  # A stored policy keeps 20 bits, so its 0.5 comes back a little higher.


class Greedy:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.name = name_of(policy)
        self.players = getattr(policy, "players", None)

    def swap_probability(self, observations: Observations) -> ArrayLike:
        return ask(self.policy, observations) > EVEN


def greedily(entrant: Entrant) -> Entrant:
    if isinstance(entrant, Unsolved):
        return replace(entrant, greedy=True)
    return greedy_agent(entrant)


def greedy_agent(agent: Agent) -> Agent:
    return replace(agent, plays=wrapped(agent.plays, _greedy_policy))


def _greedy_policy(policy: Policy) -> Policy:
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
    return Greedy(policy)
