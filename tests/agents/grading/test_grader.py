import errno
import os
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from agents import Recorder
from agents.grading import grader
from chase_env import Rules
from tests.agents.grading.files import LOADS, TABLE, write
from tests.stored_files import files

TAMPERS = """
import agents, agents.evaluation.table, numpy
agents.Score.win_rate = agents.evaluation.table.Table.scores = property(lambda *_: 0.99)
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
    rows = chase("grade class --file hw.py --name agent --json", TABLE).rows
    assert {row["submission"]: row["notes"] for row in rows} == {
        "a": ["same_as:b and 1 more"],
        "b": ["same_as:a and 1 more"],
        "c": ["used_solver", "same_as:best", "same_as:f"],
        "d": ["one_action", "same_as:pass"],
        "e": ["same_as:a and 1 more"],
        "f": ["used_solver", "same_as:best", "same_as:c"],
    }


@pytest.mark.parametrize(
    ("spent", "questions", "waited", "stopped"),
    [(0, 0, 59, False), (0, 0, 61, True), (266, 600_000, 5, False), (5, 600_000, 70, True), (300, 100_000, 1, True)],
    ids=["loading", "hangs in loading", "slow and honest", "hangs after many answers", "too slow"],
)
def test_the_time_limit_grows_with_the_questions(spent, questions, waited, stopped):
    process = Mock(asked_at=time.monotonic() - waited, seconds=spent, questions=questions)
    process.latest_questions = min(questions, 1000)
    watcher = grader._Grader(None, grader.Assignment("policy.py", None, False, False, None))
    watcher.running.add(process)
    watcher.stop_the_late()
    assert process.stop.called == stopped


@pytest.mark.slow
@pytest.mark.parametrize("full_at", ["shutil.copyfile", "agents.grading.grader.bytes"])
def test_a_full_disk_stops_the_command_and_keeps_the_pages(chase, monkeypatch, full_at):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write("class", {"a.txt": ""})
    chase("grade class --feedback pages", TABLE)
    before = files("pages")
    monkeypatch.setattr(full_at, full, raising=False)
    chase("grade class --feedback pages --players 2").refused("No space left")
    assert files("pages") == before != {}


def test_feedback_is_refused_before_grading_if_it_would_replace_a_teachers_file(chase):
    write(".", {"class/a.py": "", "feedback/a.py.html": "mine"})
    chase("grade class --feedback feedback").refused("would be lost", "--feedback")
