"""A torch module that neither plain weights nor a table can hold is stored as ONNX."""

import os
import pickle
import shutil
from pathlib import Path

import onnx
import pytest
import torch
from sb3_contrib import RecurrentPPO
from torch import nn

from agents import ChaseVecEnv, Recorder, as_policy, evaluate, load_policy
from agents.runs.curve import read_curve
from chase_env import InputError, Rules
from chase_env.game.observation import observation_size
from tests.conftest import FIXTURES

RULES = Rules(2, 2)
LARGE = Rules(7, 1)


class Gru(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(observation_size(2, "round"), 2)

    def forward(self, observations, states):
        states = self.cell(observations, states)
        return 5 * states, states


class Branching(Gru):
    def forward(self, observations, states):
        return super().forward(observations, -states if observations.sum() > 0 else states)


class OtherwiseWhenExported(Gru):
    def forward(self, observations, states):
        logits, states = super().forward(observations, states)
        return logits, -states if torch.compiler.is_exporting() else states


class Coin(nn.Sequential):
    def forward(self, observations):
        return torch.distributions.Bernoulli(logits=super().forward(observations)[:, 0])


def recurrent(kind, greedy=False):
    return as_policy(kind(), outputs="logits", state_size=2, memory="round", greedy=greedy)


def lstm():
    options = {"lstm_hidden_size": 3, "n_lstm_layers": 2, "net_arch": [], "ortho_init": False}
    return RecurrentPPO("MlpLstmPolicy", ChaseVecEnv(2, rules=RULES), policy_kwargs=options)


@pytest.fixture(autouse=True)
def few_games(monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 500)
    torch.manual_seed(0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "rules"),
    [(lambda: recurrent(Gru, True), RULES), (lstm, RULES), (lambda: Coin(nn.Linear(observation_size(7), 1)), LARGE)],
)
def test_the_folder_plays_as_the_module_did_and_can_be_an_opponent(tmp_path, make, rules):
    agent = make()
    with Recorder(tmp_path, rules) as run:
        run.log(1, agent)
    assert evaluate(tmp_path, "random", games=2000) == evaluate(agent, "random", rules, games=2000)
    opponent = pickle.loads(pickle.dumps(load_policy(tmp_path)))
    assert evaluate("pass", opponent, games=2000) == evaluate("pass", agent, rules, games=2000)
    assert not any(word in (tmp_path / "policy.onnx").read_bytes() for word in (b".py", os.fsencode(Path.cwd())))
    with Recorder(tmp_path, rules, overwrite=True) as run:
        run.log(1, as_policy(nn.Linear(observation_size(rules.players), 1), outputs="logits"))
    assert not (tmp_path / "policy.onnx").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "why"), [(Branching, "ONNX"), (OtherwiseWhenExported, "otherwise as ONNX")])
def test_a_module_that_cannot_be_stored_is_refused_at_its_first_log(tmp_path, kind, why):
    with Recorder(tmp_path, RULES) as run, pytest.raises(InputError, match=f"{why}.*keep_policy=False"):
        run.log(1, recurrent(kind))
    assert run.curve == []


@pytest.fixture
def graph(chase):
    return Path(shutil.copytree(FIXTURES / "format-4" / "gru", "run"), "policy.onnx")


def test_a_format_4_run_scores_as_it_did_and_reports_to_nobody(graph, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    closing = read_curve(graph.with_name("curve.csv"))[-1]
    low, high = evaluate("run", games=20_000).interval
    assert low < closing.win_rate < high
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_graph_that_is_damaged_newer_or_reads_other_files_is_refused(chase, graph):
    model = onnx.load(graph)
    graph.write_bytes(graph.read_bytes()[:-40])
    chase("eval run").refused(graph, "damaged")
    onnx.helper.set_model_props(model, {"format": "2"})
    onnx.save(model, graph)
    chase("eval run").refused(graph, "in format 2")
    onnx.save(model, graph, save_as_external_data=True, size_threshold=0)
    chase("eval run").refused(graph, "refers to other files")
