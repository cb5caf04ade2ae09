"""The teacher's download from Canvas or Moodle, and a copy of it with the marks filled in."""

import csv
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agents.spreadsheets import column_key, count, read_sheet, real_number
from agents.storage import write_atomically
from agents.text import FORMULA_STARTS
from chase_env.errors import InputError

SITES = ("canvas", "moodle")
ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # The title of an assignment's column in Canvas.

Row = list[str]


class Gradebook:
    """`students` are the rows by the site's id, and `points` is the most that the site will take, if it says."""

    def __init__(self, path: Path, site: str, column: str | None) -> None:
        self.marked = path.with_name(f"{path.stem}-marked.csv")
        self.students: dict[str, Row] = {}
        self.points: float | None = None
        self._path = path
        title = "Student" if site == "canvas" else column or "Grade"
        try:
            lines, at = read_sheet(path, column_key(title))
        except InputError as error:
            other = ", or give its own title with --column" if site == "moodle" else ""
            raise InputError(f"{error}; download it from {site} again{other}") from error
        self._header = [cell.strip() for cell in lines[at][1]]
        self._titles = [column_key(cell) for cell in self._header]
        self._rows: list[Row] = []
        self._column = self._canvas_column(column) if site == "canvas" else self._titles.index(column_key(title))
        self._name = self._place("student" if site == "canvas" else "full_name", otherwise=1)
        for line, cells in lines[at + 1 :]:
            if any(cell.strip() for cell in cells[len(self._header) :]):
                raise InputError(f"{path} is damaged: line {line} has more cells than there are columns")
            if "".join(cells).strip():
                self._rows.append(row := (cells + [""] * len(self._header))[: len(self._header)])
                self._note(line, self._canvas_id(line, row) if site == "canvas" else self._moodle_id(line, row), row)
        if not self.students:
            raise InputError(f"{path} lists no students; download it from {site} again")

    def name_of(self, student: str) -> str:
        return self.students[student][self._name].strip()

    def write(self, marks: Mapping[str, float]) -> None:
        """`marks` are by id. Every other cell stays as it was. An earlier file that differs is kept as a .bak."""
        for student in marks.keys() & self.students.keys():
            self.students[student][self._column] = f"{marks[student]:.2f}"
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows([*map(_as_text, row)] for row in [self._header, *self._rows])
        if self.marked.is_file() and (earlier := self.marked.read_bytes()) != out.getvalue().encode():
            write_atomically(self.marked.with_suffix(".csv.bak"), earlier)  # It may have marks that were typed in.
        write_atomically(self.marked, out.getvalue())

    def _note(self, line: int, student: str | None, row: Row) -> None:
        if student in self.students:
            raise InputError(f"{self._path} lists the id {student} again on line {line}; keep one row")
        if student is not None:
            self.students[student] = row

    def _canvas_column(self, start: str | None) -> int:
        if "id" not in self._titles:
            raise InputError(f"{self._path} has no column ID; download it from canvas again")
        titles = {at: found[1] for at, title in enumerate(self._header) if (found := ASSIGNMENT.fullmatch(title))}
        wanted = (start or "").strip().casefold()
        fitting = [at for at in titles if titles[at].casefold() == wanted]
        fitting = fitting or [at for at in titles if self._header[at].casefold().startswith(wanted)]
        if len(fitting) != 1:
            listed = "; ".join(self._header[at] for at in fitting or titles) or "it has none"
            raise InputError(f"--column must be the start of one assignment's title in {self._path}: {listed}")
        return fitting[0]

    def _canvas_id(self, line: int, row: Row) -> str | None:
        """None for a row about the assignments, such as Points Possible."""
        at = self._titles.index("id")
        if not row[at].strip():
            if not self.students:  # Below them, it would be the teacher's own total.
                self._note_points(row[self._column])
            return None
        with suppress(ValueError):
            if "e" not in row[at].lower():  # A spreadsheet that writes 1.2E+14 has lost the last digits.
                row[at] = str(count(row[at].strip()))
                return row[at]
        raise InputError(f"{self._path} is damaged: on line {line}, the ID cannot be {row[at]!r}; download it again")

    def _moodle_id(self, line: int, row: Row) -> str:
        """Titles are in the site's language, so a column is found by its place where its English title is missing."""
        cell = row[self._place("identifier", otherwise=0)].strip()
        if not (found := re.fullmatch(r"\D+?(\d+)", cell)):
            raise InputError(f"{self._path} is damaged: on line {line}, {cell!r} is not such as 'Participant 12'")
        self._note_points(row[self._place("maximum_grade", otherwise=self._column + 1)])
        return found[1]

    def _note_points(self, cell: str) -> None:
        with suppress(ValueError):
            self.points = real_number(cell.strip()) or None

    def _place(self, title: str, otherwise: int) -> int:
        return self._titles.index(title) if title in self._titles else min(otherwise, len(self._titles) - 1)


def _as_text(cell: str) -> str:
    """Students' names and online text must not be formulas. A number, or the dash of an empty date, is none."""
    is_formula = cell.lstrip(" ").startswith(FORMULA_STARTS) and not re.fullmatch(r"'.*|-|[-+][\d.,]+", cell, re.S)
    return f"'{cell}" if is_formula else cell
