"""A page for each student, which tells nothing about the others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.grading.grader import Grade
from agents.grading.marks import Marks
from agents.grading.submissions import Submission
from agents.policies.agent import Agent
from agents.report.ownership import PAGE, replace_files
from agents.report.page import templates
from agents.scoring.headroom import Scale
from agents.storage import keep_earlier

LONGEST_STEM = 200  # In bytes. File systems take 255.


def page_names(submissions: Sequence[Submission], site: str | None, task: str = "") -> dict[Submission, str]:
    """Name each page after its submission and the task, in a way that suits any file system."""
    names = {}
    taken = {Path(PAGE).stem}
    for submission in submissions:
        stem = re.sub(r"[^\w .,=+()'-]", "_", f"{submission.name} {task}").strip(". ")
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
    """Write into a claimed folder. The pages that these replace are kept in a folder inside it."""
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
        played = {"score": score, "survey": one.survey, "one_action": "one_action" in one.notes}
        mark = marks.of(score.win_rate) if marks and score else None
        pages[names[one.submission]] = page = template.render(shared | own | played, mark=mark).encode()
        keep_earlier(out / names[one.submission], page, out / "earlier")
    replace_files(out, pages, flag="feedback")


def _without_its_folder(opponent: Agent) -> Agent:
    return replace(opponent, name=opponent.spec.path.name or opponent.name) if opponent.spec else opponent
