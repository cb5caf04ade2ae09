import io
import json
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

import agents
import chase_env
from agents.cli.output import print_records
from agents.exact.solver import Solver
from tests.conftest import ROOT, TINY_TABLE
from tests.processes import CHASE, posix_only


def test_a_fault_of_ours_is_not_passed_off_as_bad_input(chase, monkeypatch):
    monkeypatch.setattr(Solver, "win_rates", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        chase("eval pass", TINY_TABLE)


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("command", "status", "words"),
    [("eval pass >&-", 0, "standard output is closed"), ("eval pass >/dev/full", 2, "No space"), ("play <&-", 0, "")],
)
def test_a_closed_stream_gives_no_traceback(command, status, words):
    ran = subprocess.run(f"{shlex.join(CHASE)} {command} {TINY_TABLE}", shell=True, capture_output=True, text=True)
    assert (ran.returncode, words in ran.stderr, len(ran.stderr.splitlines())) == (status, True, bool(words))


@pytest.mark.slow
def test_every_command_works_under_the_preset_screw_your_neighbor(chase):
    table = "--preset screw_your_neighbor --players 3 --counters 1"
    assert chase(f"train --algo tabular --steps 1 --out run {table}").status == 0
    assert json.loads(Path("run/run.json").read_text())["rules"]["dealt_king"] == "shown"
    for command in ("eval run", "report run --out page", "tournament run best", f"grade myopic {table}"):
        assert chase(command).status == 0
    assert "show" in chase("play --watch --vs run --seed 2 --counters 5").out
    (solved,) = chase(f"solve --json {table}").rows
    (stored,) = chase(f"eval equilibrium --exploitability --json {table}").rows
    assert stored["exploitability"] == pytest.approx(solved["exploitability"], abs=1e-9) == pytest.approx(0, abs=1e-4)


def test_an_unknown_command(chase):
    chase("evaluate").refused("unknown command 'evaluate'")


def test_the_version_is_the_same_everywhere(chase):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert chase("--version").out == f"chase {version}\n"
    assert agents.__version__ == chase_env.__version__ == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_a_redirected_csv_is_utf_8_whatever_the_code_page(monkeypatch):
    monkeypatch.setattr("sys.stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252", "backslashreplace"))
    print_records([{"student": "Łukasz"}], as_json=False)
    out.flush()
    assert out.buffer.getvalue().decode().split() == ["student", "Łukasz"]
