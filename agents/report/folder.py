"""Writing a report's folder: the page, each figure as PNG and SVG, and the numbers as CSV."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agents.evaluation.survey import SITUATIONS
from agents.naming import option
from agents.report.figures import picture
from agents.report.findings import Findings
from agents.report.page import render
from agents.storage import write_atomically
from agents.text import csv_text

PAGE = "index.html"
SIGNATURE = b'<meta name="generator" content="chase report">'


def prepare_folder(out: Path) -> None:
    """Find out before the work starts whether the report can go here. Only a report is written over."""
    if (out / PAGE).exists() and SIGNATURE not in (out / PAGE).read_bytes():
        raise ValueError(f"{out / PAGE} is not a report, and would be lost; choose another {option('out')}")
    out.mkdir(parents=True, exist_ok=True)


def write_report(findings: Findings, figures: Mapping[str, Figure], out: Path) -> Path:
    prepare_folder(out)
    if (out / PAGE).exists():  # Figures that this report does not redraw must not pass for its own.
        for pattern in ("learning-curves", "strategy-[0-9]", "strategy-[0-9][0-9]"):
            for stale in (*out.glob(f"{pattern}.png"), *out.glob(f"{pattern}.svg")):
                stale.unlink()
    svgs = {}
    for name, figure in figures.items():
        write_atomically(out / f"{name}.png", picture(figure, "png"))
        svgs[name] = picture(figure, "svg")
        write_atomically(out / f"{name}.svg", svgs[name])
    for name, rows in _numbers(findings).items():
        write_atomically(out / f"{name}.csv", csv_text(rows))
    write_atomically(out / PAGE, render("page.html", findings, svgs))
    return out / PAGE


def _numbers(findings: Findings) -> dict[str, list[list[object]]]:
    scores = [(member.name, member.score) for entry in findings.entries for member in entry.members]
    scores += [(f"threshold:{limit}", score) for limit, score in enumerate(findings.thresholds)]
    rates: list[list[object]] = [["agent", "vs", "win_rate", "method", "low", "high"]]
    rates += [[name, findings.vs, one.win_rate, one.method, *(one.interval or (None, None))] for name, one in scores]
    surveys = [(entry.typical.name, entry.survey) for entry in findings.entries if entry.survey]
    if findings.optimum:
        rates.append(["best", findings.vs, findings.yardsticks.optimum, "exact", None, None])
        surveys.append(("best", findings.optimum))

    chart: list[list[object]] = [["agent", "situation", "position", "card", "swap_probability"]]
    mistakes: list[list[object]] = [["agent", "situation", "does", "best", "win_rate_lost"]]
    for name, survey in surveys:
        for (situation, position, card), chance in np.ndenumerate(survey.chart):
            if not np.isnan(chance):
                chart.append([name, SITUATIONS[situation], position, card + 1, float(chance)])
        mistakes += [[name, one.situation, one.does, one.best, one.loss] for one in survey.mistakes or ()]
    return {"win-rates": rates, "strategy": chart, "mistakes": mistakes}
