"""A GRU that learns to read the table, in plain PyTorch. It is told each showdown once, and must remember the rest.

Usage: python examples/gru_reader.py [UPDATES] [PLAYERS]
"""

import sys

import torch

import agents
import chase_env

MOST_TABLES = 1024
TURNS = 8  # Each update reaches back through so many turns.
STATE_SIZE = 64


class Reader(torch.nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(inputs, 64), torch.nn.ReLU())
        self.cell = torch.nn.GRUCell(64, STATE_SIZE)
        self.head = torch.nn.Sequential(torch.nn.Linear(64 + STATE_SIZE, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3))

    def think(self, observations, states):
        """Return the logits of a pass and a swap, a guess at the reward, and the next states."""
        features = self.body(observations)
        states = self.cell(features, states)
        outputs = self.head(torch.cat([features, states], dim=1))
        return outputs[:, :2], outputs[:, 2], states

    def forward(self, observations, states):
        logits, _, states = self.think(observations, states)
        return logits, states


def learn(task, seed):
    """Train on an `agents.Task`, as `agents.run_suite` asks."""
    if task.self_play:
        raise NotImplementedError("a recurrent policy has no exact exploitability")
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    tables = min(MOST_TABLES, max(16, task.steps // (1000 * TURNS)))
    updates = max(1, task.steps // (tables * TURNS))
    env = chase_env.ChaseVectorEnv(tables, **task.environment)
    network = Reader(env.single_observation_space.shape[0])
    optimiser = torch.optim.Adam(network.parameters(), lr=0.006)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)

    observations, _ = env.reset(seed=seed)
    states = torch.zeros(tables, STATE_SIZE)
    for _ in range(updates):
        states = states.detach()
        loss = 0
        for _ in range(TURNS):
            logits, expected, states = network.think(torch.from_numpy(observations), states)
            choice = torch.distributions.Categorical(logits=logits)
            actions = choice.sample()
            observations, rewards, ended, _, _ = env.step(actions.numpy())
            advantages = torch.from_numpy(rewards).float() - expected  # A counter is lost or kept within the step.
            gain = advantages.detach() * choice.log_prob(actions) + 0.08 * choice.entropy()
            loss = loss + (advantages.square() - gain).mean()
            states = states * torch.from_numpy(~ended)[:, None]  # A new game starts with a state of zeros.
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    memory = task.environment["memory"]
    return agents.as_policy(network, outputs="logits", state_size=STATE_SIZE, memory=memory, greedy=True)


if __name__ == "__main__":
    steps = (int(sys.argv[1]) if len(sys.argv) > 1 else 1500) * MOST_TABLES * TURNS
    rules = chase_env.Rules(players=int(sys.argv[2]) if len(sys.argv) > 2 else 5)
    field = chase_env.Field([f"threshold:{cutoff}" for cutoff in range(14)], draw="table")
    environment = {"rules": rules, "opponents": field, "reward": "counter", "memory": "round"}
    reader = learn(agents.Task("reading", environment, steps), seed=0)
    print(agents.evaluate(reader, vs=field, rules=rules))
