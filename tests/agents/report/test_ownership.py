import errno
from pathlib import Path

import pytest

from agents.report import ownership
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
        "other-tables.png",
        "strategy-1.png",
        "strategy-7.png",
        "win-rates.png",
    ]
    Path("paper/win-rates.svg").write_text("retouched")
    chase("report pass --out paper", TINY_TABLE).refused("win-rates.svg", "changed since")


@pytest.mark.parametrize("failing", range(9))
def test_a_report_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, failing):
    old, calls, replace = {"a.csv": b"1", "b.csv": b"2", "c.csv": b"3"}, iter(range(99)), Path.replace
    ownership.replace_report(tmp_path, old)

    def unreliable(source, target):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unreliable)
    new = {"a.csv": b"4", "d.csv": b"5", "e.csv": b"6"}
    with pytest.raises(OSError, match="No space"):
        ownership.replace_report(tmp_path, new)
    assert files(tmp_path) == old
    ownership.replace_report(tmp_path, new)
    assert (files(tmp_path), len(list(tmp_path.iterdir()))) == (new, 4)


def test_only_a_report_is_written_over(chase):
    Path("index.html").write_text("mine")
    chase("report pass --out .").refused("index.html is not a report")
    assert Path("index.html").read_text() == "mine"
