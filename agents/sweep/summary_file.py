"""summary.csv: a row for each experiment that any sweep has run in the folder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.spreadsheets import count, read_rows, real_number
from agents.storage import check_format, write_atomically
from agents.text import csv_text, from_cell
from chase_env.errors import InputError

SUMMARY = "summary.csv"
SUMMARY_FORMAT = 2
WORDS = ("algo", "vs", "method", "ceiling", "experiment")

Row = dict[str, Any]


def read_summary(folder: Path) -> list[Row]:
    path, rows = folder / SUMMARY, []
    try:
        for line, cells in read_rows(path, "win_rate") if path.exists() else ():
            if not cells.keys() >= {"algo", "players", "vs", "format"}:
                raise InputError(f"{path} is damaged: line {line} is cut short, or a column is missing")
            rows.append(
                {name: from_cell(cell) if name in WORDS else _number(cell) for name, cell in cells.items() if name}
            )
            check_format(path, rows[-1]["format"], SUMMARY_FORMAT)
    except ValueError as error:
        raise InputError(f"{error}; move it away, and this sweep will start a new one") from error
    return rows


def update_summary(folder: Path, fresh: Sequence[Mapping[str, Any]]) -> None:
    """Each of `fresh` takes the place of its experiment's row. Format 1 knew a row only by its first three cells."""
    rows = read_summary(folder)
    for row in fresh:
        for old in rows:
            same_start = all(old[name] == row[name] for name in ("algo", "players", "vs"))
            if old.get("experiment") == row["experiment"] or (not old.get("experiment") and same_start):
                old.update(row)
                break
        else:
            rows.append(dict(row))
    columns = dict.fromkeys(name for row in (*fresh, *rows) for name in row if name != "format")
    lines = ([*map(row.get, columns), SUMMARY_FORMAT] for row in rows)
    write_atomically(folder / SUMMARY, csv_text([[*columns, "format"], *lines]))


def _number(cell: str) -> Any:
    with suppress(ValueError):
        return count(cell) if cell.isdecimal() else real_number(cell)
    return from_cell(cell)
