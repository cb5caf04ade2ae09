"""Users' text stays text: in a terminal, in a figure and in a spreadsheet."""

import csv
import io
import re
import sys
import tempfile
import unicodedata
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def printable(text: object) -> str:
    """Spell out control characters, so that a name cannot move the cursor or start a line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def shortened(error: str, longest: int) -> str:
    """Cut the middle out of a long error. Its end says which line failed, and what to do."""
    end = longest // 3
    return error if len(error) <= longest else f"{error[: longest - end - 5]} ... {error[-end:]}"


def without_local_folders(text: str) -> str:
    """Replace this machine's home, working, temporary and Python folders with dots."""
    folders = sys.prefix, sys.base_prefix, Path(__file__).parents[1], Path.cwd(), Path.home(), tempfile.gettempdir()
    names = [str(folder) for folder in folders if Path(folder).name]  # Not the root, which is part of every path.
    for folder in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w.-])", "...", text)
    return text


def letters_of(name: str) -> str:
    """Keep its letters and digits, without case or accents, which is all that surely survives in a file's name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def briefly(text: str, short_names: Mapping[str, str]) -> str:
    """Replace each long name in the text by its short one."""
    for name, short in short_names.items():
        text = text.replace(name, short)
    return text


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name, or the first of "name #2", "name #3" and so on that is not taken."""
    unused = name
    number = 1
    while unused in taken:
        number += 1
        unused = f"{name} #{number}"
    return unused


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Write CSV in which text that looks like a formula gets a leading apostrophe, so that it stays text."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([to_cell(value) for value in row] for row in rows)
    return out.getvalue()


def to_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    is_a_formula = value.lstrip(" ").startswith(FORMULA_STARTS) and value != "-"  # Moodle's dash means no date.
    return f"'{printable(value)}" if is_a_formula else printable(value)


def from_cell(cell: str) -> str:
    return cell.removeprefix("'")


def percent(share: float, digits: int = 2) -> str:
    return f"{100 * share:z.{digits}f}%"


def margin_text(interval: tuple[float, float] | None, digits: int = 2) -> str:
    """Write half of an interval's width, in points."""
    return f" ±{50 * (interval[1] - interval[0]):.{digits}f}" if interval else ""


def number_word(number: int) -> str:
    """Write a count from one to twelve as a word, and a larger one in digits."""
    return NUMBER_WORDS[number - 1] if number <= len(NUMBER_WORDS) else str(number)


def ordinal(number: int) -> str:
    if number <= len(ORDINALS):
        return ORDINALS[number - 1]
    if number // 10 == 1:
        return f"{number}th"
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
