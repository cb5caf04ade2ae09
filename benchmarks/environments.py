"""Random play with observations, beside PettingZoo's, OpenSpiel's and Pgx's small games."""

import random
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import pettingzoo
import pgx
from open_spiel.python import rl_environment
from pgx.experimental import auto_reset

import chase_env
from agents import load_policy
from agents.loading.load import load
from agents.scoring.sampling import play_games
from benchmarks.idle import IdleAEC
from benchmarks.measuring import print_table, rates, short

TABLES = 4096


def aec(env: Any, games: int, lean: bool = False) -> Callable[[], int]:
    """The loop of PettingZoo's manual. `Discrete.sample` is slow, so a `lean` loop draws with `random`."""

    def play() -> int:
        decisions = 0
        for _ in range(games):
            env.reset()
            for agent in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    mask = observation["action_mask"] if isinstance(observation, dict) else None
                    if lean:
                        env.step(random.getrandbits(1) if mask is None else random.choice(mask.nonzero()[0]))
                    else:
                        env.step(env.action_space(agent).sample(mask))
                    decisions += 1
        return decisions

    return play


def open_spiel(games: int) -> Callable[[], int]:
    env = rl_environment.Environment("leduc_poker")

    def play() -> int:
        decisions = 0
        for _ in range(games):
            step = env.reset()
            while not step.last():
                step = env.step([random.choice(step.observations["legal_actions"][step.current_player()])])
                decisions += 1
        return decisions

    return play


def pgx_kuhn(steps: int) -> Callable[[], int]:
    """Both of its actions are always legal. They and its keys are drawn beforehand, as our actions are."""
    env = pgx.make("kuhn_poker")
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), TABLES))
    assert first.legal_action_mask.shape == (TABLES, 2)
    actions = [jax.numpy.asarray(row) for row in np.random.default_rng(0).integers(2, size=(steps, TABLES))]
    keys = [jax.random.split(jax.random.PRNGKey(1 + number), TABLES) for number in range(steps)]

    def play() -> int:
        state = first
        for own_actions, own_keys in zip(actions, keys, strict=True):
            state = step(state, own_actions, own_keys)
        state.observation.block_until_ready()
        return steps * TABLES

    return play


def batched(env: Any, steps: int) -> Callable[[], int]:
    actions = np.random.default_rng(0).integers(2, size=(steps, TABLES))
    env.reset(seed=0)

    def play() -> int:
        for row in actions:
            env.step(row)
        return steps * TABLES

    return play


def main() -> None:
    agent, opponents = load_policy("threshold:7"), load_policy("threshold:6")
    rate = rates(
        {
            "chase_env.env()": aec(chase_env.env(), 1000),
            "an idle AEC environment": aec(IdleAEC(), 1500),
            "tictactoe-v3": aec(pettingzoo.make("aec", "classic/tictactoe-v3"), 200),
            "chase_env.env(), lean loop": aec(chase_env.env(), 1000, lean=True),
            "tictactoe-v3, lean loop": aec(pettingzoo.make("aec", "classic/tictactoe-v3"), 200, lean=True),
            "an idle AEC environment, lean loop": aec(IdleAEC(), 3000, lean=True),
            "leduc_holdem-v4": aec(pettingzoo.make("aec", "classic/leduc_holdem-v4"), 200),
            "OpenSpiel's Leduc": open_spiel(1000),
            "EverySeatEnv": batched(chase_env.EverySeatEnv(TABLES), 800),
            "EverySeatEnv with memory": batched(chase_env.EverySeatEnv(TABLES, memory="game"), 400),
            "vector env": batched(chase_env.ChaseVectorEnv(TABLES), 400),
            "vector env, NextStep": batched(chase_env.ChaseVectorEnv(TABLES, autoreset_mode="NextStep"), 400),
            "vector env with memory": batched(chase_env.ChaseVectorEnv(TABLES, memory="game"), 400),
            "sampled evaluation": lambda: (
                play_games(load(agent), opponents, chase_env.Rules(), range(500_000)).decisions
            ),
            "Pgx kuhn_poker": pgx_kuhn(150),
        },
        repeats=11,
    )
    pairs = [
        ("chase_env.env()", "tictactoe-v3"),
        ("chase_env.env()", "leduc_holdem-v4"),
        ("chase_env.env()", "OpenSpiel's Leduc"),
        ("chase_env.env()", "an idle AEC environment"),
        ("chase_env.env(), lean loop", "tictactoe-v3, lean loop"),
        ("chase_env.env(), lean loop", "an idle AEC environment, lean loop"),
        ("EverySeatEnv", "Pgx kuhn_poker"),
        ("EverySeatEnv with memory", "EverySeatEnv"),
        ("vector env", "Pgx kuhn_poker"),
        ("vector env, NextStep", "Pgx kuhn_poker"),
        ("vector env with memory", "vector env"),
        ("sampled evaluation", "Pgx kuhn_poker"),
    ]
    rows = [(a, short(rate[a]), b, short(rate[b]), f"{rate[a] / rate[b]:,.2f}") for a, b in pairs]
    print_table(["ours", "per second", "peer", "per second", "ratio"], rows)
