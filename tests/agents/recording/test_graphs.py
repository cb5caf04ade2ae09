"""A torch module that is no plain stack of layers is stored as ONNX, at each log."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import RecurrentPPO
from torch import nn

from agents import ChaseVecEnv, Recorder, as_policy, evaluate, load_policy
from agents.runs.curve import read_curve
from chase_env import InputError, Rules
from chase_env.game.observation import observation_size
from tests.conftest import FIXTURES, ROOT
from tests.players import torch_network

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
    onnx.helper.set_model_props(model, {"format": "3"})
    onnx.save(model, graph)
    chase("eval run").refused(graph, "in format 3")
    onnx.save(model, graph, save_as_external_data=True, size_threshold=0)
    chase("eval run").refused(graph, "refers to other files")


class Actor(nn.Module):
    def __init__(self, players=2):
        super().__init__()
        self.layers = torch_network(players, nn.GELU)
        self.temperature = 1.0

    def forward(self, observations):
        return self.layers(observations) / self.temperature


@pytest.fixture
def exports(monkeypatch):
    """A list that gains an entry for each export."""
    calls, export = [], torch.onnx.export
    monkeypatch.setattr(torch.onnx, "export", lambda *args, **options: calls.append(1) or export(*args, **options))
    return calls


@pytest.mark.slow
def test_each_log_leaves_the_module_on_disk_and_it_is_exported_only_if_more_than_its_weights_change(tmp_path, exports):
    actor = Actor()
    policy = as_policy(actor, outputs="logits")
    run = Recorder(tmp_path, RULES)
    changes = [(lambda: None, 1), (lambda: actor.layers[-1].bias.data[1].add_(2), 1)]
    changes += [(lambda: setattr(actor, "temperature", 5.0), 2), (lambda: actor.layers.append(nn.Linear(2, 2)), 3)]
    for steps, (change, expected_exports) in enumerate(changes):
        change()
        run.log(steps, policy)
        assert evaluate(tmp_path).win_rate == pytest.approx(evaluate(policy, rules=RULES).win_rate, abs=1e-6)
        assert len(exports) == expected_exports
    assert (tmp_path / "policy.onnx").stat().st_size < 50_000
    more_counters = Rules(2, 4)
    expected = evaluate(policy, rules=more_counters).win_rate
    assert evaluate(tmp_path, rules=more_counters).win_rate == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_a_killed_loop_leaves_its_module_in_place_of_the_run_that_it_overwrote(tmp_path):
    with Recorder(tmp_path, RULES) as run:
        run.log(0, "swap")
    loop = f"""
import os, agents, chase_env
from tests.agents.recording.test_graphs import Actor
run = agents.Recorder({str(tmp_path)!r}, chase_env.Rules(2, 2), overwrite=True)
run.log(0, agents.as_policy(Actor(), outputs="logits"))
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", loop], cwd=ROOT).returncode in (-9, 9)
    expected = evaluate(as_policy(Actor(), outputs="logits"), rules=RULES).win_rate
    assert evaluate(tmp_path).win_rate == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_a_module_that_stops_matching_its_graph_is_refused_at_that_log_and_the_earlier_one_stays(tmp_path):
    network = nn.Sequential(nn.Linear(observation_size(2, "round"), 8), nn.GELU(), nn.Linear(8, 2)).bfloat16()
    nn.init.zeros_(network[-1].weight)
    nn.init.zeros_(network[-1].bias)
    policy = as_policy(network, outputs="logits", memory="round")
    with Recorder(tmp_path, RULES) as run:
        run.log(0, policy)
        nn.init.normal_(network[-1].weight, std=5)
        with pytest.raises(InputError, match=r"half precision.*\.float\(\)"):
            run.log(1, policy)
    assert evaluate(tmp_path, games=500).win_rate == evaluate("random", rules=RULES, games=500).win_rate


@pytest.mark.slow
def test_a_module_that_cannot_be_exported_is_tried_once_and_stored_as_its_answers(tmp_path, exports):
    class Refuses(Actor):  # A branch on the input would not serve: torch 2.8 exports the side that it takes.
        def forward(self, observations):
            assert not torch.compiler.is_exporting()
            return super().forward(observations)

    policy = as_policy(Refuses(), outputs="logits")
    with Recorder(tmp_path, RULES) as run:
        run.log(0, policy)
        run.log(1, policy)
    assert (run.record.policy, len(exports)) == ("written", 1)
    assert evaluate(tmp_path).win_rate == pytest.approx(evaluate(policy, rules=RULES).win_rate, abs=1e-6)


def test_without_onnx_a_module_is_stored_as_its_answers(tmp_path, monkeypatch):
    monkeypatch.setattr("chase_env.libraries.is_installed", lambda library: library != "onnxruntime")
    with Recorder(tmp_path, RULES) as run:
        run.log(0, as_policy(Actor(), outputs="logits"))
    assert run.record.policy == "written"


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_a_scripted_module_that_is_too_large_for_stored_answers_is_told_what_to_log(tmp_path):
    with Recorder(tmp_path, LARGE) as run, pytest.raises(InputError, match="log the module that it was scripted from"):
        run.log(0, as_policy(torch.jit.script(torch_network(7)), outputs="logits"))


def test_a_graph_in_format_2_scores_as_it_did_and_any_damage_is_refused(chase):
    graph = Path(shutil.copytree(FIXTURES / "format-4" / "actor", "run"), "policy.onnx")
    assert evaluate("run").win_rate == pytest.approx(read_curve(graph.with_name("curve.csv"))[-1].win_rate, abs=1e-6)
    content = graph.read_bytes()
    for start in range(0, len(content) - 64, 257):
        damaged = content[:start] + bytes(64) + content[start + 64 :]
        graph.write_bytes(damaged)
        if damaged != content:
            chase("eval run").refused(graph, "damaged")


def with_nodes(graph, nodes, constants):
    """Make the graph's outputs depend on what these nodes compute, which they must call `extra`."""
    model = onnx.load(graph)
    last = next(node for node in model.graph.node if "outputs" in node.output)
    last.output[list(last.output).index("outputs")] = "before"
    model.graph.node.extend([*nodes, onnx.helper.make_node("Add", ["before", "extra"], ["outputs"])])
    model.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in constants.items())
    onnx.save(model, graph)


def test_a_graph_with_a_loop_is_refused(chase, graph):
    make_node, kinds = onnx.helper.make_node, onnx.TensorProto
    names = {"turn": kinds.INT64, "go": kinds.BOOL, "sum": kinds.FLOAT, "go_on": kinds.BOOL, "new_sum": kinds.FLOAT}
    values = [onnx.helper.make_tensor_value_info(name, kind, []) for name, kind in names.items()]
    steps = [make_node("Identity", ["go"], ["go_on"]), make_node("Identity", ["sum"], ["new_sum"])]
    body = onnx.helper.make_graph(steps, "body", values[:3], values[3:])
    loop = make_node("Loop", ["", "always", "zero"], ["extra"], body=body)
    with_nodes(graph, [loop], {"always": np.array(True), "zero": np.array(0, np.float32)})
    chase("eval run").refused(graph, "it has a loop")


def test_a_graph_that_asks_for_gigabytes_is_refused(chase, graph):
    make_node = onnx.helper.make_node
    nodes = [make_node("ConstantOfShape", ["size"], ["huge"]), make_node("ReduceSum", ["huge"], ["extra"])]
    with_nodes(graph, nodes, {"size": np.array([2_000_000_000])})
    chase("eval run").refused("may use 1 GB")
