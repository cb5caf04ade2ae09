"""From a site's download and some grades to the upload file. Only the last test runs students' files."""

import csv
import html
import io
from pathlib import Path

import pytest

from agents.cli.marking import enter_marks, full_mark
from agents.grading.exports import list_submissions
from agents.grading.feedback import page_names
from agents.grading.gradebook import Gradebook
from agents.grading.grader import Assignment, Grade
from agents.grading.marks import Marks
from agents.scoring.scores import Result, Score
from tests.agents.grading.files import LOADS, TABLE, write

pytestmark = pytest.mark.usefixtures("chase")

CANVAS = [
    ["Student", "ID", "SIS User ID", "Section", "HW 1 (55)", "HW 10 (56)", "Current Score"],
    ["    Points Possible", "", "", "", "10.00", "5.00", "(read only)"],
    ["Łęcka, Ann", "1001", "007", "A", "", "-1", "1"],
    ["=Bo()", "1002", "008", "A", "3", "4", "1"],
    ["Cy", "1003", "009", "A", "", "", ""],
]
TITLES, POINTS, *STUDENTS = CANVAS
DATES = ["Last modified (submission)", "Last modified (grade)"]
MOODLE = [
    ["Identifier", "Full name", "Grade", "Maximum Grade", "Grade can be changed", *DATES, "Feedback comments"],
    ["Participant 7", "Ann O'Lée_Smith", "", "10.00", "Yes", "-", "-", "- good work"],
    ["Participant 8", "Bo", "4.00", "10.00", "No", "-", "Monday, 1 June", "two\nlines"],
]
ANN = "Ann OLée Smith_7_assignsubmission_file"
USUAL = Assignment(file=None, name=None, greedy=False, finds_mistakes=True, seconds=None, scratch=Path())


def save(rows, name="grades.csv", encoding="utf-8", above="", **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    Path(name).write_bytes((above + text.getvalue()).encode(encoding))
    return Path(name)


def marked(path="grades-marked.csv"):
    return list(csv.reader(io.StringIO(Path(path).read_text(encoding="utf-8"))))


def enter(site, shares, column=None):
    """Give each entry of an export its share of the full mark. Returns the closing lines."""
    folder = Path(f"export-{len(list(Path().iterdir()))}")
    write(folder, {f"{name}_policy.py": str(share) for name, share in shares.items()})
    book = Gradebook(Path("grades.csv"), site, column)
    grades = [
        Grade(one, result=Result("", "", Score(float(one.parts[0].path.read_text()))))
        for one in list_submissions([str(folder)], site, "policy.py", Path())
    ]
    return "\n".join(enter_marks(book, grades, Marks(0, 100, full_mark(book, None))))


def test_marks_rise_in_a_straight_line():
    assert [Marks(30, 40, 10).of(rate) for rate in (0.1, 0.3, 0.325, 0.4, 0.9)] == [0, 0, 2.5, 10, 10]
    assert [Marks(29, 29).of(rate) for rate in (0.2899, 0.29)] == [0, 100]


@pytest.mark.parametrize(
    "how",
    [{}, {"delimiter": ";", "encoding": "utf-8-sig"}, {"delimiter": "\t", "encoding": "utf-16"}, {"above": "Mine\n\n"}],
)
def test_the_upload_has_only_what_the_importer_needs_however_the_file_was_saved(how):
    save([*CANVAS, [""] * 7], **how)
    said = enter("canvas", {"ann_1001_1": 0.75, "bo_1002_3": 0.3, "di_999_2": 1}, "hw 1")
    assert marked() == [
        TITLES[:5],
        ["Łęcka, Ann", "1001", "007", "A", "7.50"],
        ["'=Bo()", "1002", "008", "A", "3.00"],
    ]
    assert "Left out:\n  di (999): earned 10, but that id is not in the gradebook\n  Cy (1003): no submission" in said
    assert "out of 10, in the column HW 1 (55)" in said

    Path("grades-marked.csv").unlink()
    save(MOODLE, **how)
    enter("moodle", {ANN: 0.75})
    assert marked() == [
        ["Identifier", "Grade", "Last modified (grade)"],
        ["Participant 7", "7.50", "-"],
    ]


def test_a_gradebook_that_excel_saved_in_windows_1252_is_read():
    save(MOODLE, encoding="cp1252")
    enter("moodle", {ANN: 0.5})
    assert marked()[1][:2] == ["Participant 7", "5.00"]


def test_each_upload_is_a_new_file_with_one_column_and_the_marks_of_this_call():
    save(CANVAS)
    enter("canvas", {"ann_1001_1": 0.5, "bo_1002_2": 0.6}, "HW 1")
    first = marked()
    said = enter("canvas", {"bo_1002_5": 1}, "HW 10")
    assert "=Bo() (1002): 5.00 replaces 4" in said
    assert said.endswith("Entered 1 of them in grades-marked-2.csv")
    assert [row[1:] for row in marked("grades-marked-2.csv")] == [
        [*TITLES[1:4], TITLES[5]],
        ["1002", "008", "A", "5.00"],
    ]
    assert marked() == first


def test_a_submission_that_crashes_is_in_no_upload_and_is_not_called_missing():
    book = Gradebook(save(CANVAS), "canvas", "HW 1")
    write("export", {"ann_1001_1_policy.py": "", "bo_1002_2_policy.py": ""})
    grades = [Grade(one, error="it failed") for one in list_submissions(["export"], "canvas", "policy.py", Path())]
    assert enter_marks(book, grades, Marks(0, 100, 10))[:3] == [
        "Left out:",
        "  =Bo() (1002): the site keeps its mark of 3",
        "  Cy (1003): no submission in this export",
    ]
    assert not Path("grades-marked.csv").exists()


def test_only_a_page_that_the_gradebook_confirms_has_a_name_that_moodle_hands_out():
    write("export", {f"{ANN}_policy.py": "", "Team_A_8_assignsubmission_file_policy.py": ""})
    submissions = list_submissions(["export"], "moodle", "policy.py", Path())
    book = Gradebook(save(MOODLE), "moodle", None)
    assert [*page_names(submissions, "moodle", book, USUAL).values()] == [f"{ANN}_feedback.html", "Team A.html"]
    assert [*page_names(submissions, "moodle", None, USUAL).values()] == ["Ann OLée Smith.html", "Team A.html"]


@pytest.mark.parametrize(
    "rows",
    [
        [TITLES, *STUDENTS, POINTS],
        [TITLES, POINTS, ["Average", "", "", "", "3.00"], *STUDENTS],
        [TITLES, ["", "", "", "", "Manual Posting"], POINTS, *STUDENTS],
        [["LastName", "FirstName", *TITLES[1:]], *([row[0], "", *row[1:]] for row in CANVAS[1:])],
    ],
    ids=["sorted", "average", "posting", "two names"],
)
def test_the_full_mark_is_in_the_row_that_says_so(rows):
    save(rows)
    enter("canvas", {"ann_1001_1": 0.607}, "HW 1")
    assert marked()[0] == rows[0][:-2]
    assert marked()[1][-1] == "6.07"


@pytest.mark.parametrize("above", [[], [["Points Possible", "", "", "", "0"]], [["Average", "", "", "", "3"]]])
def test_a_full_mark_is_never_a_default(chase, above):
    book = Gradebook(save([TITLES, *above, *STUDENTS]), "canvas", "HW 10")
    chase("grade export --site canvas --marks 30 40 --gradebook grades.csv --column", Path("HW 1")).refused("--points")
    assert full_mark(book, 8) == 8


@pytest.mark.parametrize("word", ["EX", "N/A", "complete"])
def test_a_cell_with_a_word_stays(word):
    save([TITLES, POINTS, [*STUDENTS[0][:4], word]])
    assert f"ann (1001): earned 5, but the cell says {word}" in enter("canvas", {"ann_1001_1": 0.5}, "HW 1")
    assert not Path("grades-marked.csv").exists()


def test_an_anonymous_code_is_nobodys_id():
    save(CANVAS)
    assert "the export hides whose it is" in enter("canvas", {"anon_1001_1": 0.5}, "HW 1")
    assert not Path("grades-marked.csv").exists()


def test_a_team_and_a_locked_grade_are_left_out():
    save(MOODLE)
    said = enter("moodle", {"Team A_7_assignsubmission_file": 1, "Bo_8_assignsubmission_file": 1})
    assert not Path("grades-marked.csv").exists()
    assert "Team A (7): earned 10, but the gradebook gives that id to Ann O'Lée_Smith" in said
    assert "Bo (8): earned 10, but the grade is locked" in said
    assert "Ann O'Lée_Smith (7): no submission" in said
    enter("moodle", {"Team A_7_assignsubmission_file": 1, ANN: 0.2})
    assert marked()[1][1] == "2.00"


def test_blind_marking():
    save([[row[0], *row[2:]] for row in MOODLE])
    enter("moodle", {"Participant_7_assignsubmission_file": 0.3, "Team A_7_assignsubmission_file": 1})
    assert marked()[1][1] == "3.00"


@pytest.mark.parametrize(("title", "options"), [("Scale", "Fail\nPass"), ("Scale", "1"), ("Maximum Grade", "1\n2\n3")])
def test_a_scale_takes_no_number(chase, title, options):
    save([[*MOODLE[0][:3], title, *MOODLE[0][4:]], [*MOODLE[1][:3], options, *MOODLE[1][4:]]])
    chase("grade export --site moodle --marks 30 40 --points 3 --gradebook grades.csv").refused("a scale")


def test_a_moodle_in_another_language(chase):
    dates = ["Zuletzt geändert (Abgabe)", "Zuletzt geändert (Bewertung)"]
    titles = ["ID", "Vollständiger Name", "Bewertung", "Bestwertung", "Bewertung kann geändert werden", *dates]
    rows = [
        ["Teilnehmer/in7", "Ann", "", "10,00", "Ja", "-", "-"],
        ["Teilnehmer/in8", "Bo", "", "10,00", "Nein", "-", "-"],
    ]
    save([titles, *rows])
    chase("grade export --site moodle --marks 30 40 --gradebook grades.csv").refused("--column")
    enter("moodle", {"Ann_7_assignsubmission_file": 0.5, "Bo_8_assignsubmission_file": 1}, "Bewertung")
    assert marked() == [["ID", "Bewertung", dates[1]], ["Teilnehmer/in7", "5.00", "-"]]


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


def test_columns_that_have_been_moved_are_refused(chase):
    save([row[::-1] for row in CANVAS])
    chase("grade export --site canvas --marks 30 40 --gradebook grades.csv").refused("in Canvas's order")


def test_a_file_in_the_uploads_place_is_left_alone():
    Path("grades-marked.csv").write_text("my notes")
    save(CANVAS)
    assert enter("canvas", {"ann_1001_1": 0.5}, "HW 1").endswith("grades-marked-2.csv")
    assert Path("grades-marked.csv").read_text() == "my notes"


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
    assert [row[4] for row in marked()[1:]] == ["4.45"]
    for line in ("Cy (1003): no submission", "di (1004): it has no Python file", "bo (1002): policy.py failed to load"):
        assert line in ran.err
    first = Path("pages/lee_1001 HW 1 (55).html")
    page = first.read_text(encoding="utf-8")
    assert all(words in page for words in ("34.64%", "<strong>4.45</strong> of 10", "after giving away"))

    write("fixed", {"lee_1001_1_policy.py": "policy = lambda obs: 0"})
    chase("grade fixed @hw.args --site canvas --gradebook grades.csv --feedback pages --column", Path("HW 10"))
    assert first.read_text(encoding="utf-8") == page
    chase("grade fixed @hw.args @mine.args --feedback pages")
    assert first.read_text(encoding="utf-8") != page
    assert [marked(f"grades-marked{number}.csv")[1][4] for number in ("", "-2", "-3")] == ["4.45", "0.00", "0.00"]


def test_a_regrade_does_not_call_classmates_missing():
    save(CANVAS)
    said = enter("canvas", {"bo_1002_1": 0.5}, "HW 1")
    assert "no submission" not in said
    assert "this export does not cover 2 of the students who have no mark yet" in said


@pytest.mark.parametrize(
    ("title", "draft", "submitted"),
    [
        ("Status", "Draft (not submitted) - 2 days overdue", "Submitted for grading - Graded"),
        ("Status", "Entwurf (nicht abgegeben)", "Zur Bewertung abgegeben"),
    ],
)
def test_the_closing_lines_list_the_drafts_that_got_a_mark(title, draft, submitted):
    rows = [MOODLE[0], MOODLE[1], ["Participant 8", "Bo", *MOODLE[1][2:]]]
    save([[*row[:2], status, *row[2:]] for row, status in zip(rows, [title, draft, submitted], strict=True)])
    said = enter("moodle", {ANN: 0.5, "Bo_8_assignsubmission_file": 1})
    status = draft.partition(" - ")[0]
    assert f"Drafts that got a mark:\n  Ann O'Lée_Smith (7): earned 5, and the status is {status}\nThe marks" in said


CUTS = "from chase_env import decode\npolicy = lambda obs: decode(obs).card <= 7\ncareful = lambda obs: 0"
GRADE = "grade export --players 2 --counters 1 --site canvas --marks 40 49.5 --gradebook grades.csv --column"


@pytest.mark.slow
def test_a_named_file_has_no_stand_in_and_each_task_has_its_own_pages(chase):
    save(CANVAS)
    files = ["ann_1001_1_task-1.py", "bo_1002_2_task-1.py", "bo_1002_3_task3.py", "cy_1003_4_task30 (1).py"]
    write("export", dict.fromkeys(files, CUTS))
    marked_students = {}
    for flags in ("--file task-1.py", "--file task3.py", "--file task3.py --name careful"):
        rows = chase(GRADE, Path("HW 1"), flags, "--feedback pages --json").rows
        marked_students[flags] = sorted(row["id"] for row in rows if row["mark"] is not None)
    assert list(marked_students.values()) == [["1001", "1002"], ["1002"], ["1002"]]
    pages = sorted(page.name for page in Path("pages").glob("ann*"))
    assert pages == [f"ann_1001 HW 1 (55) {task}.html" for task in ("task-1", "task3 careful", "task3")]
    page = html.unescape(Path("pages", pages[0]).read_text(encoding="utf-8"))
    for words in ("for Łęcka, Ann", "The task is HW 1 (55), task-1.py", "40% or less earns no marks", "49.5% or more"):
        assert words in page
    assert "it has no task3.py" in Path("pages", pages[2]).read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("slip", ["--file polcy.py", "--name carefull"])
def test_a_task_that_nobody_has_is_refused_and_nothing_is_written(chase, slip):
    save(CANVAS)
    write("export", {"ann_1001_1_policy.py": CUTS, "bo_1002_2_policy.py": "1 / 0"})
    chase(GRADE, Path("HW 1"), "--feedback pages", slip).refused("no submission has", slip.split()[1])
    assert not [*Path().glob("*marked*"), *Path().glob("pages/*.html")]


@pytest.mark.slow
def test_a_file_that_is_named_by_itself_must_be_the_task_too(chase):
    write(".", {"task1.py": CUTS})
    (row,) = chase("grade task1.py --file task3.py --json").rows
    assert row["error"] == "it is task1.py, and the task is task3.py"
