"""The manual's recipes for a house rule and for a baseline, followed in a copy of the source."""

import json
import os
import shutil
import subprocess

import pytest

from tests.conftest import ROOT, blocks
from tests.processes import CHASE

INFORMED = " ".join(f"informed:{cutoff}" for cutoff in range(14))
# A tie for lowest costs nothing, so a round can be void in any state of the counters.
EDITS = [
    ("rules.py", 'ties: Literal["all",', 'ties: Literal["all", "free",'),
    ("engine.py", "SWITCHES = {\n", 'SWITCHES = {\n    "ties_are_free": ("ties", "free"),\n'),
    (
        "engine.py",
        "    if table.dealer_safe and",
        "    if table.ties_are_free and count_losers(table) > 1:\n"
        "        for seat in range(seat_count(table)):\n"
        "            table.seats[seat].lost = False\n"
        "    if table.dealer_safe and",
    ),
]


@pytest.mark.slow
def test_a_rule_in_rules_and_the_engine_gets_its_flag_and_true_answers(tmp_path):
    for package in ("agents", "chase_env"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name, old, new in EDITS:
        path = tmp_path / "chase_env" / "game" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def scores(flags):
        command = [*CHASE, *f"eval threshold:6 best --players 3 --ties free --json {flags}".split()]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"NUMBA_OPT": "0"})
        return [json.loads(line) for line in printed.splitlines()]

    (itself, best), (_, played) = scores(""), scores("--games 100000")
    assert itself["win_rate"] == pytest.approx(1 / 3, abs=1e-12)
    assert best["win_rate"] == pytest.approx(played["win_rate"], abs=0.005)


@pytest.mark.slow
def test_a_file_and_a_line_make_a_baseline_that_depends_on_the_table(tmp_path):
    shutil.copytree(ROOT / "agents", tmp_path / "agents")  # With its compiled code, which the recipe does not change.
    code, line = (code for _, code in blocks(ROOT / "docs" / "architecture.md") if "sharpest" in code)
    (tmp_path / "agents" / "baselines" / "sharpest.py").write_text(code)
    records = tmp_path / "agents" / "scoring" / "builtins.py"
    records.write_text(records.read_text().replace("RECORDS = [\n", f"RECORDS = [\n    {line}"))

    def run(flags):
        return subprocess.run([*CHASE, "eval", *flags.split()], cwd=tmp_path, capture_output=True, text=True)

    for vs in ("threshold:2", "threshold:9"):
        own, *others = map(json.loads, run(f"sharpest {INFORMED} --players 3 --vs {vs} --json").stdout.splitlines())
        best = max(others, key=lambda row: row["win_rate"])
        assert (own["plays"], own["win_rate"]) == (best["agent"], pytest.approx(best["win_rate"]))
    assert "sharpest is limited to 10 players" in run("pass --vs sharpest --players 11").stderr
    assert "sharpest, the best informed rule" in " ".join(run("--help").stdout.split())
