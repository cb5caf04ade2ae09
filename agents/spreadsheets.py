"""Reading CSV files as spreadsheets save them."""

import csv
import io
import math
import re
from pathlib import Path

import charset_normalizer

from agents.storage import read_bytes
from chase_env.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"


def read_sheet(path: Path, known_column: str) -> tuple[list[tuple[int, list[str]]], int]:
    """Each row's line number and cells, and which row is the header: the first that has `known_column`."""
    text = read_text(path)
    no_header = InputError(f"{path} is damaged: no line names the columns, {known_column} among them")
    # The separator is sniffed from around that title alone. Elsewhere, decimal commas and notes would mislead.
    edge, title = f"[{SEPARATORS}]", re.escape(known_column).replace("_", "[ _]")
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
        raise InputError(f"{path} is damaged, or is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(decoded)


def read_rows(path: Path, known_column: str) -> list[tuple[int, dict[str, str]]]:
    """The line number and the cells, by column, of each row below the header that is not empty."""
    rows, at = read_sheet(path, known_column)
    header = [column_key(title) for title in rows[at][1]]
    filled = [(line, [cell.strip() for cell in cells]) for line, cells in rows[at + 1 :] if "".join(cells).strip()]
    for line, cells in filled:
        if any(cells[len(header) :]):
            raise InputError(f"{path} is damaged: line {line} has more cells than there are columns")
    return [(line, dict(zip(header, cells, strict=False))) for line, cells in filled]


def column_key(title: str) -> str:
    """Our name for a column whose title may have been retyped, such as "Win Rate"."""
    return title.strip().lower().replace(" ", "_")


def real_number(cell: str) -> float:
    """With a decimal point or a decimal comma, and perhaps as a percentage."""
    digits = re.sub(r"[\s'%]", "", cell).replace("\N{MINUS SIGN}", "-")
    if "," in digits and "." in digits:  # The first of the two groups thousands.
        digits = digits.replace(min(",.", key=digits.index), "")
    value = float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)
    if not math.isfinite(value) or "_" in digits:
        raise InputError(cell)
    return value


def count(cell: str) -> int:
    """A whole number, perhaps with its thousands grouped."""
    if re.fullmatch(r"[1-9]\d{0,2}([.,\s']\d{3})+", cell):
        return int(re.sub(r"\D", "", cell))
    if (value := real_number(cell)) < 0 or not value.is_integer():
        raise InputError(cell)
    return int(value)
