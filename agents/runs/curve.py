"""The learning curve, and its CSV file."""

import logging
import re
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from agents.runs.folder import CURVE
from agents.runs.record import Record
from agents.scoring.scores import Point
from agents.spreadsheets import count, read_rows, read_text, real_number
from agents.storage import append_whole, check_format, write_atomically
from agents.text import csv_text, from_cell, printable
from chase_env.errors import InputError

logger = logging.getLogger(__name__)

CURVE_FORMAT = 2
WITHOUT = "mend it, or delete it to go on without the curve"


COLUMNS = [*(field.name for field in fields(Point)), "format"]
OPTIONAL_COLUMNS = COLUMNS[COLUMNS.index("low") :]
FORMAT_1_COLUMNS = [*COLUMNS[: COLUMNS.index("needless_losses")], "format"]


class CurveFile:
    """A curve that grows. New points are appended, so a kill can tear only the last line, which readers skip."""

    def __init__(self, path: Path, points: list[Point]) -> None:
        self.points = points
        self._path = path
        self._size: int | None = None  # Of the file, after our last write.

    def add(self, new: list[Point]) -> None:
        """Add the points of one moment. They replace any at those steps or later. On an error, nothing has changed."""
        follows = bool(self.points) and self.points[-1].steps < new[0].steps
        if follows and self._path.exists() and self._path.stat().st_size == self._size:
            append_whole(self._path, _rows(new).encode())
            self.points += new
        else:
            points = [kept for kept in self.points if kept.steps < new[0].steps] + new
            write_atomically(self._path, csv_text([COLUMNS]) + _rows(points))
            self.points = points
        self._size = self._path.stat().st_size


def _rows(points: list[Point]) -> str:
    return csv_text([*astuple(point), CURVE_FORMAT] for point in points)


def curve_of(folder: Path, record: Record) -> list[Point]:
    """Read the run's curve. A missing one is empty, and a damaged one is refused."""
    path = folder / CURVE
    if not path.exists():
        if record.steps_done:
            logger.warning("%s is missing, so the run's curve so far is left out.", path)
        return []
    curve = read_curve(path)
    names = {bare_name(name) for name in (record.opponents.scored_label, *record.opponents.names)}
    for point in curve:
        if bare_name(point.vs) not in names:
            raise InputError(f"{path} is damaged: the run was never scored against {point.vs!r}; {WITHOUT}")
    main_curve = points_named(record.opponents.scored_label, curve) or curve  # A field's members have points too.
    if record.finished and (not main_curve or main_curve[-1].steps != record.steps_done):
        raise InputError(f"{path} is damaged: it does not end where the run does; {WITHOUT}")
    return curve


def points_named(vs: str, curve: list[Point]) -> list[Point]:
    """Return the points against these opponents: by the exact name, or else by `bare_name`."""
    as_written = [point for point in curve if point.vs == printable(vs)]
    return as_written or [point for point in curve if bare_name(point.vs) == bare_name(vs)]


def bare_name(name: str) -> str:
    """Return an opponent's name, without what a spreadsheet's encoding or format 1's tidying may have changed."""
    return re.sub(r"[^!-~]|\?", "", printable(name.replace("\t", ""))).lower()


def read_curve(path: Path) -> list[Point]:
    points = []
    rows = read_rows(path, "win_rate")
    if rows and not rows[-1][1].get("format") and not read_text(path).endswith(("\n", "\r")):
        rows.pop()  # The process was killed while it wrote this line.
    for line, cells in rows:
        version = _cell(path, line, cells, "format")
        check_format(path, version, CURVE_FORMAT)
        names = FORMAT_1_COLUMNS if version == 1 else COLUMNS
        points.append(Point(*(_cell(path, line, cells, name) for name in names[:-1])))
    return sorted(points, key=lambda point: point.steps)


def _cell(path: Path, line: int, cells: dict[str, str], name: str) -> Any:
    if name not in cells:
        raise InputError(f"{path} is damaged: line {line} has no {name}; {WITHOUT}")
    cell = cells[name]
    try:
        return _value_of(name, cell)
    except ValueError:
        raise InputError(f"{path} is damaged: on line {line}, {name} cannot be {cell[:40]!r}; {WITHOUT}") from None


def _value_of(column: str, cell: str) -> Any:
    """Read a cell of this column. Raise ValueError if it cannot be one."""
    if column in ("steps", "format"):
        return count(cell)
    if column == "vs":
        if not cell:
            raise ValueError(cell)
        return from_cell(cell)
    if column == "method":
        if cell.lower() not in ("exact", "sampled"):
            raise ValueError(cell)
        return cell.lower()
    if not cell and column in OPTIONAL_COLUMNS:
        return None
    number = real_number(cell)
    if column in ("win_rate", "low", "high") and not 0 <= number <= 1:
        raise ValueError(cell)
    return number
