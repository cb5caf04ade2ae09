"""A page for each student, which tells nothing about the others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.grading.gradebook import Gradebook
from agents.grading.grader import Assignment, Grade
from agents.grading.marks import Marks
from agents.grading.submissions import USUAL_FILE, Submission
from agents.policies.agent import Agent
from agents.report.ownership import PAGE, replace_files
from agents.report.page import templates
from agents.scoring.headroom import HeadroomScale

# In bytes. File systems take 255 for a whole name.
LONGEST_OWNER = 140
LONGEST_TASK = 100


def page_names(
    submissions: Sequence[Submission], site: str | None, book: Gradebook | None, assignment: Assignment
) -> dict[Submission, str]:
    """Name each page after its submission and the task, in a way that suits any file system."""
    task = _task_in_a_name(book, assignment).encode()[-LONGEST_TASK:].decode(errors="ignore")
    names = {}
    taken = {Path(PAGE).stem}
    for submission in submissions:
        owner = _owner_in_a_name(submission, site, book).encode()[:LONGEST_OWNER].decode(errors="ignore")
        stem = re.sub(r"[^\w .,=+()'-]", "_", f"{owner} {task}").strip(". ")
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        names[submission] = f"{stem}.html"
    return names


def _owner_in_a_name(submission: Submission, site: str | None, book: Gradebook | None) -> str:
    """Return the start of a page's name.

    Moodle reads a participant's id from the name of an uploaded page, and gives that participant the page. But a team's
    id may equal some other student's. So a page has the id in its name only where the gradebook confirms whose it is.
    """
    if site != "moodle":
        return submission.name
    if book and book.identifies(submission):
        return f"{submission.name}_feedback"
    return (submission.students[0].name or submission.name).replace("_", " ")


def _task_in_a_name(book: Gradebook | None, assignment: Assignment) -> str:
    """Return the end of a page's name: whatever the teacher has said of the task, so that no other task replaces it."""
    words = []
    if book and book.title:
        words.append(book.title)
    file = Path(assignment.file or USUAL_FILE)
    words += file.parent.parts
    if file.name != USUAL_FILE:
        words.append(file.stem)
    if assignment.name:
        words.append(assignment.name)
    return " ".join(words)


def write_feedback(
    out: Path,
    names: dict[Submission, str],
    grades: Sequence[Grade],
    scale: HeadroomScale,
    marks: Marks | None,
    book: Gradebook | None,
    assignment: Assignment,
) -> None:
    """Write each grade's page into a folder that the caller has claimed."""
    scorer = scale.scorer
    template = templates().get_template("feedback.html")
    vs = scorer.lineup.map(_without_its_folder).name
    task = ", ".join(filter(None, [book.title if book else None, assignment.title])) or USUAL_FILE
    yardsticks = scale.yardsticks if scorer.plan.ceiling else None
    pages = {}
    for grade in grades:
        explanation = grade.explanation
        if explanation:
            explanation = replace(explanation, score=replace(explanation.score, vs=vs))
        page = template.render(
            name=_students_of(grade.submission, book),
            task=task,
            vs=vs,
            rules=scorer.rules,
            marks=marks,
            yardsticks=yardsticks,
            file=grade.file,
            error=grade.error,
            score=grade.result.score if grade.result else None,
            one_action="one_action" in grade.notes,
            explanation=explanation,
            survey=grade.survey,
        )
        pages[names[grade.submission]] = page.encode()
    replace_files(out, pages, flag="feedback")


def _students_of(submission: Submission, book: Gradebook | None) -> str:
    """Name a submission's students as the gradebook does, or else as the export does."""
    if book and book.identifies(submission):
        return book.name_of(str(submission.students[0].id))
    names = [student.name for student in submission.students if student.name]
    return ", ".join(names) or Path(submission.name).name


def _without_its_folder(opponent: Agent) -> Agent:
    if opponent.spec is None:
        return opponent
    return replace(opponent, name=opponent.spec.path.name or opponent.name)
