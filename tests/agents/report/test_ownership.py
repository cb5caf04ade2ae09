import errno
from pathlib import Path

import pytest

from agents.report import ownership
from agents.storage import locked
from tests.conftest import TINY_TABLE
from tests.stored_files import files


@pytest.mark.slow
def test_a_report_touches_only_what_a_report_wrote(chase):
    Path("paper").mkdir()
    mine = {"strategy.csv": b"mine", "strategy-7.png": b"mine too"}
    for name, content in mine.items():
        Path("paper", name).write_bytes(content)
    chase("report pass --out paper", TINY_TABLE).refused(Path("paper/strategy.csv"), "would be lost")
    assert files("paper") == mine

    Path("paper/strategy.csv").unlink()
    chase("report pass swap --out paper", TINY_TABLE)
    assert chase("report pass --out paper", TINY_TABLE).status == 0
    assert sorted(name for name in files("paper") if "-" in name and name.endswith("png")) == [
        "strategy-1.png",
        "strategy-7.png",
        "win-rates.png",
    ]
    Path("paper/win-rates.svg").write_text("retouched")
    chase("report pass --out paper", TINY_TABLE).refused("win-rates.svg", "changed since")


@pytest.mark.parametrize("failing", range(9))
def test_a_report_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, failing):
    old, calls, replace = {"a.csv": b"1", "b.csv": b"2", "c.csv": b"3"}, iter(range(99)), Path.replace
    ownership.replace_files(tmp_path, old)

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unreliable)
    new = {"a.csv": b"4", "d.csv": b"5", "e.csv": b"6"}
    with pytest.raises(OSError, match="No space"):
        ownership.replace_files(tmp_path, new, ownership.is_a_reports)
    assert files(tmp_path) == old
    ownership.replace_files(tmp_path, new, ownership.is_a_reports)
    assert (files(tmp_path), len(list(tmp_path.iterdir()))) == (new, 4)


def test_only_a_report_is_written_over(chase):
    Path("index.html").write_text("mine")
    chase("report pass --out .").refused("index.html is not a report")
    assert Path("index.html").read_text() == "mine"


@pytest.mark.slow
def test_a_command_removes_only_what_it_replaces(chase):
    chase("grade pass swap --feedback fb", TINY_TABLE)
    pages = files("fb")
    assert chase("grade swap --feedback fb", TINY_TABLE).status == chase("report pass --out fb", TINY_TABLE).status == 0
    assert chase("grade pass --feedback fb", TINY_TABLE).status == 0
    assert sorted(pages) == ["pass.html", "swap.html"]
    assert pages.items() < files("fb").items()
    assert {"index.html", "win-rates.csv"} < set(files("fb"))


@pytest.mark.parametrize("command", ["report pass --out", "grade pass --feedback"])
@pytest.mark.slow
def test_a_folder_that_is_busy_or_cannot_be_written_is_refused_before_the_work(chase, monkeypatch, command):
    monkeypatch.setattr("agents.scoring.scorer.Scorer.scores", None)
    with locked(Path("busy")):
        chase(command, "busy").refused("another process is writing to busy")
    Path("file").touch()
    chase(command, "file/out").refused(f"{Path('file/out')} cannot be written")
