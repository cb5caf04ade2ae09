"""The manual's recipe for a house rule, followed in a copy of the source."""

import json
import os
import shutil
import subprocess

import pytest

from tests.conftest import ROOT
from tests.processes import CHASE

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
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"NUMBA_OPT": "1"})
        return [json.loads(line) for line in printed.splitlines()]

    (itself, best), (_, played) = scores(""), scores("--games 100000")
    assert itself["win_rate"] == pytest.approx(1 / 3, abs=1e-12)
    assert best["win_rate"] == pytest.approx(played["win_rate"], abs=0.005)
