"""Policies and rules for tests."""

import numpy as np
import torch
from hypothesis import strategies as st
from torch import nn

from agents.loading.load import load_all, load_lineup
from agents.policies.network import NetworkPolicy
from agents.scoring.plan import Effort
from agents.scoring.scorer import scorer_for
from chase_env import Rules
from chase_env.game.observation import observation_size, observation_slices
from chase_env.game.rules import HOUSE_RULES


class Opaque:
    """Plays as `policy` does, but only through its observations: no shortcut can recognise it."""

    def __init__(self, policy):
        self.policy = policy

    def swap_probability(self, observations):
        return self.policy.swap_probability(observations)


def erratic_network(players, seed):
    """Its play swings with the counters, the empty seats and every earlier turn."""
    random = np.random.default_rng(seed)
    first = random.normal(size=(observation_size(players), 16))
    first[observation_slices(players)["counters"]] *= 20
    return NetworkPolicy([(first, random.normal(size=16)), (random.normal(size=(16, 2)) / 2, np.zeros(2))], False)


def torch_network(players, activation=nn.ReLU):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = nn.Sequential(nn.Linear(observation_size(players), 16), activation(), nn.Linear(16, 2))
    network[0].weight.data *= 20  # So that its choice varies.
    return network


def any_rules(most_players, most_counters=3):
    house = {name: st.sampled_from(choices) for name, choices in HOUSE_RULES.items()}
    return st.builds(Rules, players=st.integers(2, most_players), counters=st.integers(1, most_counters), **house)


def seated_at(rules, vs, *named, **effort):
    """A scorer, and the agents seated at its table."""
    agents = load_all(named)
    scorer = scorer_for(agents, load_lineup(vs), rules, Effort(**effort))
    return scorer, *scorer.seat_all(agents)
