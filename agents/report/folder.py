"""Writing a report's folder: the page, each figure as PNG, SVG and PDF, and the numbers as CSV."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agents.progress import on_the_line
from agents.report.drawing import pictures
from agents.report.ownership import PAGE, PICTURES, is_a_reports, replace_files
from agents.report.page import render
from agents.report.sections import ReportSection
from agents.scoring.survey import PANELS
from agents.text import csv_text

COLUMNS = {
    "win-rates": ("agent", "vs", "win_rate", "method", "low", "high", "exploitability"),
    "strategy": ("agent", "situation", "position", "card", "swap_probability"),
    "reading": ("agent", "round", "win_rate_lost"),
    "mistakes": ("agent", "situation", "does", "best", "win_rate_lost", "counters_lost"),
}


def write_report(sections: Sequence[ReportSection], figures: Mapping[str, Figure], out: Path) -> Path:
    """Write the report into a folder that the caller has claimed, and return its page."""
    files: dict[str, bytes] = {}
    for done, (name, figure) in enumerate(figures.items()):
        on_the_line("Saving the figures", done / len(figures))
        files |= pictures(name, figure, PICTURES)
    numbers = [(one, _numbers(one)) for one in sections]
    for name, columns in COLUMNS.items():
        header = [*columns, "players", "counters", "trained_against", *([] if "vs" in columns else ["vs"])]
        rows = []
        for section, tables in numbers:
            trained = _trained_against(section)
            scored = [] if "vs" in columns else [section.vs]
            size = section.rules.players, section.rules.counters
            rows += [[*row, *size, trained.get(row[0]), *scored] for row in tables[name]]
        if rows or name != "reading":
            files[f"{name}.csv"] = csv_text([header, *rows]).encode()
    files[PAGE] = render("page.html", sections, {name: files[f"{name}.svg"] for name in figures}).encode()
    replace_files(out, files, is_a_reports)
    return out / PAGE


def _trained_against(section: ReportSection) -> dict[object, str | None]:
    """Return whom each group, and each run, trained against, by its name."""
    return {one.agent: group.trained_against for group in section.groups for one in (group.mean, *group.members)}


def _numbers(section: ReportSection) -> dict[str, list[list[object]]]:
    scores = [(member.agent, member.score) for group in section.groups for member in group.members]
    scores += [(f"threshold:{cutoff}", score) for cutoff, score in enumerate(section.thresholds)]
    scores += [("tuned", section.tuned.score), *((one.agent, one.score) for one in section.readers)]
    surveys = [(group.typical.agent, group.survey) for group in section.groups if group.survey]
    yardsticks = section.yardsticks
    if yardsticks.ceiling and yardsticks.ceiling_name and section.ceiling_survey:
        scores.append((yardsticks.ceiling_name, yardsticks.ceiling))
        surveys.append((yardsticks.ceiling_name, section.ceiling_survey))

    tables: dict[str, list[list[object]]] = {name: [] for name in COLUMNS}
    gains = [member.exploitability for group in section.groups for member in group.members]
    for (name, score), gain in zip(scores, chain(gains, repeat(None)), strict=False):
        interval = score.interval or (None, None)
        tables["win-rates"].append([name, section.vs, score.win_rate, score.method, *interval, gain])
    for name, regrets in section.regrets:
        tables["reading"] += [[name, number, lost] for number, lost in enumerate(regrets.tolist(), start=1)]
    for name, survey in surveys:
        for (panel, position, card), chance in np.ndenumerate(survey.swap_rates):
            if not np.isnan(chance):
                last_two, position = divmod(position, section.rules.players)
                situation = f"{PANELS[panel]}, with two players left" if last_two else PANELS[panel]
                tables["strategy"].append([name, situation, position, card + 1, float(chance)])
        records = (mistake.record() for mistake in survey.mistakes or ())
        tables["mistakes"] += [[name, *(record[column] for column in COLUMNS["mistakes"][1:])] for record in records]
    return tables
