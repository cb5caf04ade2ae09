"""How much of PPO's result is learning and how much is tuning: our defaults beside Stable-Baselines3's own."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from stable_baselines3 import PPO

import agents
from benchmarks.learning import spread
from benchmarks.measuring import print_table
from chase_env import OneSeatEnv

SEEDS = range(3)
STOCK_STEPS = 100_000  # A usual first try, which already takes longer than one of our runs.


def ours(seed: int, **settings: Any) -> Any:
    with tempfile.TemporaryDirectory() as out:
        agents.train(out, agents.Settings(seed=seed, **settings))
        return agents.load_policy(out)


def stock(seed: int, reward: Any) -> Any:
    return PPO("MlpPolicy", OneSeatEnv(reward=reward), seed=seed).learn(STOCK_STEPS)


def measure(train: Callable[[int], Any], seed: int) -> list[float]:
    began = time.perf_counter()
    agent = train(seed)
    seconds = time.perf_counter() - began
    return [*(agents.evaluate(agents.as_policy(agent, greedy=greedy)).win_rate for greedy in (False, True)), seconds]


def main() -> None:
    torch.set_num_threads(1)
    learners = {
        "`python train.py`": ours,
        "`python train.py --sharpen 1`": partial(ours, sharpen=1),
        "SB3's defaults, `counter` reward": partial(stock, reward="counter"),
        "SB3's defaults, `win` reward": partial(stock, reward="win"),
    }
    rows = (
        [name, *map(spread, zip(*(measure(train, seed) for seed in SEEDS), strict=True), (".2%", ".2%", ".0f"))]
        for name, train in learners.items()
    )
    print_table(["PPO", "by its probabilities", "greedy", "seconds"], rows)
