"""The one way from records to rows and columns of text: for a terminal, a page, a README or a paper.

Write a function from one record to its row, which is a dict from each column's title to its cell. Then give those rows
to `table_of`.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from agents.latex import in_latex
from agents.text import printable

Row = dict[str, str]  # Each cell by its column's title.


@dataclass(frozen=True)
class TextTable:
    """Rows of text under their titles.

    Attributes:
        titles: The columns' titles.
        rows: A list of cells for each row.
        word_columns: The titles of the columns that hold words, and not numbers. The first column always does.
        notes: Sentences that explain the cells.
        footer_rows: How many of the last rows are set apart from the others, as baselines are.
    """

    titles: list[str]
    rows: list[list[str]]
    word_columns: Collection[str] = ()
    notes: Sequence[str] = ()
    footer_rows: int = 0

    def column(self, number: int) -> list[str]:
        return [row[number] for row in self.rows]

    def as_plain_text(self) -> str:
        """Write the columns aligned with spaces, and then the notes."""
        rows = [self.titles, *self.rows]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(map(printable, [*lines, "", *self.notes]))

    def as_markdown(self) -> str:
        """Write a Markdown table, and then a paragraph for each note."""
        rule = ["---"] * len(self.titles)
        lines = []
        for row in [self.titles, rule, *self.rows]:
            lines.append(f"| {' | '.join(map(_in_markdown, row))} |")
        return "\n\n".join(["\n".join(lines), *map(_in_markdown, self.notes)])

    def as_latex(self) -> str:
        """Write the notes as comments, and then a booktabs table."""
        lines = [f"% {in_latex(note)}" for note in self.notes]
        lines.append(r"\begin{tabular}{" + "l" * len(self.titles) + "}")
        lines += [r"\toprule", _latex_row(self.titles), r"\midrule"]
        for number, row in enumerate(self.rows):
            if number == len(self.rows) - self.footer_rows:
                lines.append(r"\midrule")
            lines.append(_latex_row(row))
        lines += [r"\bottomrule", r"\end{tabular}"]
        return "\n".join(lines)


def table_of(rows: Sequence[Mapping[str, str]], word_columns: Collection[str] = ()) -> TextTable:
    """Make a table of rows that all have the same titles. A column with nothing in it is left out."""
    titles = []
    for title in rows[0] if rows else ():
        if any(row[title] for row in rows):
            titles.append(title)
    cells = [[row[title] for title in titles] for row in rows]
    return TextTable(titles=titles, rows=cells, word_columns=word_columns)


def _latex_row(cells: list[str]) -> str:
    return " & ".join(map(in_latex, cells)) + r" \\"


def _in_markdown(text: str) -> str:
    """Put a backslash before each character that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))
