"""The starter for task 4. `python policy.py` trains and saves the weights, and grading only loads them."""

import torch

import agents
import chase_env

RULES = chase_env.Rules(players=3, counters=2)
WEIGHTS = "weights.pt"


def make_network():
    inputs = chase_env.OneSeatEnv(rules=RULES).observation_space.shape[0]
    return torch.nn.Sequential(torch.nn.Linear(inputs, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))


def train(network):
    """Your DQN goes here. The network's two outputs are the values of a pass and of a swap."""


network = make_network()
if __name__ == "__main__":
    train(network)
    torch.save(network.state_dict(), WEIGHTS)
else:
    network.load_state_dict(torch.load(WEIGHTS, map_location="cpu"))

policy = agents.as_policy(network, outputs="values")
