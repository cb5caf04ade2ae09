import csv
import io
from pathlib import Path

import pytest

from agents.grading.gradebook import Gradebook
from agents.grading.marks import Marks
from chase_env import InputError
from tests.agents.grading.files import LOADS, TABLE, write

CANVAS = [
    ["Student", "ID", "SIS User ID", "Section", "HW 1 (55)", "HW 10 (56)", "Current Score"],
    ["    Points Possible", "", "", "", "10.00", "5.00", "(read only)"],
    ["Lée, Ann", "1001", "007", "A", "", "-1", "1"],
    ["=Bo()", "1002", "008", "A", "3", "4", "1"],
    ["Cy", "1003", "009", "A", "", "", ""],
]
MOODLE = [
    ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", "Last modified (grade)", "Online text"],
    ["Participant 1001", "Ann Lée", "Submitted", "", "10.00", "-", "two\nlines"],
]


def save(rows, name="grades.csv", encoding="utf-8", above="", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    Path(name).write_bytes((above + text.getvalue()).encode(encoding))
    return Path(name)


def marked():
    return list(csv.reader(io.StringIO(Path("grades-marked.csv").read_text(encoding="utf-8"))))


def test_marks_rise_in_a_straight_line():
    assert [Marks(30, 40, 10).of(rate) for rate in (0.1, 0.3, 0.325, 0.4, 0.9)] == [0, 0, 2.5, 10, 10]
    assert [Marks(29, 29).of(rate) for rate in (0.2899, 0.29)] == [0, 100]


@pytest.mark.parametrize(
    "how",
    [{}, {"delimiter": ";", "encoding": "cp1252"}, {"delimiter": "\t", "encoding": "utf-16"}, {"above": "Mine\n\n"}],
)
def test_only_the_marks_change_however_the_file_was_saved(chase, how):
    book = Gradebook(save([*CANVAS, [""] * 7], **how), "canvas", "hw 1")
    book.write({"1001": 7.5, "999": 1})
    expected = [[cell.strip() for cell in row] for row in CANVAS]
    expected[2][4], expected[3][0] = "7.50", "'=Bo()"
    assert (marked(), book.points) == (expected, 10)

    Gradebook(save(MOODLE, **how), "moodle", None).write({"1001": 7.5})
    assert marked() == [MOODLE[0], [*MOODLE[1][:3], "7.50", *MOODLE[1][4:]]]
    assert "HW 10" in Path("grades-marked.csv.bak").read_text(encoding="utf-8")


def test_a_moodle_in_another_language(chase):
    path = save([["ID", "Name", "Bewertung", "Bestwertung"], ["Teilnehmer/in12", "Ann", "", "10,00"]])
    with pytest.raises(InputError, match="--column"):
        Gradebook(path, "moodle", None)
    book = Gradebook(path, "moodle", "Bewertung")
    assert (book.name_of("12"), book.points) == ("Ann", 10)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--site canvas --marks 30 40", "HW 1 (55); HW 10 (56)"),
        ("--site canvas --marks 30 40 --column HW", "one assignment's title"),
        ("--site canvas", "--marks"),
        ("--site blackboard --marks 30 40", "--site canvas"),
        ("--site moodle --marks 30 40", "no line names the columns"),
    ],
)
def test_what_the_site_would_not_take_is_refused_first(chase, flags, words):
    chase("grade export --gradebook", save(CANVAS), flags).refused(words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [("--marks 0.33 0.36", "percent"), ("--marks 40 30", "lower first"), ("--marks 3", "two"), ("--points 5", "two")],
)
def test_marks_that_make_no_sense(chase, flags, words):
    chase("eval pass", flags).refused(words)


@pytest.mark.slow
def test_from_an_export_to_the_gradebook(chase):
    files = {"lee_1001_9001_policy.py": LOADS, "lee_1001_9002_cut.txt": "7", "bo_LATE_1002_9003_policy.py": "1 / 0"}
    write(".", {"export.zip": files | {"di_1004_text.html": ""}, "ann/policy.py": LOADS, "ann/cut.txt": "7"})
    Path("hw.args").write_text(f"# For all.\r\n{TABLE}\r\n--marks 33.3 36.3", encoding="utf-8-sig")
    Path("mine.args").write_text('--site canvas --column "HW 1" --gradebook grades.csv')
    save(CANVAS)
    chase("grade export.zip @hw.args @mine.args --points 11").refused("the gradebook allows 10")
    ran = chase("grade export.zip @hw.args @mine.args --feedback pages --json")
    (own,) = chase("eval @hw.args ann/policy.py --points 10 --json").rows
    assert [(row["id"], row["late"], row["file"], row["mark"]) for row in ran.rows] == [
        ("1001", False, "policy.py", own["mark"]),
        ("1002", True, "policy.py", None),
        ("1004", False, None, None),
    ]
    assert [row[4] for row in marked()[2:]] == ["4.45", "3", ""]
    for line in ("no submission: Cy (1003)", "not in the gradebook: di (1004)", "as they were: =Bo() (1002)"):
        assert line in ran.err
    page = Path("pages/lee_1001.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("34.64%", "<strong>4.45</strong> of 10", "after giving away"))
