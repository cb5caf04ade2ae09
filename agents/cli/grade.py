"""Score each submission in a process of its own, best first. It is no sandbox: each runs with your rights."""

import glob
import sys
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from agents.cli import output
from agents.cli.flags import (
    add_formats,
    add_marks,
    add_sampling,
    add_table,
    chosen_effort,
    chosen_marks,
    chosen_rules,
    jobs_at_once,
    named_opponents,
)
from agents.cli.marking import enter_marks, full_mark, review
from agents.cli.parser import Flags, Parser
from agents.cli.tables import print_table
from agents.grading import gradebook
from agents.grading.exports import list_submissions
from agents.grading.feedback import page_names, write_feedback
from agents.grading.gradebook import Gradebook
from agents.grading.grader import Assignment, Grade, grade
from agents.grading.marks import Marks
from agents.grading.sites import SITES
from agents.grading.submissions import USUAL_FILE
from agents.isolation.process import scratch_folder
from agents.loading.table import set_table
from agents.report.ownership import claimed
from agents.scoring.headroom import HeadroomScale
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Result, Score
from agents.spreadsheets import NoHeaderError
from agents.storage import require_writable, user_path
from agents.text_table import Row, table_of
from chase_env.errors import InputError

SPECS = "one export, as a folder or a zip; or several submissions."
WORD_COLUMNS = ("id", "late", "file", "notes", "error")


def add_flags(parser: Parser) -> None:
    parser.flag("--site", Literal[tuple(SITES)], "Whose export it is. Without it, each entry is one submission.")
    add_marks(parser)
    parser.flag("--gradebook", Path, "Your download from Canvas or Moodle. The marks go to a new file beside it.")
    parser.flag("--column", str, "The start of the assignment's title in Canvas, or Moodle's word for Grade.")
    parser.flag("--feedback", Path, "A folder for a page for each submission, with its mistakes or its error.")
    parser.flag(
        "--file",
        str,
        "The only file that counts in each submission, such as task1.py (policy.py, or else its only agent).",
    )
    parser.flag("--name", str, "The agent's name in that file (policy).")
    parser.flag("--timeout", float, "Seconds that each may take in all (60, and 0.002 for each observation).")
    parser.flag("--jobs", int, "Submissions at a time (one for each core).")
    add_sampling(parser)
    add_formats(parser, "student")
    add_table(parser)


def run(flags: Flags) -> None:
    _check(flags)
    at_once = jobs_at_once(flags)
    feedback = flags.feedback and user_path(flags.feedback)
    book = _gradebook(flags) if flags.gradebook else None
    marks = chosen_marks(flags, full_mark(book, flags.points)) if book else chosen_marks(flags)

    with output.working() as progress, ExitStack() as stack:
        # A submission does not bring its own rules.
        effort = chosen_effort(flags)._replace(asks_again=bool(feedback))
        scale = HeadroomScale(set_table([], named_opponents(flags), chosen_rules(flags), effort))
        scratch = stack.enter_context(scratch_folder())
        assignment = Assignment(
            file=flags.file,
            name=flags.name,
            greedy=flags.greedy,
            finds_mistakes=bool(feedback),
            seconds=flags.timeout,
            scratch=scratch,
        )
        teachers_files = _teachers_files(feedback, book)
        submissions = list_submissions(flags.specs, flags.site, flags.file or USUAL_FILE, scratch, teachers_files)
        pages = page_names(submissions, flags.site, book, assignment)
        if feedback:
            stack.enter_context(claimed(feedback, pages.values(), "feedback"))
        grades = grade(scale, assignment, submissions, at_once, progress)
        if feedback or book or len(grades) > 1:  # A lone row, as an autograder asks for, loses nothing.
            _require_the_task(assignment, grades)
        records = []
        for graded in grades:
            records += _records(graded, scale.scorer, marks)
        if feedback:
            write_feedback(feedback, pages, grades, scale, marks, book, assignment)
        about_the_upload = enter_marks(book, grades, marks) if book and marks else []

    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    else:
        _print_table(records, scale)
    sys.stdout.flush()  # So that the closing lines come last where both streams go to one file.
    failed = sum(record["error"] is not None for record in records)
    output.remark(f"{len(records) - failed} scored, {failed} failed.")
    if len(grades) == failed == 1 and not flags.site and grades[0].submission.name != flags.specs[0]:
        output.remark("The export has only one entry. If it is from a course site, say which with --site.")
    if any(graded.notes for graded in grades):
        output.remark("A note is a hint, and no proof: simple agents often play alike.")
    for line in (*review(grades, marks), *about_the_upload):
        output.remark(line)
    if marks and not book:
        output.remark(f"The marks are out of {marks.points:g}.")
    if feedback and flags.site == "moodle" and not book:
        output.remark(f"Wrote a page for each: {feedback}. For names that Moodle hands out, add --gradebook.")
    elif feedback:
        output.remark(f"Wrote a page for each: {feedback}")


def _teachers_files(feedback: Path | None, book: Gradebook | None) -> list[Path]:
    """List what the teacher may keep inside the export's folder, and is no submission."""
    paths = []
    if feedback:
        paths.append(feedback)
    if book:
        paths.append(book.path)
        paths += book.path.parent.glob(f"{glob.escape(book.path.stem)}-marked*.csv")
    return paths


def _gradebook(flags: Flags) -> Gradebook:
    try:
        book = Gradebook(user_path(flags.gradebook), flags.site, flags.column)
    except NoHeaderError as error:
        other = ", or give its word for Grade with --column" if flags.site == "moodle" else ""
        raise InputError(f"{error}; download it from {flags.site} again{other}") from error
    require_writable(book.path.parent, "move the gradebook to another folder")
    return book


def _check(flags: Flags) -> None:
    if not flags.specs:
        raise InputError("name the submissions, as in: chase grade submissions")
    if flags.file is not None:
        file = PureWindowsPath(flags.file)
        if file.anchor or ".." in file.parts or file.suffix.lower() != ".py":
            raise InputError(
                f"--file must be a Python file in each submission, such as task1/policy.py, got {flags.file!r}"
            )
        flags.file = file.as_posix()
    if flags.timeout is not None and not flags.timeout > 0:
        raise InputError(f"--timeout must be more than 0 seconds, got {flags.timeout}")
    if flags.gradebook and (flags.site not in gradebook.SITES or flags.marks is None):
        raise InputError("--gradebook needs --marks LOW HIGH, and --site canvas or --site moodle")
    if flags.column is not None and not flags.gradebook:
        raise InputError("--column names a column of the gradebook, so it needs --gradebook")


def _require_the_task(assignment: Assignment, grades: list[Grade]) -> None:
    """Refuse a --file or a --name that nobody has, before any page is replaced. It is the teacher's slip."""
    lacking = [graded for graded in grades if graded.lacks_the_task]
    if not assignment.title or not lacking or any(graded.result for graded in grades):
        return
    if assignment.name or not any(graded.file for graded in grades):
        raise InputError(
            f"no submission has {assignment.title}, so nothing was written; check --file and --name. "
            f"For example, {lacking[0].submission.name}: {lacking[0].error}"
        )


def _records(graded: Grade, scorer: Scorer, marks: Marks | None) -> list[dict[str, Any]]:
    """Make the record that --json prints, for each student who handed in the submission."""
    submission = graded.submission
    mark = None
    if graded.result:
        score = graded.result.record()
        if marks:
            mark = marks.of(graded.result.score.win_rate)
    else:  # The same keys, with nothing in them.
        score = Result(submission.spec, scorer.lineup.name, Score(0)).record() | {"win_rate": None, "method": None}
    records = []
    for student in submission.students:
        record = {
            "submission": submission.name,
            "student": student.name,
            "id": student.id,
            "late": submission.late,
            "file": graded.file,
            "mark": mark,
            **score,
            "players": scorer.rules.players,
            "counters": scorer.rules.counters,
            "rules": str(scorer.rules),
            "notes": graded.notes,
            "error": graded.error,
        }
        records.append(record)
    return records


def _print_table(records: list[dict[str, Any]], scale: HeadroomScale) -> None:
    output.say(output.heading(scale.scorer))
    ceilings = output.ceilings_in(records)
    print_table(table_of([_row(record, ceilings) for record in records], WORD_COLUMNS))
    if scale.scorer.plan.ceiling:
        output.say(output.yardstick_text(scale.yardsticks))


def _row(record: dict[str, Any], ceilings: set[str]) -> Row:
    row = {"submission": record["student"] or record["submission"]}
    row["id"] = record["id"] or ""
    row["late"] = "late" if record["late"] else ""
    row["file"] = record["file"] or ""
    row |= output.score_cells(record, ceilings)
    row["notes"] = "; ".join(record["notes"])
    row["error"] = record["error"] or ""
    return row
