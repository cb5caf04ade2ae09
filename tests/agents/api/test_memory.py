"""Agents that take observations with memory, in every way to a score."""

import csv
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

from agents import AnswerKey, ChaseVecEnv, Recorder, as_policy, evaluate, load_policy, make_report, true_values
from chase_env import ChaseVectorEnv, Field, OneSeatEnv, Rules, decode
from tests.conftest import FIXTURES

RULES = Rules(3, 3)
FIELD = Field(["threshold:1", "threshold:6", "threshold:12"], draw="table")
TABLE = "--players 3 --field threshold:1 threshold:6 threshold:12 --draw table"
READER = """
import agents
from chase_env import decode
def read(obs):
    view = decode(obs)
    is_safe = (view.lowest_given > 0) & (view.card > view.lowest_given)
    return ~is_safe & (view.card <= 6 + 2 * view.swapped[..., 1:, 6:].any(axis=(-1, -2)))
policy = agents.as_policy(read, memory="game")
"""


def network(memory):
    torch.manual_seed(0)
    size = OneSeatEnv(rules=RULES, memory=memory).observation_space.shape[0]
    return torch.nn.Sequential(torch.nn.Linear(size, 8), torch.nn.ReLU(), torch.nn.Linear(8, 2))


def overlap(first, second):
    return first.interval[0] <= second.interval[1] and second.interval[0] <= first.interval[1]


@pytest.mark.parametrize("draw", ["table", "seat"])
def test_bayes_lies_between_memoryless_and_the_oracle(draw):
    field = Field(FIELD.policies, draw=draw)
    key, score = AnswerKey(RULES, field), evaluate("bayes", field, RULES)
    assert key.win_rate("memoryless") < score.interval[0] < score.interval[1] < key.optimum()
    assert "remembers earlier rounds" in score.why_sampled
    assert overlap(score, evaluate("bayes", field, RULES, games=50_000))


def test_an_agent_that_ignores_its_memory_scores_as_the_plain_one_does():
    plain = evaluate(lambda obs: decode(obs).card <= 7, FIELD, RULES)
    low, high = evaluate(as_policy(lambda obs: decode(obs).card <= 7, memory="round"), FIELD, RULES).interval
    assert plain.method == "exact"
    assert low - 2e-4 < plain.win_rate < high + 2e-4


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: as_policy(network("game"), "logits"), 'memory="game"'),
        (lambda: as_policy(network("round"), "logits", memory="game"), 'memory="round"'),
        (lambda: as_policy(network(None), "logits", memory="game"), "with no memory"),
        (lambda: lambda obs: decode(obs).kept.sum(axis=(-1, -2)) > 0, r'as_policy\(agent, memory="game"\)'),
        (lambda: as_policy("informed:7", memory="game"), "leave out memory"),
        (lambda: as_policy(FIXTURES / "format-3" / "memory", memory="round"), 'memory="game"'),
    ],
)
def test_the_wrong_memory_is_refused_with_the_line_that_works(make, words):
    with pytest.raises(ValueError, match=words):
        evaluate(make(), rules=RULES)


def test_what_an_agent_with_memory_cannot_do(tmp_path):
    reader = as_policy(network("game"), "logits", memory="game")
    for refused, words in [
        (lambda: ChaseVectorEnv(9, players=2, opponents=reader), "set players to 3"),
        (lambda: true_values(reader, rules=RULES), "only games can score it"),
        (lambda: evaluate(reader, rules=Rules(2)), "set players to 3"),
        (lambda: evaluate("bayes", Field(["informed:6", "pass"]), RULES), "plain thresholds"),
        (lambda: Recorder(tmp_path, RULES).log(0, "bayes"), "keep_policy=False"),
    ]:
        with pytest.raises(ValueError, match=words):
            refused()


def test_a_recorded_network_knows_its_memory(tmp_path):
    policy = as_policy(network("round"), "logits", memory="round")
    with Recorder(tmp_path, RULES) as run:
        run.log(0, policy)
    assert evaluate(tmp_path, games=2000) == evaluate(policy, rules=RULES, games=2000)
    seen = ChaseVectorEnv(5, rules=RULES, memory="round").reset(seed=0)[0]
    assert np.allclose(load_policy(tmp_path).swap_probability(seen), policy.swap_probability(seen), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "policy"), [(PPO, "MlpPolicy"), (RecurrentPPO, "MlpLstmPolicy")])
def test_a_model_and_its_zip_know_their_memory(tmp_path, algorithm, policy):
    env = ChaseVecEnv(4, rules=RULES, memory="round")
    model = algorithm(policy, env, n_steps=16, batch_size=64, n_epochs=1, seed=0).learn(64)
    model.save(tmp_path / "model.zip")
    assert evaluate(model, games=50) == evaluate(tmp_path / "model.zip", rules=RULES, games=50)


@pytest.mark.slow
def test_every_command_takes_a_file_with_memory(chase, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 1000)
    Path("policy.py").write_text(READER)
    mine, plain = chase("eval policy.py informed:7 --json", TABLE).rows
    assert (mine["method"], plain["method"]) == ("sampled", "exact")
    exec(READER, names := {})
    assert mine["win_rate"] == evaluate(names["policy"], FIELD, RULES).win_rate
    assert chase("grade policy.py --feedback pages --json", TABLE).rows[0]["win_rate"] == mine["win_rate"]
    cells = chase("tournament policy.py pass --players 3 --games 500 --json").rows
    assert [(cell["agent"], cell["vs"]) for cell in cells] == list(product(["policy.py", "pass"], repeat=2))
    assert chase("play --watch --agent policy.py --seed 1", TABLE).status == 0


@pytest.mark.slow
def test_a_run_with_memory_is_trained_resumed_and_reported(chase, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 10_000)
    monkeypatch.setattr("agents.learning.training.QUICK_POINTS", 3)
    monkeypatch.setattr("agents.report.sections.READING_DECISIONS", 500_000)
    ran = chase("train --memory game --steps 400000 --out run", TABLE)
    names = [line.split()[0] for line in ran.out.split("Against field")[1].splitlines() if "%" in line]
    assert names[1:] == ["tuned", "memoryless", "run", "bayes", "oracle"]
    chase("train --resume --out run --memory round").refused("--memory game")
    assert chase("train --resume --out run --steps 420000").status == 0

    report = make_report("run")
    (section,), oracle = report.sections, report.rows[0]["optimum"]
    regrets = dict(section.regrets)
    assert list(regrets) == ["run", "memoryless", "bayes"]
    assert regrets["memoryless"].sum() == pytest.approx(oracle - section.readers[0].score.win_rate, rel=0.05)
    assert regrets["bayes"][2:].sum() < regrets["memoryless"][2:].sum() / 2
    assert report.rows[0]["win_rate"] > section.yardsticks.threshold.win_rate
    assert "Reading the table" in report.save("page").read_text(encoding="utf-8")
    assert next(csv.DictReader(Path("page/reading.csv").read_text().splitlines()))["round"] == "1"


@pytest.mark.slow
def test_the_other_learners_and_a_sweep(chase, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 2000)
    small = "--memory round --steps 500 --tables 64 --players 2 --counters 2"
    chase("train --algo tabular", small).refused("--memory", "ppo or dqn")
    assert chase("train --algo dqn --vs self --out dqn", small).status == 0
    assert chase("eval dqn dqn/model.zip --games 100").status == 0
    assert chase("sweep --seeds 0 --json --out sweep", small).rows[0]["method"] == "sampled"
    assert next(csv.DictReader(Path("sweep/summary.csv").read_text().splitlines()))["memory"] == "round"


@pytest.mark.slow
def test_a_stored_run_with_memory_scores_as_it_did_and_resumes(chase):
    shutil.copytree(FIXTURES / "format-3" / "memory", "run")
    closing = list(csv.DictReader(Path("run/curve.csv").read_text().splitlines()))[-1]
    assert evaluate("run").win_rate == pytest.approx(float(closing["win_rate"]), abs=1e-4)
    assert chase("train --resume --out run --steps 3000").status == 0
