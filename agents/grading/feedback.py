"""A page for each student, which tells nothing about the others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.evaluation.headroom import Scale
from agents.grading.grader import Grade
from agents.grading.marks import Marks
from agents.grading.submissions import Submission
from agents.policies.agent import Agent
from agents.report.ownership import PAGE, replace_files
from agents.report.page import templates

LONGEST_STEM = 200  # In bytes. File systems take 255.


def page_names(submissions: Sequence[Submission], site: str | None) -> dict[Submission, str]:
    """Each submission's name, as far as any file system takes it and tells it from the others."""
    names, taken = {}, {Path(PAGE).stem}
    for submission in submissions:
        stem = re.sub(r"[^\w .,=+()'-]", "_", submission.name).strip(". ")
        stem = stem.encode()[:LONGEST_STEM].decode(errors="ignore")
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        # Moodle takes a zip of files that are named as its own are, and hands each to its student.
        names[submission] = f"{stem}_feedback.html" if site == "moodle" else f"{stem}.html"
    return names


def write_feedback(
    out: Path, names: dict[Submission, str], grades: Sequence[Grade], scale: Scale, marks: Marks | None
) -> None:
    """Into a claimed folder. These students' earlier pages are replaced, and all others stay."""
    table, template, pages = scale.table, templates().get_template("feedback.html"), {}
    shared = {"vs": table.lineup.map(_without_its_folder).name, "rules": table.rules, "points": marks and marks.points}
    shared["marks"] = scale.yardsticks if table.plan.ceiling else None
    for one in grades:
        name = ", ".join(student.name for student in one.submission.students if student.name)
        own = {"name": name or Path(one.submission.name).name, "file": one.file, "error": one.error}
        score = one.result.score if one.result else None
        played = {"score": score, "survey": one.survey, "one_action": "one_action" in one.notes}
        mark = marks.of(score.win_rate) if marks and score else None
        pages[names[one.submission]] = template.render(shared | own | played, mark=mark).encode()
    replace_files(out, pages, flag="feedback")


def _without_its_folder(opponent: Agent) -> Agent:
    return replace(opponent, name=opponent.spec.path.name or opponent.name) if opponent.spec else opponent
