import csv
import io
import shutil
from pathlib import Path

import pytest

from tests.conftest import FIXTURES
from tests.processes import CHASE, is_running, posix_only, started, wait_until

TABLE = "--players 2 --counters 2"
GOOD = """
from chase_env import decode
def policy(observations):
    print("thinking")
    return decode(observations).card <= {}
"""
# It starts a daemon, and then sticks in compiled code, where no thread of its own could stop it.
ENDLESS = """
import os, pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True)
pathlib.Path(os.environ["IDS"] + ".tmp").write_text(f"{os.getpid()} {child.pid}")
os.rename(os.environ["IDS"] + ".tmp", os.environ["IDS"])
sum(range(10**18))
"""
BROKEN = {
    "typo.py": ("def (", "SyntaxError"),
    "exits.py": ("import sys\ndef policy(observations):\n    sys.exit()", "SystemExit"),
    "crashes.py": ("import os\nos.kill(os.getpid(), 9)", "signal 9"),
    "asks.py": ("input()", "EOFError"),
    "=endless.py": (ENDLESS, "time limit of 3 s while it was loaded"),
}


@pytest.fixture(autouse=True)
def file_for_ids(monkeypatch, tmp_path):
    monkeypatch.setenv("IDS", str(tmp_path / "ids"))


@pytest.mark.slow
@posix_only
def test_every_file_gets_a_row_best_first_and_nothing_is_left_running(chase):
    Path("class").mkdir()
    sources = {"low.py": GOOD.format(2), "random.py": GOOD.format(7)} | {name: BROKEN[name][0] for name in BROKEN}
    for name, source in sources.items():
        Path("class", name).write_text(source)
    shutil.copytree(FIXTURES / "format-1" / "tabular", "class/table")
    rows = chase("grade class --timeout 3 --json", TABLE).rows
    assert {note for row in rows for note in row.pop("notes")} == {"same_as:threshold:2", "same_as:threshold:7"}

    scored = chase("eval --json class/random.py class/table class/low.py", TABLE).rows
    for row, alone in zip(rows, sorted(scored, key=lambda row: -row["win_rate"]), strict=False):
        assert {name: row[name] for name in alone} == pytest.approx(alone, abs=1e-12)
        assert (row["submission"], row["players"], row["student"]) == (Path(row["agent"]).name, 2, None)
    causes = {f"class/{name}": BROKEN[name][1] for name in sorted(BROKEN)}
    assert [row["agent"] for row in rows[3:]] == list(causes)
    for row in rows[3:]:
        assert (row["win_rate"], list(row)) == (None, list(rows[0]))
        assert causes[row["agent"]] in row["error"]
    wait_until(lambda: not any(map(is_running, Path("ids").read_text().split())), seconds=5)


@pytest.mark.slow
def test_killing_the_grader_ends_its_submissions(chase):
    Path("endless.py").write_text(ENDLESS)
    with started([*CHASE, "grade", "endless.py", *TABLE.split()]):
        wait_until(Path("ids").exists)
        assert all(map(is_running, Path("ids").read_text().split()))
    wait_until(lambda: not any(map(is_running, Path("ids").read_text().split())), seconds=20)


@pytest.mark.slow
def test_names_and_causes_stay_text(chase):
    Path("=a.py").write_text("raise ValueError('two\\nlines \\x1b[2J')")
    (row,) = csv.DictReader(io.StringIO(chase("grade =a.py --csv", TABLE).out))
    assert (row["agent"], row["win_rate"]) == ("'=a.py", "")
    assert row["error"] == "'=a.py failed to load: ValueError: two lines \\x1b[2J (=a.py, line 1)"


@pytest.mark.parametrize(
    ("flags", "words"),
    [("", "name the submissions"), ("a.py --timeout 0", "--timeout"), ("a.py --vs nobody", "unknown policy")],
)
def test_bad_input(chase, flags, words):
    chase("grade", flags).refused(words)
