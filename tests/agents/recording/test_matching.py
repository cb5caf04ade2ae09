import json
import os
import shutil
import time
from pathlib import Path

import pytest

from agents import Recorder, as_policy, make_report
from chase_env import Rules
from chase_env.players.functions import FunctionPolicy
from tests.agents.grading.files import write
from tests.conftest import FIXTURES, TINY_TABLE
from tests.policy_files import write_policy

TRAIN = f"train --algo tabular --steps 9000 {TINY_TABLE}"


@pytest.mark.slow
def test_a_curve_follows_its_opponent_by_content(chase):
    write_policy("a", 2)
    shutil.copytree(FIXTURES / "format-1" / "ppo", "rival")
    chase(TRAIN, "--vs rival/ --out by-run")
    chase(TRAIN, "--vs a/policy.py --out by-file")
    assert "learning-curves" in make_report("by-run", vs=Path("rival").resolve(), rules=Rules(2, 1)).figures
    assert chase("train --resume --out by-run --vs ./rival --steps 20000").status == 0
    assert make_report("by-file").sections[0].groups[0].curves[0]
    write_policy("a", 9)
    assert not make_report("by-file", vs="a/policy.py").sections[0].groups[0].curves[0]
    chase("train --resume --out by-file --steps 20000").refused("a/policy.py has changed since")


@pytest.mark.slow
def test_a_format_1_run_shows_by_its_score_whether_its_opponent_is_the_same(chase):
    run = Path(shutil.copytree(FIXTURES / "format-1" / "tabular", "run"))
    for name in ("run.json", "curve.csv"):
        (run / name).write_text((run / name).read_text().replace("threshold:6", "a/policy.py:policy"))
    for limit, has_curve in ((6, True), (9, False)):
        write_policy("a", limit)
        assert bool(make_report(run, vs="./a/policy.py:policy").sections[0].groups[0].curves[0]) == has_curve


def test_a_run_that_knows_a_renamed_opponent_by_its_answers_alone_keeps_its_curve(tmp_path):
    rules, opponent = Rules(2, 1), as_policy("informed:7", name="mine")
    with Recorder(tmp_path, rules, vs=FunctionPolicy("mine", opponent.swap_probability)) as run:
        run.log(0, "pass")
    assert "learning-curves" in make_report(tmp_path, vs=opponent).figures


NAMES_MORE_THAN_IT_READS = """from chase_env import decode
cutoff = int(open("data/" + "cut.txt").read())
def policy(obs):
    return decode(obs).card <= cutoff
if __name__ == "__main__":
    open("notes.txt")
"""


@pytest.mark.slow
@pytest.mark.parametrize("finished", [True, False])
def test_a_run_whose_fingerprint_covers_the_files_that_its_opponent_named_still_resumes(chase, finished):
    write("a", {"policy.py": NAMES_MORE_THAN_IT_READS, "data/cut.txt": "7", "notes.txt": "mine"})
    record = Path(shutil.copytree(FIXTURES / "format-3" / "against-a-file", "run"), "run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"finished": finished}))
    shutil.copytree("a", "as-it-was")
    write("a", {"data/cut.txt": "3"})
    os.utime("a/data/cut.txt", (time.time() + 5,) * 2)
    chase("train --resume --out run --steps 20000").refused("a/policy.py has changed since")
    shutil.copytree("as-it-was", "a", dirs_exist_ok=True)
    assert make_report("run").sections[0].groups[0].curves[0]
    assert chase("train --resume --out run --steps 20000").status == 0
    assert json.loads(record.read_text())["opponents"]["members"][0]["fingerprint_version"] == 2
