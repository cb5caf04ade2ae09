import csv
import json
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client

from tests.conftest import FIXTURES, TINY_TABLE
from tests.policy_files import write_policy
from tests.processes import CHASE, posix_only, started, wait_until

SWEEP = f"sweep --algo tabular --steps 9000 --out s --json {TINY_TABLE}"
SMALL = "sweep --algo tabular --steps 20000 --players 2 --counters 2 --json"
QUICK = "--tables 1000"  # With more, each run's process would compile the engine for its table.
# An opponent that ends its run's process, or waits, when a file in the test's folder says so.
MOODY = """
import os, pathlib, psutil, time
HERE = pathlib.Path({here!r})

def agent(observations):
    if os.environ.get("CHASE_THREADS") == "1":
        try:
            (HERE / "crash").unlink()
            os.kill(os.getppid(), 9)
        except FileNotFoundError:
            (HERE / f"started-by-{{psutil.Process().parent().ppid()}}").touch()
        while (HERE / "wait").exists():
            time.sleep(0.05)
    return observations[:, 6] == 0
"""


def summary():
    return list(csv.DictReader(Path("s/summary.csv").read_text().splitlines()))


@pytest.mark.slow
def test_an_edited_opponent_is_another_experiment_and_a_respelt_one_is_not(chase):
    rates = []
    for limit in (2, 9):
        write_policy("a", limit)
        ran = chase(SWEEP, "--seeds 0 --vs a/policy.py:policy")
        assert "1 trained" in ran.err
        assert ran.rows[0]["headroom"] <= 1
        rates.append(ran.rows[0]["win_rate"])
    assert [float(row["win_rate"]) for row in summary()] == rates
    shutil.copytree("a", "b")
    assert "0 trained, 1 skipped" in chase(SWEEP, "--seeds 0 --vs ./b/policy.py").err


@pytest.mark.slow
def test_a_second_sweep_adds_to_the_summary(chase):
    Path("s").mkdir()
    Path("s/summary.csv").write_bytes(b"algo;players;vs;runs;win_rate;format\r\ndqn;7;'=x;5;0,25;1\r\n")
    for flags in ("--seeds 0 --vs pass swap", "--seeds 1 --vs pass"):
        row = chase(SWEEP, flags).rows[0]
        assert (row["runs"], row["interval"]) == (1, None)
    runs = list(csv.DictReader(Path("s/runs.csv").read_text().splitlines()))
    assert [(run["vs"], run["seed"], run["counters"], run["steps"]) for run in runs] == [
        (vs, seed, "1", "9000") for vs, seed in (("pass", "0"), ("swap", "0"), ("pass", "1"))
    ]
    assert (
        float(runs[1]["win_rate"]) == chase("eval --json --vs swap", Path("s", runs[1]["folder"])).rows[0]["win_rate"]
    )
    assert [row["interval_method"] for row in summary()] == ["bootstrap", "student", "student"]
    assert [(row["vs"], row["runs"]) for row in summary()] == [("'=x", "5"), ("pass", "2"), ("swap", "1")]
    assert summary()[0]["win_rate"] == "0.25"

    header, *lines = Path("s/runs.csv").read_text().splitlines()
    Path("s/runs.csv").write_text("\n".join([f"{header},note", *(f"{line},mine" for line in lines)]))
    Path("s", runs[1]["folder"], "curve.csv").unlink()
    chase(SWEEP, "--seeds 1 --vs pass")
    assert list(csv.DictReader(Path("s/runs.csv").read_text().splitlines())) == [run | {"note": "mine"} for run in runs]

    before = summary()
    next(Path("s").glob("*pass*seed0/curve.csv")).unlink()
    assert "0 trained" in chase(SWEEP, "--seeds 0 1 --vs pass").err
    assert summary() == before


def weights(folder):
    return {run.name: (run / "weights.npz").read_bytes() for run in Path(folder).glob("*seed*")}


@pytest.mark.slow
@pytest.mark.isolated
def test_a_sweep_gives_what_train_and_eval_give_and_skips_finished_runs(chase):
    shutil.copytree(FIXTURES / "format-1" / "ppo", "rival")
    first = chase(SMALL, QUICK, "--seeds 0 1 --vs rival self --out s")
    assert [(row["vs"], row["runs"]) for row in first.rows] == [("rival", 2), ("self", 2)]
    runs = sorted(Path("s").glob("*rival*"))
    rates = [row["win_rate"] for row in chase("eval --json --vs rival", *runs).rows]
    assert first.rows[0]["win_rate"] == pytest.approx(sum(rates) / 2)
    chase("train --algo tabular --steps 20000 --vs rival --seed 1 --out alone", QUICK)
    assert Path("alone/weights.npz").read_bytes() == weights("s")[runs[1].name]

    second = chase(SMALL, QUICK, "--seeds 0 1 --vs rival self --out s")
    assert second.rows == first.rows
    assert "0 trained, 4 skipped" in second.err
    chase(SMALL, "--seeds 0 --vs self --out s --tables 64").refused("other rules or settings")


@pytest.mark.slow
@posix_only
@pytest.mark.isolated
def test_a_run_that_crashes_costs_that_run_alone(chase, tmp_path):
    Path("moody.py").write_text(MOODY.format(here=str(tmp_path)))
    Path("crash").touch()
    ran = chase(SMALL, QUICK, "--seeds 0 1 2 --vs moody.py:agent --out s")
    assert (ran.status, len(weights("s"))) == (1, 2)
    assert "failed: its process was ended by signal 9" in ran.err
    assert (
        "1 trained, 2 skipped as finished, 0 failed"
        in chase(SMALL, QUICK, "--seeds 0 1 2 --vs moody.py:agent --out s").err
    )


@pytest.mark.slow
def test_a_dask_worker_killed_mid_sweep_changes_no_result(chase, tmp_path):
    Path("moody.py").write_text(MOODY.format(here=str(tmp_path)))
    Path("wait").touch()
    Path("elsewhere").mkdir()
    flags = [*SMALL.split(), "--seeds", "0", "1", "2", "--vs", "moody.py:agent", *QUICK.split()]
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(tmp_path / "scheduler.json")]
    worker = [*dask, "worker", "--no-nanny", "--nthreads", "1", *local]
    with (
        started([*dask, "scheduler", "--port", "0", *local], cwd="elsewhere"),
        started(worker, cwd="elsewhere") as doomed,
        started(worker, cwd="elsewhere"),
        Client(scheduler_file="scheduler.json", timeout=120) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        with started([*CHASE, *flags, "--out", "cluster", "--scheduler", client.scheduler.address]) as sweep:
            wait_until(Path(f"started-by-{doomed.pid}").exists)
            psutil.Process(doomed.pid).kill()
            Path("wait").unlink()
            printed, said = sweep.communicate(timeout=240)
    assert sweep.returncode == 0, said
    assert "was lost" in said
    assert chase(*flags, "--out local").out == printed
    assert weights("cluster") == weights("local")
    assert len(weights("local")) == 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--vs treshold:6", "did you mean"),
        ("--epochs 2", "does not apply"),
        ("--jobs 0", "--jobs"),
        ("--seeds -1", "--seed"),
    ],
)
def test_bad_input_is_refused_before_any_run(chase, flags, words):
    chase(SMALL, "--out s", flags).refused(words)
    assert not Path("s").exists()


@pytest.mark.slow
def test_any_number_can_be_swept_and_a_run_is_not_repeated_under_another_name(chase):
    shutil.copytree(FIXTURES / "format-1" / "ppo", "rival")
    flags = "sweep --algo tabular --steps 9000 --players 2 --counters 1 --json --seeds 0 --out s --field rival pass"
    rows = chase(flags, "--exploration 0.5 1 --tables 64").rows
    assert [(row["vs"], row["exploration"], "tables" in row) for row in rows] == [
        ("field(rival pass)", value, False) for value in (0.5, 1)
    ]
    (scored,) = chase("eval --json --counters 1", *Path("s").glob("*exploration0.5*"), "--field rival pass").rows
    assert rows[0]["win_rate"] == scored["win_rate"] != rows[1]["win_rate"]
    assert "0 trained, 1 skipped" in chase(flags, "--exploration 1 --tables 64").err


@pytest.mark.slow
def test_what_a_sweep_did_not_compute_stays_as_it_was_typed(chase):
    def lines():
        return list(csv.reader(Path("s/summary.csv").read_text().splitlines()))

    chase(SWEEP, "--seeds 0")
    header, row = lines()
    typed = [
        ["My sweep"],
        [*header, "My Notes", "Id"],
        [*row, "20,000", "007"],
        ["Total", *[""] * (len(row) - 2), "4", "=A1", ""],
    ]
    with Path("s/summary.csv").open("w", newline="") as file:
        csv.writer(file).writerows(typed)
    leftover = Path("s/.0123456789ab.partial")
    leftover.mkdir()
    chase(SWEEP, "--seeds 1 --tables 64")
    assert [now[: len(then)] for now, then in zip(lines(), typed, strict=False)] == typed
    assert [line[-1] for line in lines()[1:]] == ["tables", "34", "", "64"]  # 34 is the default for these steps.
    assert not leftover.exists()
    chase(SWEEP, "--seeds 2 --exploration 0.5")
    assert [line[-2:] for line in lines()[-2:]] == [["64", "1.0"], ["34", "0.5"]]


@pytest.mark.slow
def test_a_sweep_varies_the_memory_and_nothing_else(chase):
    chase("sweep --memory none round game --seeds 0 --steps 1 --tables 8 --out s", TINY_TABLE)
    configs = [json.loads(run.read_text())["config"] for run in Path("s").glob("*/run.json")]
    assert {config.pop("memory", None) for config in configs} == {None, "round", "game"}
    assert configs[0] == configs[1] == configs[2]
    assert {row["memory"] for row in summary()} == {"none", "round", "game"}
