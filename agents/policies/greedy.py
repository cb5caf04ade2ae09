"""Any agent, played by its likelier action. It passes where both are as likely."""

from dataclasses import replace

from numpy.typing import ArrayLike

from agents.policies.agent import Agent
from agents.policies.network import NetworkPolicy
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


def greedily(agent: Agent) -> Agent:
    """A chart stays a chart, and stored weights stay weights, so that each is scored and stored as before."""
    policy = agent.policy
    if policy is None:
        return replace(agent, greedy=agent.kind == "equilibrium")  # The other solved specs never mix.
    if type(policy) is CardRule:
        rule = CardRule(agent.name, lambda card, given: 0.0)
        rule.chart = (policy.chart > EVEN).astype(float)
        return replace(agent, policy=rule)
    if type(policy) is NetworkPolicy:
        return replace(agent, policy=NetworkPolicy(policy.layers, greedy=True, name=policy.name))
    return agent if agent.kind == "myopic" else replace(agent, policy=Greedy(policy))
