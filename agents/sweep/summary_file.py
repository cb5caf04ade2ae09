"""What any sweep has run in a folder: summary.csv has a row for each experiment, and runs.csv one for each run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agents.loading.fingerprint import digest
from agents.runs.folder import RUN_LIST, SUMMARY
from agents.runs.record import Record
from agents.scoring.scores import Point
from agents.sweep.sheet import Line, Sheet

SUMMARY_FORMAT = 3
RUN_LIST_FORMAT = 1
KEY_COLUMNS = ("algo", "players", "vs")
SCORE_COLUMNS = ("win_rate", "method", "low", "high", "headroom", "exploitability")

Row = dict[str, Any]


class Summary(Sheet):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / SUMMARY, KEY_COLUMNS, SUMMARY_FORMAT)

    def update(self, fresh: Sequence[Row], runs: Iterable[Record]) -> None:
        """Put each of `fresh` in its experiment's row, and write the file. `runs` are all those in the folder."""
        for row in fresh:
            line = next((line for line in self.our_lines() if self._is_about(line, row)), None)
            self.write(line, row | {"interval_method": "student", "format": SUMMARY_FORMAT})
        by_experiment = {experiment_id(run): asdict(run.rules) | run.config for run in runs}
        described = []  # Each of our lines with its experiment's settings, which are empty if its runs are gone.
        for line in self.our_lines():
            experiment = self.read(line).get("experiment", "")
            described.append((line, by_experiment.get(experiment, {})))
        shown = {*self.columns, *self._differing(described)}
        for line, settings in described:
            cells = self.read(line)
            self.write(line, {name: value for name, value in settings.items() if name in shown and not cells.get(name)})
            if not cells.get("interval_method"):  # Formats 1 and 2, whose intervals are too narrow.
                self.write(line, {"interval_method": "bootstrap"})
        self.save()

    def _differing(self, described: Sequence[tuple[Line, Row]]) -> set[str]:
        """Return the settings that tell apart rows which would otherwise read alike."""
        first_settings: dict[tuple[str, ...], Row] = {}  # By the cells of the KEY_COLUMNS.
        differing = set()
        for line, settings in described:
            if not settings:
                continue
            key = tuple(self.read(line)[name] for name in KEY_COLUMNS)
            first = first_settings.setdefault(key, settings)
            differing |= {name for name, value in settings.items() if first.get(name, value) != value}
            if "memory" in settings:  # A run without memory has no such setting to differ from.
                differing.add("memory")
        return differing

    def _is_about(self, line: Line, row: Row) -> bool:
        """Tell whether the line is about the same experiment as the row.

        A line in format 1 has no "experiment" cell, so it is matched by the KEY_COLUMNS.
        """
        cells = self.read(line)
        names = ["experiment"] if cells.get("experiment") else KEY_COLUMNS
        return all(cells[name] == str(row[name]) for name in names)


class RunList(Sheet):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / RUN_LIST, ("folder", "experiment"), RUN_LIST_FORMAT)

    def update(self, runs: Mapping[Path, tuple[Record, Point | None]]) -> None:
        """Write a row for each of the folder's finished runs, and remove others.

        A run with no closing point keeps its scores.
        """
        lines = {self.read(line)["folder"]: line for line in self.our_lines()}
        for path, (record, closing) in runs.items():
            opponents = {"vs": record.opponents.label, "scored_against": record.opponents.scored_label}
            row = {"folder": path.name, "algo": record.learner, "seed": record.seed} | opponents
            if closing:
                row |= {name: getattr(closing, name) for name in SCORE_COLUMNS}
            row |= asdict(record.rules) | record.config
            row |= {"experiment": experiment_id(record), "format": RUN_LIST_FORMAT}
            self.write(lines.pop(path.name, None), row)
        for line in lines.values():
            self.lines.remove(line)
        self.save()


def experiment_id(record: Record) -> str:
    """Name the experiment by a digest. It starts with a letter, so that a spreadsheet does not read it as a number."""
    rules, *rest = record.experiment
    return "x" + digest([f"{rules}{rest}".encode(errors="replace")])
