"""Users' text stays text: in a terminal, in a figure and in a spreadsheet."""

import csv
import io
from collections.abc import Container, Iterable
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def printable(text: object) -> str:
    """Spell out control characters, so that a name cannot move the cursor or start a line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, or the first of "name #2", "name #3" and so on that is not taken."""
    unused, number = name, 1
    while unused in taken:
        number += 1
        unused = f"{name} #{number}"
    return unused


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """CSV in which text that looks like a formula is marked as text, with a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([to_cell(value) for value in row] for row in rows)
    return out.getvalue()


def to_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip(" ").startswith(FORMULA_STARTS) else printable(value)


def from_cell(cell: str) -> str:
    return cell.removeprefix("'")


def percent(share: float, digits: int = 2) -> str:
    return f"{100 * share:z.{digits}f}%"


def margin_text(interval: tuple[float, float] | None, digits: int = 2) -> str:
    """Half an interval's width, in points."""
    return f" ±{50 * (interval[1] - interval[0]):.{digits}f}" if interval else ""
