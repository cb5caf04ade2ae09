"""Printing a `TextTable` so that it fits the terminal, with no word or number cut in two."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from agents.text import printable
from agents.text_table import TextTable

GAP = 3  # Between two columns. The table's two edges take one less.


class Column(NamedTuple):
    title: str
    cells: list[str]
    is_words: bool  # Words align left, and may be broken into lines. Numbers align right, and stay whole.

    @property
    def widest(self) -> int:
        return max(map(cell_len, [self.title, *self.cells]))

    @property
    def narrowest(self) -> int:
        pieces = " ".join(self.cells).split() if self.is_words else self.cells
        return max(map(cell_len, [*self.title.split(), *pieces]), default=0)


def print_table(table: TextTable) -> None:
    """Print a table and then its notes. Its cells are never read as markup."""
    columns = []
    for number, title in enumerate(table.titles):
        cells = [printable(cell) for cell in table.column(number)]
        is_words = number == 0 or title in table.word_columns
        columns.append(Column(title=printable(title), cells=cells, is_words=is_words))
    room = Console().width if sys.stdout.isatty() else sys.maxsize
    print()
    for part in _parts(columns, room):
        _print(part, _widths(part, room))
    for note in table.notes:
        print(printable(note))


def _parts(columns: list[Column], room: int) -> list[list[Column]]:
    """Split a table that cannot fit. Each part starts with the rows' names, or with numbers if names repeat."""
    if _can_fit(columns, room):
        return [columns]
    names = columns[0].cells
    if len(set(names)) < len(names):
        numbers = [str(row + 1) for row in range(len(names))]
        columns = [Column(title="row", cells=numbers, is_words=False), *columns]
    parts = [columns[:2]]
    for column in columns[2:]:
        if not _can_fit([*parts[-1], column], room):
            parts.append([columns[0]])
        parts[-1].append(column)
    return parts


def _can_fit(columns: list[Column], room: int) -> bool:
    return _total([column.narrowest for column in columns]) <= room


def _widths(columns: list[Column], room: int) -> list[int]:
    """Narrow the column that has most to spare, until the table fits or none can be narrower."""
    least = [column.narrowest for column in columns]
    spare = [min(column.widest, room) - column.narrowest for column in columns]
    while _total(least) + sum(spare) > room and max(spare) > 0:
        spare[spare.index(max(spare))] -= 1
    return [width + max(more, 0) for width, more in zip(least, spare, strict=True)]


def _total(widths: Sequence[int]) -> int:
    """Return the width of a whole table whose columns have these widths."""
    return sum(widths) + GAP * len(widths) - 1


def _print(columns: list[Column], widths: list[int]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column, width in zip(columns, widths, strict=True):
        table.add_column(Text(column.title), justify="left" if column.is_words else "right", width=width)
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(Text, row))
    Console(width=_total(widths), height=1).print(table)
    print()
