"""A GRU that learns to read the table, in plain PyTorch. It is told each showdown once, and must remember the rest.

Usage: python examples/gru_reader.py [UPDATES] [PLAYERS]
"""

import sys

import torch

import agents
import chase_env

TABLES = 1024
TURNS = 8  # Each update reaches back through so many turns.
STATE_SIZE = 64
updates = int(sys.argv[1]) if len(sys.argv) > 1 else 1500
rules = chase_env.Rules(players=int(sys.argv[2]) if len(sys.argv) > 2 else 5)
field = chase_env.Field([agents.load_policy(f"threshold:{cutoff}") for cutoff in range(14)], draw="table")


class Reader(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(inputs, 64), torch.nn.ReLU())
        self.cell = torch.nn.GRUCell(64, STATE_SIZE)
        self.head = torch.nn.Sequential(torch.nn.Linear(64 + STATE_SIZE, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3))

    def forward(self, observations, states):
        """Return the logits of a pass and a swap, a guess at the reward, and the next states."""
        features = self.body(observations)
        states = self.cell(features, states)
        outputs = self.head(torch.cat([features, states], dim=1))
        return outputs[:, :2], outputs[:, 2], states


torch.manual_seed(0)
torch.set_num_threads(1)
env = chase_env.ChaseVectorEnv(TABLES, rules=rules, opponents=field, reward="counter", memory="round")
network = Reader(env.single_observation_space.shape[0])
optimiser = torch.optim.Adam(network.parameters(), lr=0.006)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)

observations, _ = env.reset(seed=0)
states = torch.zeros(TABLES, STATE_SIZE)
for _ in range(updates):
    states = states.detach()
    loss = 0
    for _ in range(TURNS):
        logits, expected, states = network(torch.from_numpy(observations), states)
        choice = torch.distributions.Categorical(logits=logits)
        actions = choice.sample()
        observations, rewards, ended, _, _ = env.step(actions.numpy())
        advantages = torch.from_numpy(rewards).float() - expected  # A step's reward is its action's whole outcome.
        gain = advantages.detach() * choice.log_prob(actions) + 0.08 * choice.entropy()
        loss = loss + (advantages.square() - gain).mean()
        states = states * torch.from_numpy(~ended)[:, None]  # A new game starts with a state of zeros.
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    schedule.step()


def step(observations, states):
    logits, _, states = network(torch.from_numpy(observations), torch.from_numpy(states))
    return logits, states


reader = agents.as_policy(step, outputs="logits", state_size=STATE_SIZE, memory="round", greedy=True)
print(agents.evaluate(reader, vs=field, rules=rules))
