import csv
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from matplotlib.image import imread

import chase_env
from agents import (
    ChaseVecEnv,
    Settings,
    TabularEnv,
    Task,
    as_policy,
    evaluate,
    exploitability,
    run_suite,
    tournament,
    train,
)
from agents.runs.curve import read_curve
from agents.runs.record import read_record
from agents.suite.tasks import TASKS, TEST_OPPONENTS, VERSION
from chase_env import ChaseVectorEnv, EverySeatEnv, InputError, OneSeatEnv, Rules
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
        "whole-game": (Rules(3, 10), "win", None, ["threshold:9", "pass"], 2_000_000, False),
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
    assert (100 * card.gaps[1]).round(2).tolist() == [3.52, 2.86, 2.69, 5.13, 2.92, 4.56]
    assert card.gaps[0] == pytest.approx(card.gaps[2])
    assert round(100 * card.gaps[2, 5], 2) == 0.94
    assert card.gaps[1, 4] == exploitability("threshold:7", Rules(3, 2))
    assert np.isnan(card.intervals).all()
    assert all(task.environment for task in TASKS.values())


def test_a_cell_is_the_tournaments_of_the_same_runs():
    card = run_suite({"mine": cutoff_by_seed}, "out", seeds=3, tasks=["unseen"])
    result = tournament([sorted(Path("out/mine/unseen").iterdir())], [TEST_OPPONENTS["unseen"]])
    score, (ceiling,) = result.scores[0][0], result.ceilings
    assert card.gaps[0, 0] == pytest.approx(ceiling - score.win_rate)
    assert card.intervals[0, 0] == pytest.approx(np.maximum(ceiling - np.array(score.interval[::-1]), 0))
    assert result.trained == [[False]]


@pytest.mark.draws
def test_a_failure_empties_its_cell_alone_and_every_form_says_why(chase):
    def fragile(task, seed):
        return 1 / 0 if (task.name, seed) == ("sparse", 1) else "informed:7"

    card = run_suite({"my_5% $x$": fragile}, "out", seeds=3, tasks=["sparse", "self-play"])
    assert np.isnan(card.gaps).tolist() == [[True, False], [False, False], [False, False]]
    for text in str(card), card.to_markdown(), card.to_latex(), card.to_csv():
        assert "ZeroDivisionError" in text
    assert r"my\_5\% \$x\$ & 3 &  & 0.60 (0.60--0.60){*} \\" in card.to_latex()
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


TINY = Task("tiny", {"rules": Rules(2, 1), "reward": "counter"}, 1000)
RUN = Path("runs/suite/mine/tiny/seed0")


def on_tiny(learn, seeds=1, **options):
    return run_suite({"mine": learn}, seeds=seeds, tasks=[TINY], **options)


def stored_gaps():
    return run_suite(["runs/suite/mine"], tasks=[TINY]).seed_gaps[0, 0].tolist()


def take_steps(env, steps):
    env.reset(seed=0)
    for _ in range(steps):
        env.step(np.zeros(env.num_envs, int))


def in_one_seat(environment, make=OneSeatEnv):
    env = make(**environment)
    for _ in range(40):  # Against these opponents, a pass ends most games at once.
        env.reset()
        env.step(0)


def in_the_pettingzoo_loop(environment):
    env = chase_env.env(rules=environment["rules"])
    for _ in range(20):
        env.reset()
        env.step(0)
        env.step(0)


def in_sb3s_environment(environment):
    env = ChaseVecEnv(8, **environment)
    env.reset()
    for _ in range(5):
        env.step(np.zeros(8, int))


@pytest.mark.parametrize(
    "take_40_steps",
    [
        lambda environment: take_steps(ChaseVectorEnv(8, **environment), 5),
        lambda environment: take_steps(EverySeatEnv(4, rules=environment["rules"]), 10),
        in_one_seat,
        lambda environment: in_one_seat(
            environment, lambda **given: gymnasium.make("chase_env/ChaseTheAce-v0", **given)
        ),
        lambda environment: in_one_seat({"rules": environment["rules"]}, TabularEnv),
        lambda environment: take_steps(gymnasium.make_vec("chase_env/ChaseTheAce-v0", 40, "sync", **environment), 1),
        in_the_pettingzoo_loop,
        in_sb3s_environment,
    ],
)
def test_every_environment_counts_its_steps_and_scoring_counts_none(take_40_steps):
    def learn(task, seed):
        take_40_steps(task.environment)
        evaluate(lambda seen: 0, rules=task.environment["rules"], games=10)
        return "pass"

    card = on_tiny(learn)
    assert card.steps[0, 0] == read_record(RUN).steps_done == 40
    assert "not counted" not in str(card)


def test_an_action_that_a_reset_ignores_is_no_step():
    def learn(task, seed):
        env = ChaseVectorEnv(10, autoreset_mode="NextStep", **task.environment)
        env.reset(seed=0)
        ended.append(env.step(np.zeros(10, int))[2].sum())
        env.step(np.zeros(10, int))
        return "pass"

    ended = []
    assert on_tiny(learn).steps[0, 0] == 20 - ended[0] < 20


def test_a_function_that_yields_has_a_curve_with_its_own_steps_and_seconds():
    def learn(task, seed):
        env = ChaseVectorEnv(10, **task.environment)
        for cutoff in (2, 9, 7):
            take_steps(env, 3)
            time.sleep(0.1)
            yield f"threshold:{cutoff}"

    card = on_tiny(learn)
    curve = read_curve(RUN / "curve.csv")
    assert [point.steps for point in curve] == [30, 60, 90]
    assert read_record(RUN).seconds == curve[-1].seconds >= 0.3
    best, last = (evaluate(agent, rules=Rules(2, 1)).win_rate for agent in ("best", "threshold:7"))
    assert card.gaps[0, 0] == pytest.approx(best - last)


def test_steps_that_were_not_counted_are_not_made_up():
    card = on_tiny(cutoff_by_seed)
    assert np.isnan(card.steps).all()
    assert "Its steps were not counted" in str(card)
    assert (read_record(RUN).steps_done, read_record(RUN).config["steps"]) == (0, "not counted")


@pytest.mark.parametrize(("steps", "has_a_cell"), [(110, True), (111, False)])
def test_a_run_that_passes_its_budget_by_over_a_tenth_keeps_its_folder_and_gets_no_cell(steps, has_a_cell):
    card = on_tiny(lambda task, _: take_steps(ChaseVectorEnv(10, **task.environment), steps) or "pass")
    assert np.isfinite(card.gaps[0, 0]) == has_a_cell
    assert ("it took 1,110 steps, and the task allows 1,000" in str(card)) != has_a_cell
    assert evaluate(RUN) == evaluate("pass", rules=Rules(2, 1))


def test_resume_trains_only_what_is_not_finished():
    def learn(task, seed):
        trained.append((task.name, seed))
        if trained == [("tiny", 0), ("tiny", 1)]:
            raise KeyboardInterrupt
        return cutoff_by_seed(task, seed)

    trained = []
    with pytest.raises(KeyboardInterrupt):
        on_tiny(learn, seeds=2)
    with pytest.raises(InputError, match=r"resume=True.*overwrite=True"):
        on_tiny(learn, seeds=2)
    card = run_suite({"mine": learn}, seeds=np.arange(3), tasks=[TINY, replace(TINY, name="again")], resume=True)
    assert trained[2:] == [("tiny", 1), ("tiny", 2), ("again", 0), ("again", 1), ("again", 2)]
    assert card.seed_gaps.shape == (3, 2, 3)
    assert card.seed_gaps[0, 0].tolist() == card.seed_gaps[0, 1].tolist() == stored_gaps()
    with pytest.raises(InputError, match="holds something else"):
        run_suite({"mine": "tabular"}, overwrite=True)


def test_overwrite_replaces_only_the_runs_asked_for_and_only_once_each_is_ready():
    def fails_at(failing_seed):
        return lambda task, seed: 1 / 0 if seed == failing_seed else "pass"

    first = on_tiny(cutoff_by_seed, seeds=3).seed_gaps[0, 0].tolist()
    assert "ZeroDivisionError" in str(on_tiny(fails_at(0), seeds=3, overwrite=True))
    assert stored_gaps() == first
    on_tiny(fails_at(1), seeds=3, overwrite=True)
    assert "replaced only some of its seeds" in str(run_suite(["runs/suite/mine"], tasks=[TINY]))
    (passing, *others) = on_tiny(fails_at(None), seeds=3, resume=True).seed_gaps[0, 0]
    assert others == [passing, passing]
    on_tiny(cutoff_by_seed, seeds=[1], overwrite=True)
    assert stored_gaps() == [passing, first[1], passing]


def test_a_users_own_files_in_a_runs_folder_are_no_obstacle_and_stay():
    def learn(task, seed):
        for name in ("model.pt", "weights.npz"):
            (RUN / name).write_text("mine")
        return "swap"

    for overwrite in (False, True):
        assert np.isfinite(on_tiny(learn, overwrite=overwrite).gaps[0, 0])
        assert evaluate(RUN) == evaluate("swap", rules=Rules(2, 1))
    assert [(RUN / name).read_text() for name in ("model.pt", "your-weights.npz", "your-your-weights.npz")] == [
        "mine"
    ] * 3


def test_several_calls_may_fill_one_folder_at_once():
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda seed: on_tiny(cutoff_by_seed, seeds=[seed], resume=True), range(3)))
    assert stored_gaps() == on_tiny(cutoff_by_seed, seeds=3, out="alone").seed_gaps[0, 0].tolist()


def test_a_function_that_changes_the_working_folder_has_its_results_in_one_place(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    on_tiny(lambda *_: os.chdir(tmp_path / "elsewhere") or "pass", seeds=2)
    assert not list((tmp_path / "elsewhere").iterdir())
    assert len(stored_gaps()) == 2


def test_an_agent_may_not_be_told_more_than_its_task_tells():
    def learn(task, seed):
        return as_policy(lambda seen: chase_env.decode(seen).card <= 7, memory="game")

    card = run_suite([learn], seeds=1, tasks=["memory"])
    assert "memory='game', and this task gives memory='round'" in card.records[0]["reason"]


def test_tasks_of_one_name_are_never_mixed():
    on_tiny(cutoff_by_seed)
    other = replace(TINY, environment={"rules": Rules(2, 1), "reward": "counter", "opponents": "swap"})
    with pytest.raises(InputError, match="is of another task called tiny"):
        run_suite({"mine": cutoff_by_seed}, seeds=2, tasks=[other], resume=True)
    assert "another task of this name" in str(run_suite(["runs/suite/mine"], tasks=[other]))
    card = run_suite({"mine": cutoff_by_seed}, seeds=1, tasks=other, overwrite=True)
    best, own = (evaluate(agent, "swap", Rules(2, 1)).win_rate for agent in ("best", "informed:6"))
    assert card.gaps[0, 0] == pytest.approx(best - own)


def test_a_cell_has_its_range_and_no_gap_is_negative():
    card = on_tiny(lambda task, seed: ["best", "best", "pass"][seed], seeds=3)
    worst = 100 * card.seed_gaps[0, 0, 2]
    assert f"mine                 3       {worst / 3:.2f} (0.00\N{EN DASH}{worst:.2f})" in str(card)
    assert card.intervals[0, 0, 0] == 0
    assert len(card.figure.axes[0].get_lines()[1].get_xdata()) == 3


def test_the_folders_figure_has_every_method_and_task_in_it(monkeypatch):
    drawn = []
    monkeypatch.setattr("agents.suite.figure.draw_gaps", lambda methods, tasks, *_: drawn.append((methods, tasks)))
    on_tiny(cutoff_by_seed)
    run_suite({"second": cutoff_by_seed}, seeds=1, tasks=["self-play"])
    assert drawn[-1] == (["second", "mine", "the best threshold", "tuned"], ["self-play", "tiny"])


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
        ({"Tuned": cutoff_by_seed}, {}, "a baseline called"),
        (["ppo"], {"resume": True, "overwrite": True}, "one of the two"),
        (["ppo"], {"tasks": [TINY, replace(TINY, steps=5)]}, "one name"),
        (["ppo"], {"tasks": [replace(TINY, name="a/b")]}, "folder's name"),
        (["ppo"], {"tasks": [replace(TINY, steps=0)]}, "steps must be"),
        (["ppo"], {"tasks": [Task("big", {"players": 20}, 10)]}, "limited to"),
        (["ppo"], {"tasks": [Task("typo", {"oponents": "pass"}, 10)]}, "oponents"),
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
    assert 2048 <= alone["steps"] <= 1.1 * 2048

    train(run, Settings(steps=5000), resume=True)
    stored = Path("runs/suite/tabular/suite.json").read_text()
    chase(command, "3 5").refused("seed3 has other settings or steps", "--overwrite")
    assert Path("runs/suite/tabular/suite.json").read_text() == stored
    assert chase(command, "3 --overwrite").rows[0] == alone


@pytest.mark.parametrize(
    ("change", "words"), [({"suite": 2}, "version 2"), ({"format": 3}, "in format 3"), ({"outcomes": 7}, "damaged")]
)
@pytest.mark.parametrize("sample", ["suite", "suite-2"])
def test_stored_results_open_unless_they_are_of_another_version(chase, sample, change, words):
    stored = Path(shutil.copytree(FIXTURES / "format-4" / sample, "mine"))
    (row, *_) = chase("suite mine --tasks sparse --json").rows
    ceiling, own = (evaluate(one, rules=Rules(3, 5)).win_rate for one in ("best", "informed:6"))
    assert row["gap"] == pytest.approx(ceiling - own)
    (stored / "suite.json").write_text(json.dumps(json.loads((stored / "suite.json").read_text()) | change))
    chase("suite mine").refused("mine", words)


def test_results_in_format_1_gain_seeds_and_keep_their_own():
    shutil.copytree(FIXTURES / "format-4" / "suite", "runs/suite/mine")
    card = run_suite({"mine": lambda *_: "informed:7"}, seeds=2, tasks=["sparse"], resume=True)
    assert card.seed_gaps[0, 0].round(4).tolist() == [0.0205, 0.0017]
