"""Writing a report's folder: the page, each figure as PNG and SVG, and the numbers as CSV."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agents.evaluation.survey import SITUATIONS
from agents.naming import option
from agents.report.drawing import picture
from agents.report.findings import Findings
from agents.report.page import render
from agents.storage import write_atomically
from agents.text import csv_text

PAGE = "index.html"
SIGNATURE = b'<meta name="generator" content="chase report">'
COLUMNS = {
    "win-rates": ("agent", "vs", "win_rate", "method", "low", "high"),
    "strategy": ("agent", "situation", "position", "card", "swap_probability"),
    "mistakes": ("agent", "situation", "does", "best", "win_rate_lost", "counters_lost"),
}


def prepare_folder(out: Path) -> None:
    """Find out before the work starts whether the report can go here. Only a report is written over."""
    if (out / PAGE).exists() and SIGNATURE not in (out / PAGE).read_bytes():
        raise ValueError(f"{out / PAGE} is not a report, and would be lost; choose another {option('out')}")
    out.mkdir(parents=True, exist_ok=True)


def write_report(sections: Sequence[Findings], figures: Mapping[str, Figure], out: Path) -> Path:
    prepare_folder(out)
    if (out / PAGE).exists():  # Figures that this report does not redraw must not pass for its own.
        for pattern in ("table-sizes", "learning-curves", "win-rates", "strategy-[0-9]", "strategy-[0-9][0-9]"):
            for stale in (*out.glob(f"{pattern}.png"), *out.glob(f"{pattern}.svg")):
                stale.unlink()
    svgs = {}
    for name, figure in figures.items():
        write_atomically(out / f"{name}.png", picture(figure, "png"))
        svgs[name] = picture(figure, "svg")
        write_atomically(out / f"{name}.svg", svgs[name])
    for name, columns in COLUMNS.items():
        rows = [[*row, one.rules.players, one.rules.counters] for one in sections for row in _numbers(one)[name]]
        write_atomically(out / f"{name}.csv", csv_text([[*columns, "players", "counters"], *rows]))
    write_atomically(out / PAGE, render("page.html", sections, svgs))
    return out / PAGE


def _numbers(findings: Findings) -> dict[str, list[list[object]]]:
    scores = [(member.name, member.score) for entry in findings.entries for member in entry.members]
    scores += [(f"threshold:{limit}", score) for limit, score in enumerate(findings.thresholds)]
    scores.append(("tuned", findings.tuned.score))
    surveys = [(entry.typical.name, entry.survey) for entry in findings.entries if entry.survey]
    marks = findings.yardsticks
    if marks.ceiling and marks.ceiling_name and findings.ceiling_survey:
        scores.append((marks.ceiling_name, marks.ceiling))
        surveys.append((marks.ceiling_name, findings.ceiling_survey))

    tables: dict[str, list[list[object]]] = {name: [] for name in COLUMNS}
    for name, score in scores:
        tables["win-rates"].append([name, findings.vs, score.win_rate, score.method, *(score.interval or (None, None))])
    for name, survey in surveys:
        for (situation, position, card), chance in np.ndenumerate(survey.chart):
            if not np.isnan(chance):
                tables["strategy"].append([name, SITUATIONS[situation], position, card + 1, float(chance)])
        records = (mistake.record() for mistake in survey.mistakes or ())
        tables["mistakes"] += [[name, *(record[column] for column in COLUMNS["mistakes"][1:])] for record in records]
    return tables
