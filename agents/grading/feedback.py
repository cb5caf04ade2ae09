"""A page for each student, which tells nothing about the others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.grading.gradebook import Gradebook
from agents.grading.grader import Grade
from agents.grading.marks import Marks
from agents.grading.submissions import Submission
from agents.policies.agent import Agent
from agents.report.ownership import PAGE, replace_files
from agents.report.page import templates
from agents.scoring.headroom import Scale

LONGEST_STEM = 200  # In bytes. File systems take 255.


def page_names(
    submissions: Sequence[Submission], site: str | None, book: Gradebook | None, task: str
) -> dict[Submission, str]:
    """Name each page after its submission and the task, in a way that suits any file system.

    Moodle hands a file that is named as its own are to the participant with that id. A team's id may be a stranger's,
    so a page gets such a name only where the gradebook confirms whose it is.
    """
    names = {}
    taken = {Path(PAGE).stem}
    for submission in submissions:
        name = submission.name
        if site == "moodle":
            is_confirmed = book and book.identifies(submission)
            name = f"{name}_feedback" if is_confirmed else (submission.students[0].name or name).replace("_", " ")
        stem = re.sub(r"[^\w .,=+()'-]", "_", f"{name} {task}").strip(". ")
        stem = stem.encode()[:LONGEST_STEM].decode(errors="ignore")
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        names[submission] = f"{stem}.html"
    return names


def write_feedback(
    out: Path, names: dict[Submission, str], grades: Sequence[Grade], scale: Scale, marks: Marks | None
) -> None:
    """Write into a claimed folder."""
    scorer = scale.scorer
    template = templates().get_template("feedback.html")
    pages = {}
    shared = {
        "vs": scorer.lineup.map(_without_its_folder).name,
        "rules": scorer.rules,
        "points": marks and marks.points,
    }
    shared["yardsticks"] = scale.yardsticks if scorer.plan.ceiling else None
    for one in grades:
        name = ", ".join(student.name for student in one.submission.students if student.name)
        own = {"name": name or Path(one.submission.name).name, "file": one.file, "error": one.error}
        score = one.result.score if one.result else None
        told = one.explanation and replace(one.explanation, score=replace(one.explanation.score, vs=str(shared["vs"])))
        played = {"score": score, "explanation": told, "survey": one.survey, "one_action": "one_action" in one.notes}
        mark = marks.of(score.win_rate) if marks and score else None
        pages[names[one.submission]] = template.render(shared | own | played, mark=mark).encode()
    replace_files(out, pages, flag="feedback")


def _without_its_folder(opponent: Agent) -> Agent:
    return replace(opponent, name=opponent.spec.path.name or opponent.name) if opponent.spec else opponent
