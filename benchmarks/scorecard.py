"""The manual's scorecard: our learners, Stable-Baselines3's PPO with our discount, and the GRU example.

It goes on from whatever is finished in runs/suite, so delete that folder after a change to one of the methods.
"""

import sys
from pathlib import Path

import torch
from stable_baselines3 import PPO

import agents
from examples import gru_reader

OUT = Path("runs/suite")
TABLES = 4  # As in Stable-Baselines3's own example of PPO.


def sb3_ppo(task, seed):
    """Train PPO with its own defaults, but for the discount that suits the reward. It is scored by greedy play."""
    torch.set_num_threads(1)
    env = agents.ChaseVecEnv(TABLES, **task.environment)
    discount = 0.0 if task.environment["reward"] == "counter" else 1.0
    model = PPO("MlpPolicy", env, gamma=discount, seed=seed)
    if task.self_play:
        env.set_attr("opponents", agents.as_policy(model))
    rollout = TABLES * model.n_steps
    return agents.as_policy(model.learn(task.steps // rollout * rollout), greedy=True)


METHODS = {"ppo": "ppo", "dqn": "dqn", "tabular": "tabular", "sb3-ppo": sb3_ppo, "gru": gru_reader.learn}
SEEDS = {"ppo": 10, "dqn": 3, "tabular": 5, "sb3-ppo": 3, "gru": 3}

if __name__ == "__main__":
    names = sys.argv[1:] or list(METHODS)  # Several processes may share the work, each with some of the names.
    for name in names:
        agents.run_suite({name: METHODS[name]}, OUT, SEEDS[name], resume=True)
    print(agents.run_suite([OUT / name for name in names], OUT).to_markdown())
