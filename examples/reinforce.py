"""REINFORCE from scratch on the vector environment, scored with the answer key.

Usage: python examples/reinforce.py [UPDATES]
"""

import sys

import torch

import agents
import chase_env

TABLES = 4096
updates = int(sys.argv[1]) if len(sys.argv) > 1 else 600

torch.manual_seed(0)
torch.set_num_threads(1)
env = chase_env.ChaseVectorEnv(TABLES, reward="counter")
inputs = env.single_observation_space.shape[0]
network = torch.nn.Sequential(torch.nn.Linear(inputs, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1), torch.nn.Flatten(0))
optimiser = torch.optim.Adam(network.parameters(), lr=0.02)

observations, _ = env.reset(seed=0)
for update in range(updates):
    choice = torch.distributions.Bernoulli(logits=network(torch.from_numpy(observations)))
    swaps = choice.sample()
    observations, rewards, _, _, _ = env.step(swaps.long().numpy())

    # A step's reward is the whole outcome of its action: -1 if the round cost a counter.
    advantages = torch.from_numpy(rewards - rewards.mean())
    curiosity = 0.03 * (1 - update / updates) * choice.entropy()
    loss = -(advantages * choice.log_prob(swaps) + curiosity).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

learned = agents.as_policy(network, outputs="logits")
key = agents.AnswerKey(chase_env.Rules(), "threshold:6")
print(f"REINFORCE wins {key.win_rate(learned):.2%}, and perfect play {key.optimum():.2%}")
