"""Files that are somebody's own, finished policies and curves all outlast what happens to a folder."""

import errno
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import DQN, PPO

from agents import ChaseVecEnv, Recorder, Settings, evaluate, load_policy, make_report, storage, train
from agents.cli.train import _claim_folder
from agents.report import ownership
from agents.runs.curve import curve_of, read_curve
from agents.runs.record import read_record
from agents.specs import parse_spec
from agents.sweep.jobs import deliver
from chase_env import InputError, Rules
from tests.conftest import FIXTURES

S = "--players 2 --counters 1"
STORED = [FIXTURES / "format-1" / "ppo", FIXTURES / "format-2" / "tabular"]


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*.*")}


@pytest.mark.slow
@pytest.mark.parametrize("with_manifest", [True, False])
def test_a_report_touches_only_what_a_report_wrote(chase, with_manifest):
    Path("paper").mkdir()
    mine = {"strategy.csv": b"mine", "strategy-7.png": b"mine too"}
    for name, content in mine.items():
        Path("paper", name).write_bytes(content)
    chase("report pass --out paper", S).refused("paper/strategy.csv", "would be lost")
    assert files("paper") == mine

    Path("paper/strategy.csv").unlink()
    chase("report pass swap --out paper", S)
    if not with_manifest:
        Path("paper", ownership.MANIFEST).unlink()
    assert chase("report pass --out paper", S).status == 0
    assert sorted(name for name in files("paper") if "-" in name and name.endswith("png")) == [
        "strategy-1.png",
        "strategy-7.png",
        "win-rates.png",
    ]
    Path("paper/win-rates.svg").write_text("retouched")
    chase("report pass --out paper", S).refused("win-rates.svg", "changed since")


@pytest.mark.parametrize("failing", range(9))
def test_a_report_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, failing):
    old, calls, replace = {"a.csv": b"1", "b.csv": b"2", "c.csv": b"3"}, iter(range(99)), Path.replace
    ownership.replace_report(tmp_path, old)

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unreliable)
    new = {"a.csv": b"4", "d.csv": b"5", "e.csv": b"6"}
    with pytest.raises(OSError, match="No space"):
        ownership.replace_report(tmp_path, new)
    assert files(tmp_path) == old
    ownership.replace_report(tmp_path, new)
    assert (files(tmp_path), len(list(tmp_path.iterdir()))) == (new, 4)


@pytest.mark.slow
def test_an_interrupted_extension_keeps_the_finished_policy(chase):
    def interrupt(task, done):
        if task.startswith("ppo") and done > 0.5:
            raise KeyboardInterrupt

    run = Path(shutil.copytree(STORED[0], "run"))
    finished = {name: files(run)[name] for name in ("weights.npz", "model.zip")}
    with pytest.raises(KeyboardInterrupt):
        train(run, Settings(steps=60_000), resume=True, progress=interrupt)
    assert finished.items() <= files(run).items()
    assert evaluate(run) == evaluate(STORED[0])
    outcome = train(run, resume=True)
    assert not finished.items() & files(run).items()
    assert (outcome.results[0].score, outcome.record.held_steps) == (evaluate(run), None)


@pytest.mark.slow
@pytest.mark.parametrize(("algo", "algorithm"), [("ppo", PPO), ("dqn", DQN)])
def test_the_zip_trains_on_at_one_table_without_forgetting(tmp_path, algo, algorithm):
    rules = Rules(3, 2)
    settings = Settings(algo=algo, steps=150_000, tables=256, batch_size=512, learning_rate=0.012)
    before = train(tmp_path, settings, rules).results[0].score.win_rate
    model = algorithm.load(tmp_path / "model.zip", ChaseVecEnv(rules=rules, reward="counter")).learn(1024)
    assert evaluate(model).win_rate > before - 0.01


def test_two_commands_never_pick_one_folder_and_a_refused_one_leaves_none(chase):
    assert [_claim_folder(Settings()).name for _ in range(2)] == ["ppo-1", "ppo-2"]
    chase("train --steps 0").refused("--steps")
    assert not Path("runs/ppo-3").exists()


@pytest.mark.slow
def test_a_tilde_is_the_home_folder(chase, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    train("~/x", Settings(algo="tabular", steps=1), Rules(2, 1))
    Recorder("~/y").close()
    assert sorted(str(path.parent) for path in Path().rglob("run.json")) == ["home/x", "home/y"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
        lambda text: ("sep=;\n" + text.replace(",", ";").replace("20480", "20.480") + ";;;\n\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in text.splitlines()).encode(),
        lambda text: (
            "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]).replace("20480", "2.048E+04").encode()
        ),
    ],
)
@pytest.mark.parametrize("run", STORED)
def test_a_curve_as_a_spreadsheet_saves_it(tmp_path, run, save):
    (tmp_path / "curve.csv").write_bytes(save((run / "curve.csv").read_text()))
    assert read_curve(tmp_path / "curve.csv") == read_curve(run / "curve.csv")


def test_a_run_goes_on_without_its_curve_and_gets_its_weights_back(chase):
    run = Path(shutil.copytree(STORED[0], "run"))
    for name in ("curve.csv", "weights.npz", "model.zip"):
        (run / name).unlink()
    chase("eval run").refused("weights.npz is missing", "--resume restores it")
    ran = chase("train --resume --out run")
    assert (ran.status, "curve.csv is missing" in ran.err) == (0, True)
    assert evaluate(run) == evaluate(STORED[0])
    assert (run / "model.zip").exists()
    assert make_report(run).rows[0]["win_rate"] == evaluate(run).win_rate


def test_tensorboard_events_are_only_ever_appended(tmp_path):
    with Recorder(tmp_path, Rules(2, 1)) as run:
        run.log(0, "pass")
        (path,) = (tmp_path / "tensorboard").iterdir()
        with path.open("rb") as following:
            following.read()
            run.log(1, "swap")
            assert b"win_rate/threshold:6" in following.read()


def test_a_file_that_is_open_elsewhere_is_waited_for_as_on_windows(tmp_path, monkeypatch):
    refusals, replace = [1, 2], Path.replace

    def like_windows(source, target):
        if Path(target).is_dir() or (refusals and refusals.pop()):
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", like_windows)
    monkeypatch.setattr(storage, "REPLACE_WAITS", (0, 0))
    (tmp_path / "empty").mkdir()
    deliver(tmp_path / "empty", {"run.json": b"{}"})
    assert files(tmp_path / "empty") == {"run.json": b"{}"}
    with pytest.raises(OSError, match="The finished run is in"):
        deliver(tmp_path / "empty", {"run.json": b"second"})
    assert [path.read_bytes() for path in tmp_path.glob(".*/run.json")] == [b"second"]


def cut_or_spoil(data, content):
    """Damage that leaves no other well-formed number behind, which no reader could tell from the true one."""
    at = data.draw(st.integers(0, len(content) - 1))
    junk = data.draw(st.sampled_from([None, b"\x00", b"\x01\xff", b"{", b"]", b"#!"]))
    return content[:at] if junk is None else content[:at] + junk + content[at:]


def same_or_named(read, expected, name):
    try:
        assert read() == expected
    except InputError as error:
        assert name in str(error)
        assert "damaged" in str(error) or "format" in str(error)


@settings(max_examples=300)
@given(st.sampled_from(STORED), st.data())
def test_a_damaged_record_reads_the_same_or_is_named(tmp_path_factory, run, data):
    def essentials(folder):
        record = read_record(folder)
        return record.rules, record.steps_done, record.finished, record.seconds, record.opponents.seating, record.seed

    content, folder = (run / "run.json").read_bytes(), tmp_path_factory.getbasetemp()
    if data.draw(st.booleans()):
        content = cut_or_spoil(data, content)
    else:
        whole = part = json.loads(content)
        while isinstance(part[key := data.draw(st.sampled_from(sorted(part)))], dict) and data.draw(st.booleans()):
            part = part[key]
        part[key] = data.draw(st.sampled_from([[[]], {"a": {}}, "", float("nan"), 1e400, ...]))
        if part[key] is ...:
            del part[key]
        content = json.dumps(whole).encode()
    (folder / "run.json").write_bytes(content)
    same_or_named(lambda: essentials(folder), essentials(run), "run.json")


@settings(max_examples=300)
@given(st.sampled_from(STORED), st.data())
def test_a_damaged_curve_reads_the_same_or_is_named(tmp_path_factory, run, data):
    record, folder = read_record(run), tmp_path_factory.getbasetemp()
    (folder / "curve.csv").write_bytes(cut_or_spoil(data, (run / "curve.csv").read_bytes()))
    same_or_named(lambda: curve_of(folder, record), curve_of(run, record), "curve.csv")


@settings(max_examples=300)
@given(st.sampled_from(["threshold:6", "informed:8,7", "random", str(STORED[0])]), st.data())
def test_a_damaged_spec_means_the_same_or_is_quoted_with_the_cause(spec, data):
    at = data.draw(st.integers(0, len(spec)))
    typed = spec[:at] + data.draw(st.text(" :,~\\\0\n\t-é²٣%*", min_size=1, max_size=3)) + spec[at:]
    try:
        assert parse_spec(typed).kind == parse_spec(spec).kind
        assert "".join(load_policy(typed).name.split()) == spec
    except InputError as error:
        assert typed.strip() in str(error) or repr(typed.strip()[:40])[1:-1] in str(error)
