"""One network plays every seat and learns from all of them, scored by how much perfect play could take from it.

Usage: python examples/self_play.py [UPDATES]
"""

import sys

import numpy as np
import torch
from torch import nn

import agents
import chase_env

TABLES = 1024
updates = int(sys.argv[1]) if len(sys.argv) > 1 else 1500

torch.manual_seed(0)
torch.set_num_threads(1)
rules = chase_env.Rules(players=3, counters=2)
env = chase_env.EverySeatEnv(TABLES, rules=rules, reward="counter")
inputs = env.single_observation_space.shape[0]
actor, critic = (nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten(0)) for _ in range(2))
optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()])

# A turn's reward comes at the showdown, often on another seat's step. So each seat's latest turn is kept
# until that seat acts again or its game ends, and only then learned from.
tables = np.arange(TABLES)
waiting = np.zeros((TABLES, rules.players), bool)
seen = np.zeros((*waiting.shape, inputs), np.float32)
swapped, earned = np.zeros((2, *waiting.shape), np.float32)

observations, seats = env.reset(seed=0)
for update in range(updates):
    with torch.no_grad():
        swaps = torch.bernoulli(actor(torch.from_numpy(observations)).sigmoid()).long().numpy()
    turn = tables, seats
    waiting[turn], seen[turn], swapped[turn], earned[turn] = True, observations, swaps, 0
    observations, seats, rewards, ended = env.step(swaps)
    earned += rewards
    over = waiting & (ended | (np.arange(rules.players) == seats[:, None]))
    waiting[over] = False
    if not over.any():
        continue

    # An equilibrium mixes its actions, so the entropy bonus falls but never vanishes.
    left = 1 - update / updates
    states, actions, outcomes = (torch.from_numpy(array[over]) for array in (seen, swapped, earned))
    choice, surprise = torch.distributions.Bernoulli(logits=actor(states)), outcomes - critic(states)
    gain = surprise.detach() * choice.log_prob(actions) + (0.003 + 0.03 * left) * choice.entropy()
    optimiser.param_groups[0]["lr"] = 0.03 * left
    optimiser.zero_grad()
    (surprise.square() - gain).mean().backward()
    optimiser.step()

learned = agents.exploitability(agents.as_policy(actor, outputs="logits"), rules)
print(f"Above a fair share, perfect play takes {learned:.2%} from a table of this network,")
print(f"and {agents.exploitability('threshold:6', rules):.2%} from a table of threshold:6.")
