"""A one-step actor-critic, taken through the suite's tasks, with a learning curve for each run.

Usage: python examples/through_the_suite.py [SEEDS] [TASK ...]
"""

import sys

import torch
from torch import nn

import agents
import chase_env

UPDATES = 1000
POINTS = 10  # On each learning curve.


def network(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, outputs))


def learn(task, seed):
    torch.manual_seed(seed)
    env = chase_env.ChaseVectorEnv(task.steps // UPDATES, **task.environment)
    inputs = env.single_observation_space.shape[0]
    actor, critic = network(inputs, 2), network(inputs, 1)
    memory = task.environment["memory"]
    if task.self_play:
        env.set_opponents(agents.as_policy(actor, outputs="logits"))  # They follow the actor as it trains.
    discount = 1.0 if task.environment["reward"] == "win" else 0.0  # A counter is lost or kept within the step.
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=0.005)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, UPDATES)

    seen = torch.from_numpy(env.reset(seed=seed)[0])
    policy = agents.as_policy(actor, outputs="logits", memory=memory, greedy=True)
    for update in range(1, UPDATES + 1):
        choice = torch.distributions.Categorical(logits=actor(seen))
        actions, expected = choice.sample(), critic(seen)[:, 0]
        seen, rewards, ended = map(torch.from_numpy, env.step(actions.numpy())[:3])
        advantages = rewards + discount * critic(seen)[:, 0].detach() * ~ended - expected
        gain = advantages.detach() * choice.log_prob(actions) + 0.02 * choice.entropy()
        optimiser.zero_grad()
        (advantages.square() - gain).mean().backward()
        optimiser.step()
        schedule.step()
        if update % (UPDATES // POINTS) == 0:
            yield policy  # The last one is scored.


torch.set_num_threads(1)
seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
print(agents.run_suite({"actor-critic": learn}, "runs/suite", seeds, sys.argv[2:] or None, overwrite=True))
