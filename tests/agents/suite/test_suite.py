import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from agents import evaluate, exploitability, run_suite, tournament
from agents.suite.tasks import TASKS, TEST_OPPONENTS, VERSION
from chase_env import ChaseVectorEnv, InputError, Rules
from tests.conftest import FIXTURES


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cutoff_by_seed(task, seed):
    return f"informed:{6 + seed}"


def test_version_1_is_frozen():
    def told(task):
        rules, reward, memory, vs = map(task.environment.get, ("rules", "reward", "memory", "opponents"))
        return rules, reward, memory, (vs.policies, vs.draw) if hasattr(vs, "draw") else vs, task.steps, task.self_play

    assert VERSION == 1
    assert {name: told(task) for name, task in TASKS.items()} == {
        "few-steps": (Rules(5, 3), "counter", None, "threshold:6", 32_768, False),
        "sparse": (Rules(3, 5), "win", None, "threshold:6", 500_000, False),
        "unseen": (Rules(4, 2), "counter", None, (("threshold:4", "threshold:8"), "table"), 125_000, False),
        "memory": (Rules(2, 20), "counter", "round", (("threshold:3", "threshold:9"), "table"), 1_000_000, False),
        "self-play": (Rules(3, 2), "counter", None, None, 100_000, True),
    }
    assert {name: (field.policies, field.draw) for name, field in TEST_OPPONENTS.items()} == {
        "unseen": (("threshold:3", "threshold:6", "threshold:9", "informed:7"), "table")
    }


def test_the_baselines_gaps_and_a_word_that_meets_only_the_training_opponents():
    def learn(task, seed):
        ChaseVectorEnv(2, **task.environment).reset(seed=seed)
        task.environment.clear()  # That must not reach the next call.
        return "tuned"

    card = run_suite([learn], seeds=1)
    assert (card.methods, card.tasks) == (["learn", "the best threshold", "tuned"], list(TASKS))
    assert (100 * card.gaps[1]).round(2).tolist() == [3.52, 2.86, 2.69, 5.13, 2.92]
    assert card.gaps[0] == pytest.approx(card.gaps[2])
    assert card.gaps[1, -1] == exploitability("threshold:7", Rules(3, 2))
    assert np.isnan(card.intervals).all()
    assert all(task.environment for task in TASKS.values())


def test_a_cell_is_the_tournaments_of_the_same_runs():
    card = run_suite({"mine": cutoff_by_seed}, "out", seeds=3, tasks=["unseen"])
    result = tournament([sorted(Path("out/mine/unseen").iterdir())], [TEST_OPPONENTS["unseen"]])
    score, (ceiling,) = result.scores[0][0], result.ceilings
    assert card.gaps[0, 0] == pytest.approx(ceiling - score.win_rate)
    assert card.intervals[0, 0] == pytest.approx(ceiling - np.array(score.interval[::-1]))
    assert result.trained == [[False]]


@pytest.mark.draws
def test_a_failure_empties_its_cell_alone_and_every_form_says_why(chase):
    def fragile(task, seed):
        return 1 / 0 if (task.name, seed) == ("sparse", 1) else "informed:7"

    card = run_suite({"my_5% $x$": fragile}, "out", seeds=3, tasks=["sparse", "self-play"])
    assert np.isnan(card.gaps).tolist() == [[True, False], [False, False], [False, False]]
    for text in str(card), card.to_markdown(), card.to_latex(), card.to_csv():
        assert "ZeroDivisionError" in text
    assert r"my\_5\% \$x\$ &  & 0.60 $\pm$0.00 \\" in card.to_latex()
    assert [row["runs"] for row in csv.DictReader(card.to_csv().splitlines())][:2] == ["0", "3"]
    assert card.figure.axes[0].get_xscale() == "log"
    assert imread("out/scorecard.png").std() > 0
    again = chase("suite", Path("out/my_5% $x$"), "--tasks sparse self-play --out out --csv")
    assert again.out == card.to_csv()


def test_an_agent_that_cannot_be_stored_still_has_its_score(caplog):
    class Stateful:
        state_size = 1

        def step(self, observations, states):
            return observations[:, 7] == 0, states

    card = run_suite({"a": lambda *_: Stateful()}, seeds=1, tasks=["unseen", "self-play"])
    ceiling, own = (evaluate(one, TEST_OPPONENTS["unseen"], Rules(4, 2)).win_rate for one in ("oracle", "threshold:7"))
    assert card.gaps[0, 0] == pytest.approx(ceiling - own, abs=0.002)
    assert "is recurrent" in card.records[1]["reason"]
    assert "has a score, but no policy" in caplog.text


def test_a_run_that_cannot_be_written_has_no_score(caplog):
    run_suite({"mine": cutoff_by_seed}, seeds=1, tasks=["self-play"])
    Path("runs/suite/mine/self-play/seed1").mkdir()
    (notes := Path("runs/suite/mine/self-play/seed1/notes.txt")).write_text("mine")
    card = run_suite({"mine": cutoff_by_seed}, seeds=2, tasks=["self-play"], overwrite=True)
    assert np.isnan(card.gaps[0, 0])
    assert "seed1 is not an empty folder" in card.records[0]["reason"]
    assert "has a score" not in caplog.text
    assert notes.read_text() == "mine"


def test_a_functions_earlier_runs_are_never_taken_for_new_ones():
    first = run_suite({"mine": cutoff_by_seed}, seeds=2, tasks=["self-play"])
    Path("runs/suite/mine/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        run_suite({"mine": cutoff_by_seed}, seeds=2, tasks=["self-play"])
    with pytest.raises(InputError, match="holds something else"):
        run_suite({"mine": "tabular"}, overwrite=True)
    second = run_suite({"mine": lambda *_: "pass"}, seeds=1, tasks=["self-play"], overwrite=True)
    assert second.gaps[0, 0] > 10 * first.gaps[0, 0]
    assert {path.name for path in Path("runs/suite/mine").glob("*/*")} == {"seed0"}
    assert Path("runs/suite/mine/notes.txt").exists()


def test_a_function_that_was_stopped_shows_no_score_of_its_first_seeds():
    def stopped(task, seed):
        if seed:
            raise KeyboardInterrupt
        return "pass"

    with pytest.raises(KeyboardInterrupt):
        run_suite([stopped], seeds=2, tasks=["self-play"])
    records = run_suite(["runs/suite/stopped"], tasks=["self-play", "sparse"]).records
    assert [one["reason"] for one in records[:2]] == ["it was stopped before it had finished", "it was not run"]


@pytest.mark.parametrize(
    ("methods", "arguments", "words"),
    [
        ([], {}, "needs a method"),
        (["a3c"], {}, "is no method"),
        (["ppo", "ppo"], {}, "one name"),
        ({"../up": cutoff_by_seed}, {}, "folder's name"),
        (["ppo"], {"seeds": 0}, "seeds"),
        (["ppo"], {"seeds": [-1]}, "seed"),
        (["ppo"], {"tasks": ["spars"]}, "few-steps"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(methods, arguments, words):
    with pytest.raises(InputError, match=words):
        run_suite(methods, **arguments)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_the_command_goes_on_and_trains_nothing_twice(chase, monkeypatch):
    monkeypatch.setitem(TASKS, "self-play", replace(TASKS["self-play"], steps=2048))
    monkeypatch.setattr("agents.learning.training.QUICK_POINTS", 2)
    command = "suite tabular --tasks self-play memory --json --seeds"
    alone, refused = chase(command, "3").rows[:2]
    run = Path("runs/suite/tabular/self-play/seed3")
    assert alone["gap"] == exploitability(run)
    assert "no cells for" in refused["reason"]
    written = (run / "run.json").stat().st_mtime_ns
    assert chase(command, "3 4").rows[0]["runs"] == 2
    assert chase(command, "3").rows[0] == alone
    assert (run / "run.json").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("change", "words"), [({"suite": 2}, "version 2"), ({"format": 2}, "in format 2"), ({"outcomes": 7}, "damaged")]
)
def test_stored_results_open_unless_they_are_of_another_version(chase, change, words):
    stored = Path(shutil.copytree(FIXTURES / "format-4" / "suite", "mine"))
    (row, *_) = chase("suite mine --tasks sparse --json").rows
    ceiling, own = (evaluate(one, rules=Rules(3, 5)).win_rate for one in ("best", "informed:6"))
    assert row["gap"] == pytest.approx(ceiling - own)
    (stored / "suite.json").write_text(json.dumps(json.loads((stored / "suite.json").read_text()) | change))
    chase("suite mine").refused("mine", words)
