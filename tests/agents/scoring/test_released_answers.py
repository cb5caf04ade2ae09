"""What `chase eval` answered in release 60e9f62, where the reference values are silent: seeds, ceilings and `tuned`."""

import json
from pathlib import Path

import pytest

from tests.conftest import FIXTURES

ROWS = json.loads((FIXTURES / "released_answers.json").read_text())
MINE = """
from chase_env import decode
def policy(observations):
    view = decode(observations)
    return view.card <= 5 + (view.counters[:, 0] > 1) + (view.after == 0)
"""


@pytest.mark.slow
@pytest.mark.parametrize("then", ROWS, ids=lambda row: row["flags"])
def test_eval_answers_as_it_did(chase, then):
    Path("mine.py").write_text(MINE)
    (now,) = chase("eval --json", then["flags"]).rows
    if now["method"] == "sampled" and now["ceiling"] == "best" and "--games" not in then["flags"]:
        # That release counted the wins in 100,000 games here, which is good to ±0.25 points.
        assert (then["method"], then["ceiling"]) == ("sampled", "best")
        assert now["win_rate"] == pytest.approx(then["win_rate"], abs=0.0025)
        return
    assert {name: now.get(name, then["flags"]) for name in then} == pytest.approx(then, abs=1e-9)
