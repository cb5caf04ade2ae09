"""The learning curve, and its CSV file."""

import csv
import io
import math
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from agents.storage import check_format, read_bytes
from agents.text import csv_text, from_cell

CURVE_FORMAT = 2


@dataclass(frozen=True)
class Point:
    steps: int
    seconds: float  # Since the run began, over all its sittings.
    vs: str
    method: str
    win_rate: float
    low: float | None  # The 95% interval, if sampled.
    high: float | None
    exploitability: float | None  # In self-play, now and then.
    needless_losses: float | None = None  # Counters in a game, where `myopic` is the ceiling.
    headroom: float | None = None  # At the closing score.
    headroom_margin: float | None = None  # Half of its 95% interval, if sampled.


COLUMNS = [*(field.name for field in fields(Point)), "format"]
FORMAT_1_COLUMNS = [*COLUMNS[: COLUMNS.index("needless_losses")], "format"]


def curve_csv(points: list[Point]) -> str:
    return csv_text([COLUMNS, *([*astuple(point), CURVE_FORMAT] for point in points)])


def read_curve(path: Path) -> list[Point]:
    text = read_bytes(path).decode("utf-8-sig", errors="replace")
    try:
        header, *rows = (row for row in csv.reader(io.StringIO(text, newline="")) if any(row))
    except (csv.Error, ValueError) as error:
        raise ValueError(f"{path} is damaged: it is not CSV") from error
    if "format" in header and rows and len(rows[0]) == len(header):
        version = rows[0][header.index("format")]
        check_format(path, int(version) if version.isdecimal() else None, CURVE_FORMAT)
    if header not in (COLUMNS, FORMAT_1_COLUMNS):
        raise ValueError(f"{path} is damaged: its first line should be {','.join(COLUMNS)}")
    points = []
    for number, row in enumerate(rows, start=2):
        try:
            steps, seconds, vs, method, win_rate, *rest, version = dict(zip(header, row, strict=True)).values()
            int(version)
            optional = (_number(cell) if cell else None for cell in rest)
            points.append(Point(int(steps), _number(seconds), from_cell(vs), method, _number(win_rate), *optional))
        except ValueError as error:
            raise ValueError(f"{path} is damaged: row {number} is cut short, or a number in it is wrong") from error
    return points


def _number(cell: str) -> float:
    if not math.isfinite(value := float(cell)):
        raise ValueError(cell)
    return value
