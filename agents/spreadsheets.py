"""Reading CSV files as spreadsheets save them."""

import csv
import io
import math
import re
from contextlib import suppress
from pathlib import Path

import charset_normalizer

from agents.storage import read_bytes
from chase_env.errors import InputError

Row = dict[str, str]  # The cells, by title.
Lines = list[tuple[int, list[str]]]  # Each row's line number and cells.

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"


class NoHeaderError(InputError):
    """The file is not the kind of sheet that was expected."""


def read_sheet(path: Path, known_column: str) -> tuple[Lines, int]:
    """Return the rows, and which row is the header: the first that has `known_column`."""
    text = read_text(path)
    no_header = NoHeaderError(f"{path} is damaged: no line names the columns, {known_column} among them")
    # The separator is sniffed from around that title alone. Elsewhere, decimal commas and notes would mislead.
    edge = f"[{SEPARATORS}]"
    title = re.escape(known_column).replace("_", "[ _]")
    around = re.search(rf'(^|{edge})[ "]*{title}[ "]*({edge}|$)', text.replace("\r", "\n"), re.I | re.M)
    if around is None:
        raise no_header
    try:
        separator = csv.Sniffer().sniff(around[0], SEPARATORS).delimiter
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path} is damaged: it is not CSV ({error})") from error
    for index, (_, cells) in enumerate(rows):
        if known_column in map(column_key, cells):
            return rows, index
    raise no_header


def read_text(path: Path) -> str:
    decoded = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=ENCODINGS, threshold=math.inf).best()
    if decoded is None:
        raise InputError(f"{path} is damaged, or its letters are in an older encoding; save it as UTF-8")
    return str(decoded)


def read_cells(path: Path, known_column: str) -> tuple[list[str], dict[int, Row]]:
    """Return the titles, and the rows below them that are not empty, by line."""
    lines, at = read_sheet(path, known_column)
    titles = [title.strip() for title in lines[at][1]]
    rows = {}
    for line, cells in lines[at + 1 :]:
        if "".join(cells[len(titles) :]).strip():
            raise InputError(f"{path} is damaged: line {line} has more cells than there are columns")
        if "".join(cells).strip():
            rows[line] = dict.fromkeys(titles, "") | dict(zip(titles, map(str.strip, cells), strict=False))
    return [title for title in titles if title], rows


def read_rows(path: Path, known_column: str) -> list[tuple[int, Row]]:
    """Return each row's line number, and its cells by `column_key`."""
    _, rows = read_cells(path, known_column)
    return [(line, {column_key(title): cell for title, cell in row.items()}) for line, row in rows.items()]


def column_key(title: str) -> str:
    """Our name for a column whose title may have been retyped, such as "Win Rate"."""
    return "_".join(title.lower().split())


def title_of(titles: list[str], key: str) -> str:
    """Find the title that has this `column_key`. It is empty if there is none."""
    return next((title for title in titles if column_key(title) == key), "")


def number_in(cell: str) -> float | None:
    """Return None unless the cell holds one number."""
    with suppress(ValueError):
        return None if "\n" in cell else real_number(cell)
    return None


def is_a_word(cell: str) -> bool:
    """Tell whether the cell is neither a number nor empty. A dash counts as empty."""
    return cell not in ("", "-") and number_in(cell) is None


def real_number(cell: str) -> float:
    """Read a number with a decimal point or a decimal comma, and perhaps as a percentage."""
    digits = re.sub(r"[\s'%]", "", cell).replace("\N{MINUS SIGN}", "-")
    if "," in digits and "." in digits:  # The first of the two groups thousands.
        digits = digits.replace(min(",.", key=digits.index), "")
    value = float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)
    if not math.isfinite(value) or "_" in digits:
        raise InputError(cell)
    return value


def count(cell: str) -> int:
    """Read a whole number, perhaps with its thousands grouped."""
    if re.fullmatch(r"[1-9]\d{0,2}([.,\s']\d{3})+", cell):
        return int(re.sub(r"\D", "", cell))
    if (value := real_number(cell)) < 0 or not value.is_integer():
        raise InputError(cell)
    return int(value)
