"""A CSV file that we keep up to date, and to which users add columns, notes and totals.

Every cell that we did not compute stays as it was typed.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.spreadsheets import column_key, count, read_sheet
from agents.storage import check_format, write_atomically
from agents.text import from_cell, to_cell
from chase_env.errors import InputError

Line = list[str]


class Sheet:
    """A CSV file's lines. A line is ours if it has a cell in each of the columns `keys`, and otherwise the user's."""

    def __init__(self, path: Path, keys: Sequence[str], version: int) -> None:
        self._path = path
        self._keys = keys
        self._above: list[Line] = []  # Such as a title that the user has added.
        self._header: Line = []
        self.lines: list[Line] = []
        try:
            if path.exists():
                numbered_lines, header_at = read_sheet(path, "win_rate")
                lines = [cells for _, cells in numbered_lines]
                self._above = lines[:header_at]
                self._header = lines[header_at]
                self.lines = lines[header_at + 1 :]
            if self._header and not {*keys, "format"} <= set(self.columns):
                raise InputError(f"{path} is damaged: a column is missing")
            for line in self.our_lines():
                found = None
                with suppress(ValueError):
                    found = count(self.read(line).get("format", ""))
                check_format(path, found, version)
        except ValueError as error:
            raise InputError(f"{error}; move it away, and this sweep will start a new one") from error

    @property
    def columns(self) -> list[str]:
        return [column_key(title) for title in self._header]

    def our_lines(self) -> list[Line]:
        return [line for line in self.lines if all(map(self.read(line).get, self._keys))]

    def read(self, line: Line) -> dict[str, str]:
        return {name: from_cell(cell.strip()) for name, cell in zip(self.columns, line, strict=False)}

    def write(self, line: Line | None, values: Mapping[str, Any]) -> None:
        """Set cells of a line, or with None of a new one. A new column goes last, so the user's formulas stay right."""
        if line is None:
            line = []
            self.lines.append(line)
        columns = self.columns
        for name, value in values.items():
            if name not in columns:
                self._header += [""] * (max(map(len, self.lines)) - len(self._header)) + [name]
                columns = self.columns
            line += [""] * (len(self._header) - len(line))
            line[columns.index(name)] = _cell_text(value)

    def save(self) -> None:
        # The file is written with commas, so decimal commas in our results become points.
        for line in self.our_lines():
            cells = self.read(line).items()
            self.write(line, {name: float(cell.replace(",", ".")) for name, cell in cells if _has_comma(name, cell)})
        out = io.StringIO()
        width = len(self._header)
        above = [line for line in self._above if not "".join(line).startswith("sep=")]
        lines = [line + [""] * (width - len(line)) for line in self.lines]
        csv.writer(out, lineterminator="\n").writerows([*above, self._header, *lines])
        write_atomically(self._path, out.getvalue())


def _cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return " ".join(map(str, value))
    return str(to_cell(value))


def _has_comma(name: str, cell: str) -> bool:
    is_result = re.fullmatch(r"win_rate|best_threshold|optimum|exploitability|headroom|(headroom_)?(low|high)", name)
    return bool(is_result and re.fullmatch(r"-?\d+,\d+([eE]-?\d+)?", cell))
