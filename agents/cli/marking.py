"""The end of `grade`: entering the marks, and the closing lines, which list all that needs a teacher's eye."""

from collections.abc import Iterator, Sequence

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


def review(grades: Sequence[Grade], marks: Marks | None) -> Iterator[str]:
    yield from _listed("Errors, which get no mark", [f"{_who(one)}: {one.error}" for one in grades if one.error])
    zeros = [
        f"{_who(one)}: {one.file or 'it'} wins {output.rate_text(one.result.score)}"
        + (", with the same action at every turn" if "one_action" in one.notes else "")
        for one in grades
        if marks and one.result and marks.of(one.result.score.win_rate) == 0
    ]
    yield from _listed("Zeros", zeros)
    solved = [f"{_who(one)}: it took the solver's choices" for one in grades if "used_solver" in one.notes]
    yield from _listed("Noted as used_solver", solved)


def enter_marks(book: Gradebook, grades: Sequence[Grade], marks: Marks) -> list[str]:
    """Write the upload file, and return the closing lines about it."""
    handed_in = {one.submission.students[0].id for one in grades if book.identifies(one.submission)}
    entered: dict[str, float] = {}
    left_out = []
    for one in grades:
        if one.result:
            mark = marks.of(one.result.score.win_rate)
            if reason := _why_left_out(one, book):
                left_out.append(f"{_who(one)}: earned {mark:g}, but {reason}")
            else:
                entered[one.submission.students[0].id or ""] = mark
    replaced = []
    for student, row in book.students.items():
        name = f"{book.name_of(student)} ({student})"
        cell = row[book.column]
        if student in entered and number_in(cell) not in (None, round(entered[student], 2)):
            replaced.append(f"{name}: {entered[student]:.2f} replaces {cell}")
        elif student not in handed_in and not cell:
            left_out.append(f"{name}: no submission")
        elif student in handed_in and student not in entered and number_in(cell) is not None:
            left_out.append(f"{name}: the site keeps its mark of {cell}")
    return [
        *_listed("Marks that replace another", replaced),
        *_listed("Left out", left_out),
        f"The marks are out of {marks.points:g}, in the column {book.column}.",
        f"Entered {len(entered)} of them in {write_upload(book, entered)}",
    ]


def _why_left_out(one: Grade, book: Gradebook) -> str | None:
    student = one.submission.students[0].id or ""
    if one.submission.anonymous:
        return "the export hides whose it is"
    if student not in book.students:
        return "that id is not in the gradebook"
    if not book.identifies(one.submission):
        return f"the gradebook gives that id to {book.name_of(student)}, so this may be a team's"
    if book.is_locked(student):
        return "the grade is locked"
    cell = book.students[student][book.column]
    return f"the cell says {cell}" if is_a_word(cell) else None


def _who(one: Grade) -> str:
    names = [f"{name or 'id'} ({student})" for name, student in one.submission.students if student]
    return ", ".join(names) or one.submission.name


def _listed(title: str, entries: Sequence[str]) -> list[str]:
    return [f"{title}:", *(f"  {entry}" for entry in entries)] if entries else []
