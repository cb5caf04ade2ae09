"""The end of `grade`: entering the marks, and the closing lines, which list all that needs a teacher's eye."""

from collections.abc import Sequence

from agents.cli import output
from agents.grading.gradebook import Gradebook
from agents.grading.grader import Grade
from agents.grading.marks import Marks
from agents.grading.upload import write_upload
from agents.spreadsheets import is_a_word, number_in
from chase_env.errors import InputError


def full_mark(book: Gradebook, points: float | None) -> float:
    """Choose between --points and the gradebook's own. There is no default, since a wrong one scales every mark."""
    if points is None:
        if not book.points:
            raise InputError(f"{book.path} states no full mark above 0 for {book.column}; give it with --points")
        return book.points
    if book.points and points > book.points:
        raise InputError(f"--points is {points:g}, and the gradebook allows {book.points:g}; leave it out, or lower it")
    return points


def review(grades: Sequence[Grade], marks: Marks | None) -> list[str]:
    """Return the closing lines that list the errors, the zeros and those who used the solver."""
    errors = []
    zeros = []
    solved = []
    for grade in grades:
        if grade.error:
            errors.append(f"{_who(grade)}: {grade.error}")
        if marks and grade.result and marks.of(grade.result.score.win_rate) == 0:
            line = f"{_who(grade)}: {grade.file or 'it'} wins {output.rate_text(grade.result.score)}"
            if "one_action" in grade.notes:
                line += ", with the same action at every turn"
            zeros.append(line)
        if "used_solver" in grade.notes:
            solved.append(f"{_who(grade)}: it took the solver's choices")
    lines = _listed("Errors, which get no mark", errors)
    lines += _listed("Zeros", zeros)
    lines += _listed("Noted as used_solver", solved)
    return lines


def enter_marks(book: Gradebook, grades: Sequence[Grade], marks: Marks) -> list[str]:
    """Write the upload file, unless it would be empty, and return the closing lines about it."""
    handed_in = {grade.submission.students[0].id for grade in grades if book.identifies(grade.submission)}
    entered: dict[str, float] = {}
    left_out = []
    for grade in grades:
        if grade.result:
            mark = marks.of(grade.result.score.win_rate)
            if reason := _why_left_out(grade, book):
                left_out.append(f"{_who(grade)}: earned {mark:g}, but {reason}")
            else:
                entered[grade.submission.students[0].id or ""] = mark

    replaced = []
    drafts = []
    absent = []
    for student, row in book.students.items():
        name = f"{book.name_of(student)} ({student})"
        cell = row[book.column]
        if student in entered:
            if number_in(cell) not in (None, round(entered[student], 2)):
                replaced.append(f"{name}: {entered[student]:.2f} replaces {cell}")
            if status := book.draft_status(student):
                drafts.append(f"{name}: earned {entered[student]:g}, and the status is {status}")
        elif student in handed_in:
            if number_in(cell) is not None:
                left_out.append(f"{name}: the site keeps its mark of {cell}")
        elif not cell:
            absent.append(f"{name}: no submission in this export")
    # An export of a few students, as for a regrade, says nothing of what the rest of the class has handed in.
    if len(absent) <= len(grades) and len(grades) > 1:
        left_out += absent
    elif absent:
        left_out.append(f"this export does not cover {len(absent)} of the students who have no mark yet")

    lines = _listed("Marks that replace another", replaced)
    lines += _listed("Drafts that got a mark", drafts)
    lines += _listed("Left out", left_out)
    lines.append(f"The marks are out of {marks.points:g}, in the column {book.column}.")
    if not entered:
        return [*lines, "None of them can be entered, so there is no file to upload."]
    return [*lines, f"Entered {len(entered)} of them in {write_upload(book, entered)}"]


def _why_left_out(grade: Grade, book: Gradebook) -> str | None:
    student = grade.submission.students[0].id or ""
    if grade.submission.anonymous:
        return "the export hides whose it is"
    if student not in book.students:
        return "that id is not in the gradebook"
    if not book.identifies(grade.submission):
        return f"the gradebook gives that id to {book.name_of(student)}, so this may be a team's"
    if book.is_locked(student):
        return "the grade is locked"
    cell = book.students[student][book.column]
    return f"the cell says {cell}" if is_a_word(cell) else None


def _who(grade: Grade) -> str:
    names = [f"{name or 'id'} ({student})" for name, student in grade.submission.students if student]
    return ", ".join(names) or grade.submission.name


def _listed(title: str, entries: Sequence[str]) -> list[str]:
    """Return a title and its indented entries, or no lines if there are no entries."""
    if not entries:
        return []
    return [f"{title}:", *(f"  {entry}" for entry in entries)]
