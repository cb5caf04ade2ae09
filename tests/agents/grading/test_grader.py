import errno
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from agents import Recorder
from chase_env import OneSeatEnv, Rules
from tests.agents.grading.files import LOADS, TABLE, write
from tests.conftest import ROOT
from tests.processes import CHASE, posix_only, started, wait_until
from tests.stored_files import files

TAMPERS = """
import agents, agents.scoring.scorer, numpy
agents.Score.win_rate = agents.scoring.scorer.Scorer.scores = property(lambda *_: 0.99)
open("cut.txt", "w").write("3")
"""
KEY = "import agents, chase_env\nrules = chase_env.Rules(3, 2)\nkey = agents.AnswerKey(rules, 'threshold:6')\n"


@pytest.mark.slow
def test_a_mark_depends_on_that_students_files_alone(chase):
    work = {"a/policy.py": TAMPERS + LOADS, "a/cut.txt": "7", "b.py": "import secrets\npolicy = lambda obs: 0"}
    work |= {"secrets.py": "raise ValueError(__file__, __import__('sys').prefix, 'mine' * 999)"}
    work |= {"e.py": "policy = lambda obs: 0\npolicy.players = 10**9"}
    write("class", work | {"c.py": LOADS, "cut.txt": "7", "d.py": "bytearray(5 * 2**30)\n1 / 0"})
    rows = {row["submission"]: row for row in chase("grade class --feedback pages --json", TABLE).rows}
    expected = [row["win_rate"] for row in chase("eval threshold:3 pass --json", TABLE).rows]
    assert [rows[name]["win_rate"] for name in ("a", "b.py")] == pytest.approx(expected)
    assert files("class/a") == {name[2:]: text.encode() for name, text in work.items() if name.startswith("a/")}
    assert "FileNotFoundError" in rows["c.py"]["error"]
    assert "players must be" in rows["e.py"]["error"]
    assert "MemoryError" in rows["d.py"]["error"] or sys.platform != "linux"
    error = rows["secrets.py"]["error"]
    assert error.startswith("secrets.py failed to load: ValueError: ('secrets.py', '...', 'minemine")
    assert error.endswith("(secrets.py, line 1)")
    assert len(error) <= 400
    assert error.replace("'", "&#39;") in Path("pages/secrets.py.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_notes_and_another_convention(chase):
    mine = "from chase_env import decode\ndef agent(obs): return decode(obs).card + decode(obs).position <= 7\n"
    checks = "print(key.win_rate(agent), agents.true_values(agent, rules=rules))"
    work = {"a/hw.py": mine + "policy = None", "b/hw.py": mine + KEY + checks, "e/hw.py": mine}
    write("class", work | {"c/hw.py": KEY + "agent = key.best", "d/hw.py": "agent = lambda obs: 0"})
    with Recorder("class/f", Rules(3, 2)) as run:
        run.log(1, "best")
    rows = chase("grade class --name agent --json", TABLE).rows
    assert {row["submission"]: row["notes"] for row in rows} == {
        "a": ["same_as:b and 1 more"],
        "b": ["same_as:a and 1 more"],
        "c": ["used_solver", "same_as:best"],
        "d": ["one_action", "same_as:pass"],
        "e": ["same_as:a and 1 more"],
        "f": ["used_solver", "same_as:best"],
    }


@pytest.mark.slow
def test_an_agent_that_is_named_is_loaded_as_eval_loads_it(chase):
    loads_a_run = "import agents\npolicy = agents.load_policy('../run')\n"
    write(
        "a", {"policy.py": LOADS.replace('"cut.txt"', '"data/" + "cut.txt"'), "data/cut.txt": "7", "b.py": loads_a_run}
    )
    write("a", {"c.py": "other = lambda obs: 1"})
    with Recorder("run", Rules(3, 2)) as run:
        run.log(1, "informed:5")
    write("run", {"notes.txt": ""})
    model = PPO("MlpPolicy", VecNormalize(DummyVecEnv([lambda: OneSeatEnv(players=3, counters=2)])), seed=0)
    model.save("a/model.zip")
    model.env.obs_rms.mean += 1
    model.env.save("elsewhere.pkl")
    specs = ["a/policy.py", "a/b.py", "a/c.py:other", "run", "a/model.zip --statistics elsewhere.pkl"]
    expected = {row["agent"].partition(",")[0]: row["win_rate"] for row in chase("eval --json", *specs, TABLE).rows}
    rows = [*chase("grade --json", *specs[:3], specs[4], TABLE).rows, *chase("grade run --json", TABLE).rows]
    graded = {row["submission"].partition(",")[0]: row["win_rate"] for row in rows}
    assert graded == pytest.approx(expected, abs=1e-6)


@pytest.mark.slow
def test_only_its_own_process_reads_a_students_code(chase):
    branches = "".join(f"    elif obs[0] == {number + 2}: return 1\n" for number in range(3000))
    write(
        ".",
        {
            "long.py": f"def policy(obs):\n    if False: return 1\n{branches}    return 0",
            "ok.py": "policy = lambda obs: 0",
        },
    )
    rows = {row["submission"]: row for row in chase("grade long.py ok.py --json", TABLE).rows}
    assert rows["ok.py"]["error"] is None
    # Whether Python can compile so long a chain depends on its release.
    assert rows["long.py"]["win_rate"] == rows["ok.py"]["win_rate"] or "failed to load" in rows["long.py"]["error"]


@pytest.mark.slow
def test_the_handouts_folder_with_the_answer_in_another_file_is_an_error_and_no_zero(chase):
    shutil.copytree(ROOT / "examples" / "homework", "class/ann")
    write("class", {"ann/task1.py": LOADS, "bo.py": "policy = lambda obs: 0", "cy.py": KEY + "policy = key.best"})
    ran = chase("grade class @class/ann/homework.args --json")
    assert {row["submission"]: row["mark"] for row in ran.rows} == {"ann": None, "bo.py": 0, "cy.py": 100}
    assert "Errors, which get no mark:\n  ann: policy.py failed to load: FileNotFoundError" in ran.err
    assert re.search(r"Zeros:\n  bo.py: bo.py wins [\d.]+%, with the same action at every turn", ran.err)
    assert "used_solver:\n  cy.py" in ran.err
    assert "out of 100" in ran.err


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_students_file_outlives_the_command(chase, tmp_path, name):
    write(".", {"export.zip": {"ann.py": f"open({str(tmp_path / 'began')!r}, 'w')\nsum(range(10**18))"}})
    (temporary := tmp_path / "temporary").mkdir()
    # Under nohup, it would inherit a SIGHUP that is ignored.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with started(
        [*CHASE, "grade", "export.zip", *TABLE.split()], env=os.environ | {"TMPDIR": str(temporary)}, **options
    ) as grading:
        wait_until(Path("began").exists)
        assert list(temporary.rglob("ann.py"))
        grading.send_signal(getattr(signal, name))
        wait_until(lambda: not any(temporary.iterdir()), seconds=30)


@pytest.mark.slow
@pytest.mark.parametrize("full_at", ["shutil.copyfile", "agents.storage.bytes"])
def test_a_full_disk_stops_the_command_and_keeps_the_pages(chase, monkeypatch, full_at):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write("class", {"a.txt": ""})
    chase("grade class --feedback pages", TABLE)
    before = files("pages")
    monkeypatch.setattr(full_at, full, raising=False)
    chase("grade class --feedback pages --players 2").refused("No space left")
    assert files("pages") == before != {}


@pytest.mark.slow
def test_feedback_is_refused_before_grading_if_it_would_replace_a_teachers_file(chase):
    write(".", {"class/a.py": "", "feedback/a.py.html": "mine"})
    chase("grade class --feedback feedback").refused("would be lost", "--feedback")
