"""What a Recorder costs a PyTorch loop at five players against a baseline, beside one exact score of its network."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

import agents
from benchmarks.measuring import print_table
from chase_env.game.observation import observation_size


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def measure(activation: type[nn.Module]) -> list[str]:
    torch.manual_seed(0)
    layers = (nn.Linear(observation_size(5), 64), activation(), nn.Linear(64, 64), activation(), nn.Linear(64, 2))
    policy = agents.as_policy(nn.Sequential(*layers), outputs="logits")
    with tempfile.TemporaryDirectory() as out:
        run = agents.Recorder(out)
        first, *later = (seconds(run.log, steps, policy) for steps in range(21))
        closing = seconds(run.close)
        size = sum(path.stat().st_size for path in Path(out).rglob("*"))
        error = abs(agents.evaluate(out).win_rate - agents.evaluate(policy).win_rate)
        kind = run.record.policy
    times = (first, statistics.median(later), closing, seconds(agents.evaluate, policy))
    return [
        f"{activation.__name__} ({kind})",
        *(f"{duration:.3f}" for duration in times),
        f"{size / 1e6:.2f}",
        f"{error:.0e}",
    ]


def main() -> None:
    columns = ["64 x 64 network", "first log", "later logs", "closing", "an exact score", "MB", "folder less live"]
    print_table(columns, map(measure, (nn.ReLU, nn.ELU)))
