from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from agents import (
    Recorder,
    Settings,
    evaluate,
    train,
)
from agents.learning.settings import settings_of
from agents.runs.record import read_record
from chase_env import Field, Rules, decode
from tests.conftest import FIXTURES

SMALL = Rules(3, 2)


@pytest.mark.slow
def test_seats_and_fields_from_python(tmp_path):
    seats = ["threshold:9", lambda seen: decode(seen).card <= 2]
    trained = train(tmp_path / "a", Settings(algo="tabular", steps=1, vs=seats), SMALL)
    assert trained.results[0].score == evaluate(tmp_path / "a", seats)
    with Recorder(tmp_path / "b", SMALL, vs=Field(seats)) as run:
        run.log(0, "informed:6")
    assert run.results[0].score == evaluate("informed:6", Field(seats), SMALL)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--steps 0", "--steps must be 1 to"),
        ("--steps 99999999999999", "--steps must be 1 to"),
        ("--seed -1", "--seed must be 0 to"),
        ("--tables 1000000", "--tables must be 1 to 100,000"),
        ("--tables 100000 --n-steps 1000", "must be at most"),
        ("--algo dqn --buffer-size 99999999", "--buffer-size must be at most"),
        ("--learning-rate nan", "--learning-rate must be a number from 0 to 1"),
        ("--algo tabular --epochs 3", "--epochs does not apply to tabular"),
        ("--vs self --n-steps 4", "at least 15"),
        ("--algo dqn --hidden 1024 1024 --batch-size 200000", "needs over 1 GB"),
        ("--hidden 0", "width must be 1 to"),
        ("--players 11 --vs best", "best is limited to 10 players"),
        ("--resume", "no run in run to resume"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(chase, flags, words):
    chase("train --out run", flags).refused(words)
    assert not Path("run").exists()


@pytest.mark.slow
def test_a_programs_view_of_settings_and_outcomes(tmp_path):
    settings = Settings(reward="counter", steps=100, tables=8, algo="tabular")
    record = train(tmp_path, settings, Rules(2, 1)).record
    assert record.settings == settings.completed(Rules(2, 1))
    assert (record.settings.tables, record.settings.vs, record.settings.exploration) == (8, "threshold:6", 1.0)


def test_settings_are_keywords_and_a_list_under_vs_is_one_opponent_a_seat():
    for old_call in (lambda: Settings("counter"), lambda: Settings(seats=["pass", "swap"])):
        with pytest.raises(TypeError):
            old_call()
    assert Settings(vs=["pass", "swap"]).completed(SMALL).scored_against() == ["pass", "swap"]
    with pytest.raises(ValueError, match=r"4 other seats.*chase_env\.Field"):
        Settings(vs=["pass", "swap"]).completed(Rules())


def test_numpys_integers_are_whole_numbers(tmp_path):
    assert Settings(hidden=np.array([8, 4]), seed=np.int32(1)).config(SMALL).hidden == (8, 4)
    with Recorder(tmp_path, SMALL, seed=np.int64(2), config={"width": np.int64(8)}) as run:
        run.log(np.int64(5), "pass")
    assert (run.record.config, run.record.seed, run.record.steps_done) == ({"width": 8}, 2, 5)


@pytest.mark.parametrize("algo", ["ppo", "dqn", "tabular"])
@pytest.mark.parametrize("given", [{}, {"reward": "win"}, {"vs": "self"}])
@pytest.mark.parametrize("rules", [Rules(2, 1), Rules(), Rules(12, 4)], ids=str)
def test_the_defaults_follow_the_budget_and_a_full_run_has_the_usual_ones(algo, given, rules):
    usual = Settings(algo=algo, **given).config(rules)
    assert Settings(algo=algo, steps=usual.steps, **given).config(rules) == usual
    assert Settings(algo=algo, steps=2 * usual.steps, **given).config(rules) == replace(usual, steps=2 * usual.steps)
    for steps in (1, 50, 4000, 30_000, usual.steps // 3):
        config = Settings(algo=algo, steps=steps, **given).config(rules)
        assert config.tables < usual.tables
        assert steps < 4000 or config.tables * config.steps_between_updates <= steps / 10


def test_an_older_short_run_keeps_the_settings_that_it_trained_with():
    settings = settings_of(read_record(FIXTURES / "format-1" / "ppo"))
    assert settings.steps < 100_000
    assert (settings.clip_range, settings.weight_decay) == (0.2, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("steps", "least"), [(30_000, 0.233), (100_000, 0.236)])
def test_a_quick_run_beats_the_best_threshold_by_far(tmp_path, few_games, steps, least):
    assert train(tmp_path, Settings(steps=steps)).results[0].score.win_rate >= least


def test_a_short_run_of_self_play_ends_with_the_usual_entropy():
    for vs, is_raised in (("self", False), ("threshold:6", True)):
        usual, short = (Settings(vs=vs, steps=steps).config(Rules()) for steps in (None, 50_000))
        assert short.entropy > usual.entropy
        assert (short.final_entropy > usual.final_entropy) == is_raised
