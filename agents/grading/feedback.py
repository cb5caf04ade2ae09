"""A page for each student, which tells nothing about the others."""

import re
from collections.abc import Sequence
from pathlib import Path

from agents.evaluation.headroom import Scale
from agents.grading.grader import Grade
from agents.grading.submissions import Submission
from agents.report.ownership import PAGE, replace_files
from agents.report.page import templates

LONGEST_STEM = 200  # In bytes. File systems take 255.


def page_names(submissions: Sequence[Submission]) -> dict[Submission, str]:
    """Each submission's name, as far as any file system takes it and tells it from the others."""
    names, taken = {}, {Path(PAGE).stem}
    for submission in submissions:
        stem = (
            re.sub(r"[^\w .,=+()-]", "_", submission.name).strip(". ").encode()[:LONGEST_STEM].decode(errors="ignore")
        )
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        names[submission] = f"{stem}.html"
    return names


def write_feedback(out: Path, names: dict[Submission, str], grades: Sequence[Grade], scale: Scale) -> None:
    """Into a claimed folder. These students' earlier pages are replaced, and all others stay."""
    marks = scale.yardsticks if scale.table.plan.ceiling else None
    table = {"vs": scale.table.lineup.name, "rules": scale.table.rules, "marks": marks}
    template, pages = templates().get_template("feedback.html"), {}
    for one in grades:
        own = {"name": one.submission.name, "result": one.result, "error": one.error, "survey": one.survey}
        pages[names[one.submission]] = template.render(table | own, one_action="one_action" in one.notes).encode()
    replace_files(out, pages, flag="feedback")
