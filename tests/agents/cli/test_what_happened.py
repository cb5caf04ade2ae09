"""A command says what happened."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from agents.cli import output
from agents.exact.solver import Solver
from tests.processes import CHASE

S = "--players 2 --counters 1"


@pytest.mark.parametrize("where", ["def swap_probability(self, seen)", "swap_probability = 0\n    def __init__(self)"])
def test_a_policy_that_exits_is_named(chase, where):
    Path("quits.py").write_text(f"import sys\nclass A:\n    {where}:\n        sys.exit()")
    chase("eval quits.py:A", S).refused("quits.py:A", "SystemExit")


def test_a_fault_of_ours_is_not_passed_off_as_bad_input(chase, monkeypatch):
    monkeypatch.setattr(Solver, "win_rates", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        chase("eval pass", S)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status", "words"),
    [("eval pass >&-", 0, "standard output is closed"), ("eval pass >/dev/full", 2, "No space"), ("play <&-", 0, "")],
)
def test_a_closed_stream_gives_no_traceback(command, status, words):
    ran = subprocess.run(f"{shlex.join(CHASE)} {command} {S}", shell=True, capture_output=True, text=True)
    assert (ran.returncode, words in ran.stderr, len(ran.stderr.splitlines())) == (status, True, bool(words))


@pytest.mark.slow
def test_a_report_ignores_a_notebooks_backend_and_a_users_latex(chase):
    Path("matplotlibrc").write_text("text.usetex: True\nsavefig.format: pdf\n")
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "PATH": ""}
    ran = subprocess.run([*CHASE, "report", "pass", *S.split()], env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert Path("reports/latest/win-rates.png").read_bytes().startswith(b"\x89PNG")


def test_long_work_shows_its_progress_without_a_terminal(chase, monkeypatch):
    flags = "eval threshold:7 --vs random --players 30 --counters 20 --games 3000 --json"
    monkeypatch.setattr(output, "QUIET_SECONDS", 0)
    ran = chase(flags)
    assert len(ran.rows) == 1
    assert " 93% Sampling threshold:7" in ran.err


@pytest.mark.slow
def test_headroom_against_a_costly_opponent_waits_to_be_asked_for(chase):
    Path("b.py").write_text("def play(observations):\n    return observations[:, 6] == 0")
    flags = "eval pass --vs b.py --players 3 --counters 9 --json"
    unasked, asked = chase(flags), chase(flags, "--headroom")
    assert (unasked.rows[0]["ceiling"], asked.rows[0]["ceiling"]) == (None, "best")
    assert "--headroom" in unasked.err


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
