"""Writing a report's folder: the page, each figure as PNG, SVG and PDF, and the numbers as CSV."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.progress import on_the_line
from agents.report.drawing import pictures
from agents.report.ownership import PAGE, PICTURES, is_a_reports, replace_files
from agents.report.page import render
from agents.report.sections import ReportSection
from agents.scoring.scores import Score
from agents.scoring.survey import PANELS, Survey
from agents.text import csv_text

Record = dict[str, Any]  # One row of a CSV file, by column.

CONTEXT = ("players", "counters", "trained_against")
COLUMNS = {
    "win-rates": ("agent", "vs", "win_rate", "method", "low", "high", "exploitability", *CONTEXT),
    "strategy": ("agent", "situation", "position", "card", "swap_probability", *CONTEXT, "vs"),
    "reading": ("agent", "round", "win_rate_lost", *CONTEXT, "vs"),
    "mistakes": ("agent", "situation", "does", "best", "win_rate_lost", "counters_lost", *CONTEXT, "vs"),
}


def write_report(sections: Sequence[ReportSection], figures: Mapping[str, Figure], out: Path) -> Path:
    """Write the report into a folder that the caller has claimed, and return its page."""
    files: dict[str, bytes] = {}
    for done, (name, figure) in enumerate(figures.items()):
        on_the_line("Saving the figures", done / len(figures))
        files |= pictures(name, figure, PICTURES)
    files["win-rates.csv"] = _csv_file(sections, COLUMNS["win-rates"], _win_rates)
    files["strategy.csv"] = _csv_file(sections, COLUMNS["strategy"], _swap_rates)
    if any(section.regrets for section in sections):
        files["reading.csv"] = _csv_file(sections, COLUMNS["reading"], _regrets)
    files["mistakes.csv"] = _csv_file(sections, COLUMNS["mistakes"], _mistakes)
    svgs = {name: files[f"{name}.svg"] for name in figures}
    files[PAGE] = render("page.html", sections, svgs).encode()
    replace_files(out, files, is_a_reports)
    return out / PAGE


def _csv_file(
    sections: Sequence[ReportSection], columns: Sequence[str], records_of: Callable[[ReportSection], Iterator[Record]]
) -> bytes:
    """Write every section's records, each with the table and the opponents that it is about."""
    rows: list[Sequence[Any]] = [columns]
    for section in sections:
        trained_against = {}
        for group in section.groups:
            for result in (group.mean, *group.members):
                trained_against[result.agent] = group.trained_against
        table = {"players": section.rules.players, "counters": section.rules.counters, "vs": section.vs}
        for record in records_of(section):
            whole = record | table | {"trained_against": trained_against.get(record["agent"])}
            rows.append([whole[column] for column in columns])
    return csv_text(rows).encode()


def _win_rates(section: ReportSection) -> Iterator[Record]:
    for group in section.groups:
        for member in group.members:
            yield _score_record(member.agent, member.score, member.exploitability)
    for cutoff, score in enumerate(section.thresholds):
        yield _score_record(f"threshold:{cutoff}", score)
    yield _score_record("tuned", section.tuned.score)
    for reader in section.readers:
        yield _score_record(reader.agent, reader.score)
    yardsticks = section.yardsticks
    if yardsticks.ceiling and yardsticks.ceiling_name and section.ceiling_survey:
        yield _score_record(yardsticks.ceiling_name, yardsticks.ceiling)


def _score_record(agent: str, score: Score, exploitability: float | None = None) -> Record:
    low, high = score.interval or (None, None)
    return {
        "agent": agent,
        "win_rate": score.win_rate,
        "method": score.method,
        "low": low,
        "high": high,
        "exploitability": exploitability,
    }


def _regrets(section: ReportSection) -> Iterator[Record]:
    for agent, regrets in section.regrets:
        for number, lost in enumerate(regrets.tolist(), start=1):
            yield {"agent": agent, "round": number, "win_rate_lost": lost}


def _swap_rates(section: ReportSection) -> Iterator[Record]:
    for agent, survey in _surveys(section):
        for (panel, row, rank_index), chance in np.ndenumerate(survey.swap_rates):
            if np.isnan(chance):
                continue
            is_between_the_last_two, position = divmod(row, section.rules.players)
            situation = PANELS[panel]
            if is_between_the_last_two:
                situation += ", with two players left"
            yield {
                "agent": agent,
                "situation": situation,
                "position": position,
                "card": rank_index + 1,
                "swap_probability": float(chance),
            }


def _mistakes(section: ReportSection) -> Iterator[Record]:
    for agent, survey in _surveys(section):
        for mistake in survey.mistakes or ():
            yield {"agent": agent} | mistake.record()


def _surveys(section: ReportSection) -> list[tuple[str, Survey]]:
    """List the survey of each group that has one, and then the ceiling's, each with its agent's name."""
    surveys = [(group.typical.agent, group.survey) for group in section.groups if group.survey]
    yardsticks = section.yardsticks
    if yardsticks.ceiling and yardsticks.ceiling_name and section.ceiling_survey:
        surveys.append((yardsticks.ceiling_name, section.ceiling_survey))
    return surveys
