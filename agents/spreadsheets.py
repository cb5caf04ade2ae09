"""Reading our CSV files back, after a spreadsheet may have saved them in its own way."""

import codecs
import csv
import io
import math
import re
from pathlib import Path

from agents.storage import read_bytes
from chase_env.errors import InputError

DELIMITERS = ",;\t|"


def read_sheet(path: Path, known_column: str) -> tuple[list[tuple[int, list[str]]], int]:
    """Each row's line number and cells, and which row is the header: the first that has `known_column`."""
    text = _decode(read_bytes(path))
    for delimiter in DELIMITERS:
        try:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            rows = [(reader.line_num, row) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path} is damaged: it is not CSV") from error
        for index, (_, cells) in enumerate(rows):
            if known_column in map(column_key, cells):
                return rows, index
    raise InputError(f"{path} is damaged: no line names the columns, {known_column} among them")


def read_rows(path: Path, known_column: str) -> list[tuple[int, dict[str, str]]]:
    """The line number and the cells, by column, of each row below the header that is not empty."""
    rows, at = read_sheet(path, known_column)
    header = [column_key(title) for title in rows[at][1]]
    filled = [(line, [cell.strip() for cell in cells]) for line, cells in rows[at + 1 :] if "".join(cells).strip()]
    for line in (line for line, cells in filled if any(cells[len(header) :])):
        raise InputError(f"{path} is damaged: line {line} has more cells than there are columns")
    return [(line, dict(zip(header, cells, strict=False))) for line, cells in filled]


def column_key(title: str) -> str:
    """Our name for a column whose title may have been retyped, such as "Win Rate"."""
    return title.strip().lower().replace(" ", "_")


def _decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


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
