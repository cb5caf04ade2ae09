"""What users have stored opens in every release, and a damaged file is named with its cause."""

import csv
import io
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from agents import exploitability, make_report
from agents.exact import cache
from agents.report.ownership import replace_files
from agents.runs.curve import read_curve
from agents.sweep.summary_file import RunList, Summary
from chase_env import Rules
from tests.conftest import FIXTURES

STORED = FIXTURES / "format-1"


@pytest.fixture
def run(chase):
    return Path(shutil.copytree(STORED / "ppo", "run"))


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "dqn", "tabular"])
def test_a_format_1_run_scores_as_it_did_and_resumes(chase, algo):
    shutil.copytree(STORED / algo, "run")
    scored_then = float(Path("run/curve.csv").read_text().splitlines()[-1].split(",")[4])
    for spec in ["run"] + ["run/model.zip --players 2 --counters 2"] * (algo != "tabular"):
        assert chase("eval --json", spec).rows[0]["win_rate"] == pytest.approx(scored_then, abs=1e-5)
    assert chase("train --resume --out run --steps 50000").status == 0
    assert json.loads(Path("run/run.json").read_text())["steps_done"] >= 50_000


def test_a_format_1_equilibrium_opens_without_being_solved_again(monkeypatch, tmp_path):
    monkeypatch.setenv("CHASE_CACHE", str(shutil.copytree(STORED / "cache", tmp_path / "cache")))
    monkeypatch.delattr(cache, "solve_equilibrium")
    rules = Rules(3, 2)
    assert exploitability(cache.equilibrium(rules).strategy, rules) < 1e-5


def rewrite_arrays(change):
    def damage(path):
        with np.load(path) as archive:
            arrays = dict(archive)
        np.savez(path, **{name: change(name, array) for name, array in arrays.items()})

    return damage


ANY_FILE = {
    "empty": (lambda path: path.write_bytes(b""), "damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
    "other content": (lambda path: path.write_bytes(b"\x80\x04junk\xff"), "damaged"),
}
ARRAYS = ANY_FILE | {
    "newer": (rewrite_arrays(lambda name, array: array + (name == "format")), "in format 2"),
    "wrong shapes": (rewrite_arrays(lambda name, array: array[1:] if array.ndim == 2 else array), "has shape"),
    "NaN": (rewrite_arrays(lambda name, array: array * np.nan if array.ndim == 2 else array), "NaN"),
    "pickled": (rewrite_arrays(lambda name, array: array.astype(object)), "not an archive of plain arrays"),
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", ARRAYS)
@pytest.mark.parametrize("algo", ["ppo", "tabular"])
@pytest.mark.parametrize(
    ("name", "command"), [("weights.npz", "eval run"), ("checkpoint.npz", "train --resume --out run --steps 50000")]
)
def test_damaged_arrays(chase, algo, name, command, damage):
    run = Path(shutil.copytree(STORED / algo, "run"))
    ARRAYS[damage][0](run / name)
    before = {path: path.read_bytes() for path in run.glob("*.*") if path.name != ".lock"}
    chase(command).refused(run / name, ARRAYS[damage][1])
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.slow
@pytest.mark.parametrize("damage", ARRAYS)
def test_a_damaged_equilibrium_is_named_and_solved_again(chase, monkeypatch, damage):
    monkeypatch.setenv("CHASE_CACHE", "cache")
    (first,) = chase("solve --preset le_her --json").rows
    ARRAYS[damage][0](Path(first["path"]))
    again = chase("solve --preset le_her --json")
    assert again.rows == [first]
    assert first["path"] in again.err
    assert ARRAYS[damage][1] in again.err
    assert chase("solve --preset le_her --json").err == ""


@pytest.mark.parametrize("damage", ANY_FILE)
@pytest.mark.parametrize(
    ("name", "command"),
    [("run.json", "eval run"), ("model.zip", "eval run/model.zip"), ("curve.csv", "train --resume --out run")],
)
def test_other_damaged_files(chase, run, name, command, damage):
    ANY_FILE[damage][0](run / name)
    chase(command).refused(run / name, "damaged")


def test_a_zip_with_nan_weights(chase, run):
    with zipfile.ZipFile(run / "model.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    weights = io.BytesIO()
    torch.save({name: value * np.nan for name, value in torch.load(io.BytesIO(files["policy.pth"])).items()}, weights)
    with zipfile.ZipFile(run / "model.zip", "w") as archive:
        for name, content in (files | {"policy.pth": weights.getvalue()}).items():
            archive.writestr(name, content)
    chase("eval run/model.zip").refused(Path("run/model.zip"), "NaN")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda record: record.update(format=5), "in format 5"),
        (lambda record: record.pop("format"), "no format version"),
        (lambda record: record["rules"].pop("king"), "'king' is missing"),
        (lambda record: record["rules"].update(players=99), "players must be 2 to 51"),
        (lambda record: record["settings"].update(algo="a3c"), "algo must be one of"),
        (lambda record: record.update(settings=[]), "damaged"),
    ],
)
def test_a_record_that_makes_no_sense(chase, run, change, words):
    record = json.loads((run / "run.json").read_text())
    change(record)
    (run / "run.json").write_text(json.dumps(record))
    chase("eval run").refused(run / "run.json", words)


def test_a_curve_in_a_newer_format(chase, run):
    (run / "curve.csv").write_text((run / "curve.csv").read_text().replace(",1\n", ",3\n"))
    chase("report run").refused("curve.csv", "in format 3")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_by_a_windows_editor(chase, run, encoding):
    before = chase("eval run --json").rows
    (run / "run.json").write_bytes((run / "run.json").read_text().replace("\n", "\r\n").encode(encoding))
    assert chase("eval run --json").rows == before


def test_evaluating_a_run_folder_unpickles_nothing(chase, run, monkeypatch):
    before = chase("eval run --json").rows
    (run / "model.zip").unlink()
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)
    assert chase("eval run --json").rows == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tabular", "recorded"])
def test_a_format_2_run_scores_as_it_did(chase, name):
    run = Path(shutil.copytree(FIXTURES / "format-2" / name, "run"))
    scored_then = float((run / "curve.csv").read_text().splitlines()[-1].split(",")[4])
    assert chase("eval run --json").rows[0]["win_rate"] == pytest.approx(scored_then, abs=1e-12)
    assert chase("train --resume --out run --steps 50000").status == (0 if name == "tabular" else 2)


def test_a_run_opens_whatever_settings_its_learner_has_gained_or_lost(chase, run):
    before, record = chase("eval run --json").rows, json.loads((run / "run.json").read_text())
    del record["settings"]["sharpen"]
    (run / "run.json").write_text(json.dumps(record))
    assert chase("train --resume --out run").status == 0
    record["settings"]["momentum"] = 0.9
    (run / "run.json").write_text(json.dumps(record))
    assert chase("eval run --json").rows == before
    chase("train --resume --out run").refused("run.json", "no setting 'momentum'")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_summary_keeps_every_cell_when_a_sweep_adds_a_row(tmp_path, version):
    def rows():
        return list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))

    shutil.copy(FIXTURES / f"format-{version}" / "summary.csv", tmp_path)
    before = rows()
    Summary(tmp_path).update([{"algo": "dqn", "players": 9, "vs": "pass", "win_rate": 0.5, "experiment": "x1"}], [])
    *kept, added = rows()
    assert [{name: row[name] for name in before[0]} for row in kept] == before
    assert {row["interval_method"] for row in kept} == {"yuen" if version == 3 else "bootstrap"}
    assert (added["players"], added["interval_method"], added["format"]) == ("9", "student", "3")


def test_a_stored_list_of_runs_opens():
    runs = RunList(FIXTURES / "format-3")
    assert [runs.read(line)["seed"] for line in runs.our_lines()] == ["0", "1"]


def test_a_stored_manifest_knows_its_reports_files(tmp_path):
    shutil.copytree(STORED / "report", tmp_path, dirs_exist_ok=True)
    replace_files(tmp_path, {"win-rates.csv": b"new"})
    assert (tmp_path / "win-rates.csv").read_bytes() == b"new"


@pytest.mark.slow
def test_a_format_3_run_keeps_its_field_and_resumes(chase):
    shutil.copytree(FIXTURES / "format-3" / "field", "run")
    closing = [point for point in read_curve(Path("run/curve.csv")) if point.vs.startswith("field")][-1]
    (row,) = make_report("run").rows
    assert (row["vs"], row["win_rate"]) == (closing.vs, pytest.approx(closing.win_rate, abs=1e-12))
    assert row["vs"] == "field(75% pass, 25% threshold:8; draw=table)"
    assert chase("train --resume --out run --steps 30000").status == 0
