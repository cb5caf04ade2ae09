"""summary.csv: a row for each experiment that any sweep has run in the folder.

Users add columns, notes and totals to it, so every cell that a sweep did not compute stays as it was typed.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agents.loading.fingerprint import digest
from agents.runs.record import Record
from agents.spreadsheets import column_key, count, read_sheet
from agents.storage import check_format, write_atomically
from agents.text import to_cell
from chase_env.errors import InputError

SUMMARY = "summary.csv"
SUMMARY_FORMAT = 2
KEY_COLUMNS = ("algo", "players", "vs")  # A row that lacks any of these is the user's own.

Row = dict[str, Any]


class Summary:
    """The file as it was typed: the lines above the header, the header, and each later line's cells."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / SUMMARY
        try:
            lines, at = read_sheet(self._path, "win_rate") if self._path.exists() else ([(0, [])], 0)
            self._above, self._header = [cells for _, cells in lines[:at]], lines[at][1]
            self._lines = [cells for _, cells in lines[at + 1 :]]
            if self._header and not {*KEY_COLUMNS, "format"} <= set(map(column_key, self._header)):
                raise InputError(f"{self._path} is damaged: a column is missing")
            for line in self._our_lines():
                version = None
                with suppress(ValueError):
                    version = count(self._read(line).get("format", ""))
                check_format(self._path, version, SUMMARY_FORMAT)
        except ValueError as error:
            raise InputError(f"{error}; move it away, and this sweep will start a new one") from error

    def update(self, fresh: Sequence[Row], runs: Iterable[Record]) -> None:
        """Put each of `fresh` in its experiment's row, and write the file. `runs` are all those in the folder."""
        for row in fresh:
            line = next((line for line in self._our_lines() if self._is_about(line, row)), None)
            if line is None:
                self._lines.append(line := [])
            self._write(line, row)
        settings = {experiment_id(run): asdict(run.rules) | run.config for run in runs}
        ours = [(line, settings.get(self._read(line).get("experiment", ""), {})) for line in self._our_lines()]
        shown = {*map(column_key, self._header), *self._differing(ours)}
        for line, own in ours:
            cells = self._read(line)
            blanks = {name: value for name, value in own.items() if name in shown and not cells.get(name)}
            # The file is written with commas, so decimal commas in our own results become points.
            points = {name: float(cell.replace(",", ".")) for name, cell in cells.items() if _has_comma(name, cell)}
            self._write(line, blanks | points | {"format": SUMMARY_FORMAT})
        out, width = io.StringIO(), len(self._header)
        above = [line for line in self._above if not "".join(line).startswith("sep=")]
        lines = [line + [""] * (width - len(line)) for line in self._lines]
        csv.writer(out, lineterminator="\n").writerows([*above, self._header, *lines])
        write_atomically(self._path, out.getvalue())

    def _differing(self, ours: Sequence[tuple[list[str], Row]]) -> set[str]:
        """The settings that tell apart rows which would otherwise read alike."""
        first: dict[tuple[str, ...], Row] = {}
        differing = set()
        for line, own in (pair for pair in ours if pair[1]):
            other = first.setdefault(tuple(self._read(line)[name] for name in KEY_COLUMNS), own)
            differing |= {name for name in own if other.get(name, own[name]) != own[name]}
        return differing

    def _our_lines(self) -> list[list[str]]:
        return [line for line in self._lines if all(map(self._read(line).get, KEY_COLUMNS))]

    def _is_about(self, line: list[str], row: Row) -> bool:
        """Format 1 has no column `experiment`, and knew a row by its first three cells."""
        cells = self._read(line)
        names = ["experiment"] if cells.get("experiment") else KEY_COLUMNS
        return all(cells[name].removeprefix("'") == str(row[name]) for name in names)

    def _read(self, line: list[str]) -> dict[str, str]:
        return {column_key(title): cell.strip() for title, cell in zip(self._header, line, strict=False)}

    def _write(self, line: list[str], values: Mapping[str, Any]) -> None:
        """A new column goes last, so that the user's formulas still point at the same cells."""
        for name, value in values.items():
            if name not in map(column_key, self._header):
                self._header += [""] * (max(map(len, self._lines)) - len(self._header)) + [name]
            line += [""] * (len(self._header) - len(line))
            text = " ".join(map(str, value)) if isinstance(value, list) else "" if value is None else to_cell(value)
            line[[*map(column_key, self._header)].index(name)] = str(text)


def experiment_id(record: Record) -> str:
    """It starts with a letter, so that a spreadsheet does not read it as a number."""
    rules, *rest = record.experiment
    return "x" + digest([f"{rules}{rest}".encode(errors="replace")])


def _has_comma(name: str, cell: str) -> bool:
    is_result = re.fullmatch(r"win_rate|best_threshold|optimum|exploitability|headroom|(headroom_)?(low|high)", name)
    return bool(is_result and re.fullmatch(r"-?\d+,\d+([eE]-?\d+)?", cell))
