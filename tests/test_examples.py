import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from chase_env import Rules
from tests.conftest import ROOT

BEST_THRESHOLD = 20.42


def first_percentage(chase, capsys, monkeypatch, name, length):
    monkeypatch.setattr(sys, "argv", [name, str(length)])
    runpy.run_path(str(ROOT / "examples" / name))
    return float(re.search(r"([\d.]+)%", capsys.readouterr().out)[1])


@pytest.mark.slow
def test_my_policy_beats_every_threshold(chase):
    (row,) = chase("eval --json", ROOT / "examples" / "my_policy.py:Careful").rows
    assert row["headroom"] > 0.8


@pytest.mark.slow
def test_plain_sb3_learns(chase, capsys, monkeypatch):
    assert first_percentage(chase, capsys, monkeypatch, "plain_sb3.py", 12_000) > 10  # Random play wins 1.8%.


@pytest.mark.slow
def test_reinforce_beats_the_best_threshold(chase, capsys, monkeypatch):
    assert first_percentage(chase, capsys, monkeypatch, "reinforce.py", 300) > BEST_THRESHOLD


@pytest.mark.slow
def test_self_play_leaves_less_to_exploit_than_a_threshold(chase, capsys, monkeypatch):
    assert first_percentage(chase, capsys, monkeypatch, "self_play.py", 300) < 1.5  # threshold:6 gives away 3.0%.


@pytest.mark.slow
def test_q_learning_nears_value_iteration(chase, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["value_iteration.py", "5000"])
    runpy.run_path(str(ROOT / "examples" / "value_iteration.py"))
    planned, learned, best = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    assert 30 < learned < planned < best < planned + 0.1
    assert Path("q-learning.png").exists()


def run_notebook(name, **parameters):
    names = {}
    for cell in json.loads((ROOT / "examples" / name).read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", ()):
            if "runs" in names:
                names["runs"].rmdir()
            names.update(parameters)
    return names


@pytest.mark.slow
def test_the_critic_notebook_finds_larger_batches_truer(chase):
    few, many = run_notebook("critic.ipynb", STEPS=5000, BATCHES=[8, 4096], REPEATS=2)["found"]
    assert few[0]["return"] < 0.9 < many[0]["return"] < many[0]["the true advantage"]


@pytest.mark.slow
def test_the_dqn_notebook_runs_from_top_to_bottom(chase):
    names = run_notebook("own_dqn.ipynb", rules=Rules(3, 2), STEPS=400_000, runs=Path("runs"))
    report = names["report"]
    assert [(row["agent"], row["headroom"] > 0.5) for row in report.rows] == [("my DQN", True), ("PPO", True)]
    assert [line.get_label() for line in report.figures["learning-curves"].axes[0].get_lines()][:2] == ["my DQN", "PPO"]


def test_draw_table_saves_a_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["draw_table.py", str(tmp_path / "table.png")])
    runpy.run_path(str(ROOT / "examples" / "draw_table.py"))
    assert imread(tmp_path / "table.png").shape[:2] == (400, 560)


@pytest.mark.slow
def test_fictitious_play_leaves_less_and_less_to_exploit(chase, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["fictitious_play.py", "10"])
    curve = runpy.run_path(str(ROOT / "examples" / "fictitious_play.py"))["exploitability"]
    assert 0 < curve[-1] < curve[0] / 20
    assert Path("fictitious-play.png").exists()


@pytest.mark.slow
def test_recurrent_ppo_trains_and_is_scored(chase, capsys, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 500)
    monkeypatch.setattr(sys, "argv", ["recurrent_ppo.py", "1", "2"])
    runpy.run_path(str(ROOT / "examples" / "recurrent_ppo.py"))
    assert "is recurrent" in capsys.readouterr().out


@pytest.mark.slow
def test_the_gru_learns(chase, capsys, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 4000)
    monkeypatch.setattr(sys, "argv", ["gru_reader.py", "4", "2"])
    runpy.run_path(str(ROOT / "examples" / "gru_reader.py"), run_name="__main__")
    assert float(re.search(r"([\d.]+)%", capsys.readouterr().out)[1]) > 62  # The best threshold wins 64%.


@pytest.mark.slow
def test_the_actor_critic_beats_the_best_threshold_in_the_suite(chase, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["through_the_suite.py", "1", "few-steps"])
    runpy.run_path(str(ROOT / "examples" / "through_the_suite.py"))
    own, threshold, _ = map(float, re.findall(r"\d\.\d\d", capsys.readouterr().out))
    assert own < threshold / 2


@pytest.mark.slow
def test_independent_q_learners_each_beat_the_best_threshold(chase, capsys, monkeypatch):
    example = ROOT / "examples" / "independent_q.py"
    monkeypatch.setattr(sys, "argv", [example.name, "10000"])
    runpy.run_path(str(example))
    *learners, threshold, _, best = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    assert len(learners) == 3
    assert threshold < min(learners) <= max(learners) < best
    assert len(example.read_text(encoding="utf-8").splitlines()) <= 60


@pytest.mark.slow
def test_when_learning_pays_gives_each_rules_exact_gap(chase, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["when_learning_pays.py", "1"])
    runpy.run_path(str(ROOT / "examples" / "when_learning_pays.py"))
    assert "| 66.35% | 4.56 | 0.94 | 0.56 |" in capsys.readouterr().out.splitlines()[-1]
