"""The homework tells right from wrong: sound answers get the full mark on every seed, and common slips do not."""

import json
import os
import random
import runpy
import shutil
import subprocess
import sys
from bisect import bisect
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
import torch

from agents import TabularEnv, __version__, as_policy
from agents.cli.flags import chosen_marks, chosen_rules, named_opponents
from agents.cli.main import read_command
from agents.loading.load import load
from chase_env import Rules, decode
from tests.conftest import ROOT, blocks
from tests.players import seated_at
from tests.processes import posix_only

HOMEWORK = ROOT / "examples" / "homework"
BY_HAND = """
from chase_env import decode
def policy(obs):
    view = decode(obs)
    return int(view.card <= 7 and not 0 < view.lowest_given < view.card)
"""
DQN = """
    env = chase_env.ChaseVectorEnv(1024, rules=RULES, reward="counter")
    optimiser, (seen, _) = torch.optim.Adam(network.parameters(), lr=0.01), env.reset(seed=0)
    for _ in range(400):
        actions = torch.randint(2, (1024, 1))
        values = network(torch.from_numpy(seen)).gather(1, actions)[:, 0]
        seen, rewards, _, _, _ = env.step(actions.numpy())
        optimiser.zero_grad()
        (values - torch.from_numpy(rewards)).square().mean().backward()
        optimiser.step()
"""


def marker(flags_file):
    _, flags = read_command("eval", [f"@{HOMEWORK / flags_file}"])
    scorer, marks = seated_at(Rules(**chosen_rules(flags)), named_opponents(flags))[0], chosen_marks(flags)
    assert f"win {marks.high:g}%" in (HOMEWORK / "README.md").read_text(encoding="utf-8")
    return lambda policy: marks.of(scorer.score(scorer.seat(load(policy))).win_rate)


def test_no_threshold_earns_a_point_in_tasks_1_3_and_4():
    assert max(map(marker("homework.args"), (f"threshold:{cutoff}" for cutoff in range(14)))) == 0


@pytest.mark.parametrize("in_place", [True, False])
def test_task_2_needs_the_best_action_and_more_than_one_sweep(in_place):
    env, mark = TabularEnv("threshold:9", counters=1, features="all"), marker("task2.args")

    def solve(sweeps, value_of):
        q, values = np.zeros((len(env.P), 2)), [0.0] * len(env.P)
        for _ in range(sweeps):
            after = values if in_place else values.copy()
            for state, actions in env.P.items():
                q[state] = [sum(p * (paid + after[to]) for p, to, paid, _ in actions[one]) for one in (0, 1)]
                values[state] = float(value_of(q[state]))
        return env.policy(q)

    assert [mark(solve(*how)) for how in ((8, max), (1, max), (8, np.mean))] == [100, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_task_3s_budget_is_enough(seed):
    """Steps are drawn from P, which test_env.py holds to the real game, because that is twenty times as quick."""
    env, mark = TabularEnv(reward="counter"), marker("homework.args")
    starts = list(accumulate(env.initial_state_distrib.tolist()))
    ends = {(s, a): list(accumulate(entry[0] for entry in env.P[s][a])) for s in env.P for a in (0, 1)}
    draw, q, tries = random.Random(seed).random, [[0.0, 0.0] for _ in env.P], dict.fromkeys(ends, 0)
    for _ in range(50_000):
        state, ended = bisect(starts, draw() * starts[-1]), False
        while not ended:
            action = int(draw() < 0.5 if draw() < 0.3 else q[state][1] > q[state][0])
            chances = ends[state, action]
            _, after, reward, ended = env.P[state][action][bisect(chances, draw() * chances[-1])]
            tries[state, action] += 1
            q[state][action] += (reward + max(q[after]) - q[state][action]) / tries[state, action]
            state = after
    assert mark(env.policy(q)) == 100


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_task_4s_budget_is_enough(chase, seed):
    starter, mark = (HOMEWORK / "policy.py").read_text(encoding="utf-8"), marker("homework.args")
    Path("policy.py").write_text(starter.replace('swap."""', f'swap."""{DQN}'))
    torch.manual_seed(seed)
    assert mark(runpy.run_path("policy.py", run_name="__main__")["policy"]) == 100


def cell(observations):
    view = decode(observations)
    guess = view.kept[:, 1, 3:8].any(axis=1) + 2 * view.swapped[:, 1, 3:8].any(axis=1)  # Only a 4 to an 8 tells.
    comparison = (view.lowest_given > 0) * (2 + np.sign(view.card - view.lowest_given))
    return guess, view.card, view.position, comparison


def cell_without_the_guess(observations):
    guess, *rest = cell(observations)
    return 0 * guess, *rest


@pytest.mark.slow
def test_task_5s_recipe_earns_every_point_and_no_memory_earns_none(request):
    seeds = 3 if request.config.getoption("all") else 1
    mark = marker("task5.args")
    names = {}
    (code,) = [code for language, code in blocks(HOMEWORK / "README.md") if language == "python"]
    exec(code, names)
    env = names["env"]

    def trained(cell_of, seed):
        seen, _ = env.reset(seed=seed)
        coins = np.random.default_rng(seed)
        totals, tries = np.zeros((2, 3, 14, 2, 4, 2))
        for _ in range(400):  # Two thirds of the budget.
            actions = coins.integers(2, size=4096)
            tried = np.ravel_multi_index((*cell_of(seen), actions), tries.shape)
            seen, rewards, *_ = env.step(actions)
            totals.flat += np.bincount(tried, rewards, tries.size)
            tries.flat += np.bincount(tried, minlength=tries.size)
        q = totals / np.maximum(tries, 1)
        return as_policy(lambda obs: q[cell_of(obs)], outputs="values", memory="game")

    assert [mark(trained(cell, seed)) for seed in range(seeds)] == [100] * seeds
    assert mark("memoryless") == mark(trained(cell_without_the_guess, 0)) == 0


def test_the_handout_stands_alone():
    page = (HOMEWORK / "README.md").read_text(encoding="utf-8")
    assert f"pip install chase_the_ace-{__version__}-py3-none-any.whl" in page
    assert "](" not in page
    assert "teacher" not in page


def test_the_starter_loads_weights_that_were_saved_on_a_gpu(chase, monkeypatch):
    weights = runpy.run_path(str(HOMEWORK / "policy.py"), run_name="__main__")["network"].state_dict()
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
        torch.save(weights, "weights.pt")
    loaded = runpy.run_path(str(HOMEWORK / "policy.py"))["network"].state_dict()
    assert all(torch.equal(loaded[name], weights[name]) for name in weights)


@pytest.mark.slow
@posix_only
def test_the_gradescope_autograder_in_a_mock_of_its_layout(tmp_path):
    """The installers are stand-ins, and `uv venv` gives the environment that these tests run in."""
    shutil.copytree(HOMEWORK / "gradescope", tmp_path / "source")
    shutil.copy(HOMEWORK / "homework.args", tmp_path / "source")
    for folder in ("bin", "results", "submission"):
        (tmp_path / folder).mkdir()
    links = f'mkdir -p venv; ln -sfn "{Path(sys.executable).parent}" venv/bin; ln -sf "{sys.prefix}"/{{lib,*.cfg}} venv'
    for name, script in {"apt-get": "", "pip3": "", "uv": links}.items():
        (tmp_path / "bin" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    environment = os.environ | {"AUTOGRADER": str(tmp_path), "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    subprocess.run(tmp_path / "source" / "setup.sh", env=environment, check=True)

    def result(source):
        (tmp_path / "results" / "results.json").unlink(missing_ok=True)
        (tmp_path / "submission" / "policy.py").write_text(source)
        subprocess.run(tmp_path / "source" / "run_autograder", env=environment)
        return [json.loads(path.read_text()) for path in (tmp_path / "results").iterdir()]

    as_text = {"output_format": "text", "test_output_format": "text"}
    (scored,) = result(BY_HAND)
    assert scored.pop("tests")[0]["output"] == "same_as:informed:7"
    assert scored == as_text | {"score": 100, "output": "policy.py wins 36.206% at 3 players, 2 counters."}
    (copied,) = result("import agents, chase_env\npolicy = agents.AnswerKey(chase_env.Rules(3, 2), 'threshold:6').best")
    (notes,) = copied.pop("tests")
    assert (notes["visibility"], notes["output"]) == ("hidden", "used_solver\nsame_as:best")
    assert "solver" not in str(copied)
    (failed,) = result("1 / 0")
    assert (failed["score"], "ZeroDivisionError" in failed["output"]) == (0, True)
    (tmp_path / "source" / "homework.args").write_text("--players 99")
    assert result(BY_HAND) == []
