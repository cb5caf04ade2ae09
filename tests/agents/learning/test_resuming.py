import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from agents import Settings, evaluate, make_report, storage, train
from agents.learning import training
from agents.runs import folder
from agents.runs.curve import read_curve
from agents.runs.record import read_record
from chase_env import Rules
from tests.conftest import FIXTURES
from tests.processes import TRAIN, posix_only, started, wait_until
from tests.stored_files import STORED_RUNS, files

LONG = "--algo tabular --players 2 --counters 1 --steps 1000000000 --out run"


@pytest.mark.slow
def test_an_interrupted_extension_keeps_the_finished_policy(chase):
    def interrupt(task, done):
        if task.startswith("ppo") and done > 0.5:
            raise KeyboardInterrupt

    run = Path(shutil.copytree(STORED_RUNS[0], "run"))
    finished = {name: files(run)[name] for name in ("weights.npz", "model.zip")}
    with pytest.raises(KeyboardInterrupt):
        train(run, Settings(steps=60_000), resume=True, progress=interrupt)
    assert finished.items() <= files(run).items()
    assert evaluate(run) == evaluate(STORED_RUNS[0])
    outcome = train(run, resume=True)
    assert not finished.items() & files(run).items()
    assert (outcome.results[0].score, outcome.record.held_steps) == (evaluate(run), None)


def test_a_run_goes_on_without_its_curve_and_gets_its_weights_back(chase):
    run = Path(shutil.copytree(STORED_RUNS[0], "run"))
    for name in ("curve.csv", "weights.npz", "model.zip"):
        (run / name).unlink()
    chase("eval run").refused("weights.npz is missing", "--resume restores it")
    ran = chase("train --resume --out run")
    assert (ran.status, "curve.csv is missing" in ran.err) == (0, True)
    assert evaluate(run) == evaluate(STORED_RUNS[0])
    assert (run / "model.zip").exists()
    assert make_report(run).rows[0]["win_rate"] == evaluate(run).win_rate


def steps_done():
    return json.loads(Path("run/run.json").read_text())["steps_done"] if Path("run/run.json").exists() else -1


def assert_resumes_to(chase, steps, flags=""):
    assert chase("train --resume --out run", flags).status == 0
    assert steps <= steps_done() < steps + 5000
    curve = [point.steps for point in read_curve(Path("run/curve.csv"))]
    assert curve == sorted(set(curve))
    assert (curve[0], curve[-1]) == (0, steps_done())
    assert not list(Path("run").glob("**/.*.partial"))


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_loads_and_resumes(chase, stop):
    with started([*TRAIN, *LONG.split()], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: steps_done() > 0)
        chase("train --resume --out run").refused("another process is writing to run")
        checkpointed = steps_done()
        process.send_signal(signal.Signals[stop])
        _, said = process.communicate()
    if stop == "SIGINT":
        assert process.returncode == 130
        assert said.endswith("The run is saved. To go on: chase train --resume --out run\n")
    assert steps_done() >= checkpointed
    assert chase("eval run --json").rows[0]["win_rate"] > 0.5
    asked = steps_done() + 100_000
    assert_resumes_to(chase, asked, f"--steps {asked}")


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("failure", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["kill", "disk"])
@pytest.mark.parametrize("writes", range(14))
def test_a_run_survives_a_failure_at_any_write(chase, monkeypatch, writes, failure):
    left = iter(range(writes))

    def sync(descriptor):
        if next(left, None) is None:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 5)
            raise failure

    flags = "--players 2 --counters 1 --steps 3000 --tables 64"
    with monkeypatch.context() as patch:
        patch.setattr(training, "CHECKPOINT_SECONDS", 0)
        patch.setattr(training, "changed_defaults", lambda *_: {})  # So that the error is the only line.
        patch.setattr(storage.os, "fsync", sync)
        if isinstance(failure, Killed):
            patch.setattr(Path, "unlink", lambda *_, **__: None)  # A killed process tidies nothing.
            with pytest.raises(Killed):
                chase("train --out run", flags)
        else:
            chase("train --out run", flags).refused("No space left on device", "--resume" if writes else "run.json")
    if Path("run/checkpoint.npz").exists():
        assert chase("eval run").status == 0
    assert_resumes_to(chase, 3000, flags)


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "dqn", "tabular"])
def test_a_checkpoint_restores_all_of_a_learners_state(tmp_path, algo):
    def stop_at_once(task, done):
        if task.startswith(algo):
            raise Killed

    run = Path(shutil.copytree(FIXTURES / "format-1" / algo, tmp_path / "run"))
    before = storage.read_arrays(run / folder.CHECKPOINT, 1)
    with pytest.raises(Killed):  # By then it has saved what it restored.
        train(run, Settings(steps=10**6), resume=True, progress=stop_at_once)
    after = storage.read_arrays(run / folder.CHECKPOINT, 1)
    assert read_record(run).config["steps"] == 10**6
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[name], after[name]) for name in before)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "already holds a run"),
        ("--resume --players 3", "was started with --players 2 and cannot resume with 3"),
        ("--resume --preset cuckoo", "--king skip and cannot resume with stop"),
        ("--resume --algo dqn", "--algo ppo"),
        ("--resume --vs self", "--vs threshold:6"),
        ("--resume --steps 5", "has already taken"),
    ],
)
def test_a_run_is_never_overwritten_or_resumed_as_another(chase, flags, words):
    run = Path(shutil.copytree(FIXTURES / "format-1" / "ppo", "run"))
    before = {path: path.read_bytes() for path in run.glob("*.*")}
    chase("train --out run", flags).refused(words)
    assert before == {path: path.read_bytes() for path in run.glob("*.*")}


def test_a_folder_with_other_files_is_left_alone(chase):
    Path("notes.txt").touch()
    chase("train --out .").refused("not an empty folder")
    chase("train --out notes.txt").refused("not an empty folder")


@pytest.mark.slow
def test_resuming_a_finished_run_changes_nothing(tmp_path):
    first = train(tmp_path, Settings(steps=2000, tables=64), Rules(2, 1))
    weights = (tmp_path / "weights.npz").read_bytes()
    assert train(tmp_path, resume=True) == first
    assert (tmp_path / "weights.npz").read_bytes() == weights


@pytest.mark.slow
def test_a_folder_whose_first_write_failed_is_not_resumed_as_the_default_run(chase):
    Path("run").mkdir()
    Path("run/.lock").touch()
    for flags in ("", "--steps 5"):
        chase("train --resume --out run", flags).refused("its settings are not known", "without --resume")
    assert "a new one starts" in chase("train --resume --out run --algo tabular --steps 1 --players 2").err
