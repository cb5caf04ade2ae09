"""A result belongs to its experiment."""

import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agents import Settings, evaluate, make_report, train
from agents.cli import sweep as sweep_command
from agents.cli import train as train_command
from agents.cli.flags import parse_flags
from agents.sweep import dispatch
from agents.sweep.jobs import write_files
from agents.sweep.worker import _opponents
from chase_env import Rules
from chase_env.players.policy import FunctionPolicy
from tests.agents.test_named_agent import S, write_policy
from tests.conftest import FIXTURES

TRAIN = f"train --algo tabular --steps 9000 {S}"
SWEEP = f"sweep --algo tabular --steps 9000 --out s --json {S}"


def summary():
    return list(csv.DictReader(Path("s/summary.csv").read_text().splitlines()))


@pytest.mark.slow
def test_an_edited_opponent_is_another_experiment_and_a_respelt_one_is_not(chase):
    rates = []
    for limit in (2, 9):
        write_policy("a", limit)
        ran = chase(SWEEP, "--seeds 0 --vs a/policy.py:play")
        assert "1 trained" in ran.err
        assert ran.rows[0]["headroom"] <= 1
        rates.append(ran.rows[0]["win_rate"])
    assert [float(row["win_rate"]) for row in summary()] == rates
    shutil.copytree("a", "b")
    assert "0 trained, 1 skipped" in chase(SWEEP, "--seeds 0 --vs ./b/policy.py").err


@pytest.mark.slow
def test_a_second_sweep_adds_to_the_summary(chase):
    Path("s").mkdir()
    Path("s/summary.csv").write_text("algo;players;vs;runs;win_rate;format\r\ndqn;7;'=x;5;0,25;1\r\n")
    for flags in ("--seeds 0 --vs pass swap", "--seeds 1 --vs pass"):
        assert chase(SWEEP, flags).rows[0]["runs"] == 1
    assert [(row["vs"], row["runs"]) for row in summary()] == [("'=x", "5"), ("pass", "2"), ("swap", "1")]
    assert summary()[0]["win_rate"] == "0.25"

    before = summary()
    next(Path("s").glob("*pass*seed0/curve.csv")).unlink()
    assert "0 trained" in chase(SWEEP, "--seeds 0 1 --vs pass").err
    assert summary() == before


def test_a_files_neighbours_travel_with_a_job(chase, monkeypatch, tmp_path):
    def elsewhere(jobs, cores):
        (job,) = jobs
        shutil.rmtree("a")
        write_files(tmp_path / "parcel", job.files)
        played.append(_opponents(job, tmp_path / "parcel"))
        return iter([(job, dispatch.Failure("not run"))])

    played = []
    write_policy("a", 4, "from a folder")
    monkeypatch.setattr("agents.sweep.sweep.on_local_cores", elsewhere)
    chase(SWEEP, "--seeds 0 --vs a/policy.py")
    opaque = FunctionPolicy("copy", played[0].swap_probability)
    assert evaluate(opaque, rules=Rules(2, 1)).win_rate == pytest.approx(
        evaluate("threshold:4", rules=Rules(2, 1)).win_rate
    )


@pytest.mark.slow
def test_a_curve_follows_its_opponent_by_content(chase):
    write_policy("a", 2)
    shutil.copytree(FIXTURES / "format-1" / "ppo", "rival")
    chase(TRAIN, "--vs rival/ --out by-run")
    chase(TRAIN, "--vs a/policy.py --out by-file")
    assert "learning-curves" in make_report("by-run", vs=Path("rival").resolve(), rules=Rules(2, 1)).figures
    assert chase("train --resume --out by-run --vs ./rival --steps 20000").status == 0
    assert make_report("by-file").sections[0].groups[0].typical.curve
    write_policy("a", 9)
    assert not make_report("by-file").sections[0].groups[0].typical.curve
    chase("train --resume --out by-file --steps 20000").refused("a/policy.py has changed since")


def test_a_format_1_run_shows_by_its_score_whether_its_opponent_is_the_same(chase):
    run = Path(shutil.copytree(FIXTURES / "format-1" / "tabular", "run"))
    for name in ("run.json", "curve.csv"):
        (run / name).write_text((run / name).read_text().replace("threshold:6", "a/policy.py:play"))
    for limit, has_curve in ((6, True), (9, False)):
        write_policy("a", limit)
        assert bool(make_report(run, vs="./a/policy.py:play").sections[0].groups[0].typical.curve) == has_curve


@pytest.mark.slow
def test_other_rules_or_a_copy_are_not_more_seeds(chase):
    for seed, king in enumerate(["skip", "stop"]):
        chase(TRAIN, f"--seed {seed} --king {king} --out runs/{king}")
    shutil.copytree("runs/skip", "runs/copy")
    assert [row["runs"] for row in make_report("runs", rules=Rules(2, 1)).rows] == [1, 1, 1]


def test_a_repeated_list_adds_up():
    flags = parse_flags(
        sweep_command.Flags, "sweep", ["--algo", "ppo", "--seed", "3", "--algos=dqn", "--seeds", "4", "5", "--json"]
    )
    assert (flags.algo, flags.seeds) == (("ppo", "dqn"), (3, 4, 5))
    flags = parse_flags(train_command.Flags, "train", ["--vs=random", "--n_steps", "3", "--vs=pass", "--n-steps", "3"])
    assert (flags.vs, flags.tuning.n_steps) == (("random", "pass"), 3)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("eval --vs random --vs pass", "--vs is given twice, as random and as pass"),
        ("train --players=3 --players 4", "--players is given twice"),
        ("train --hidden 8 --hidden 4", "--hidden is given twice"),
        ("eval --player 3", "did you mean --players?"),
        ("eval pass --vs", "--vs needs a value"),
    ],
)
def test_any_other_repeated_flag_is_refused(chase, command, words):
    chase(command).refused(words)


def test_specs_may_stand_anywhere(chase):
    assert [row["agent"] for row in chase("eval best --players 3 random --json pass").rows] == [
        "best",
        "random",
        "pass",
    ]


@pytest.mark.slow
def test_runs_in_threads_give_the_weights_of_their_seeds(tmp_path):
    def weights(name, seed):
        train(tmp_path / name, Settings(seed=seed, steps=6000, tables=64), Rules(2, 1))
        assert json.loads((tmp_path / name / "run.json").read_text())["seed"] == seed
        return (tmp_path / name / "weights.npz").read_bytes()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(weights, "ab", (1, 2))) == [weights("c", 1), weights("d", 2)]
