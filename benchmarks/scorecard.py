"""The manual's scorecard: our learners, Stable-Baselines3's PPO as it comes, and the GRU example."""

from pathlib import Path

import torch
from stable_baselines3 import PPO

import agents
from examples import gru_reader

OUT = Path("runs/suite")
TABLES = 4  # As in Stable-Baselines3's own example of PPO.


def stock_ppo(task, seed):
    torch.set_num_threads(1)
    env = agents.ChaseVecEnv(TABLES, **task.environment)
    model = PPO("MlpPolicy", env, seed=seed)
    if task.self_play:
        env.set_attr("opponents", agents.as_policy(model))
    rollout = TABLES * model.n_steps
    return agents.as_policy(model.learn(task.steps // rollout * rollout), greedy=True)


if __name__ == "__main__":
    functions = {"stock-ppo": stock_ppo, "gru": gru_reader.learn}
    print(
        agents.run_suite(
            {name: name for name in ("ppo", "dqn", "tabular")} | functions, OUT, overwrite=True
        ).to_markdown()
    )
