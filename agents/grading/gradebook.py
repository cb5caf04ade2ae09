"""The teacher's download from Canvas or Moodle: who is in it, and where a mark goes."""

import re
from contextlib import suppress
from pathlib import Path

from agents.grading.submissions import Submission
from agents.spreadsheets import Row, column_key, count, number_in, read_cells, title_of
from agents.text import letters_of
from chase_env.errors import InputError

SITES = ("canvas", "moodle")
ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # The title of an assignment's column in Canvas.


class Gradebook:
    """A download. `who` are the columns that name a student, and `needed` the others that an import needs."""

    def __init__(self, path: Path, site: str, column: str | None) -> None:
        self.path = path
        self.site = site
        self._known_title = column_key("ID" if site == "canvas" else column or "Grade")
        titles, self.students, other_rows = self._read(path)
        if site == "canvas":
            self._find_canvas_columns(titles, (column or "").strip().casefold())
            maxima = [row[self.column] for row in other_rows if "points_possible" in map(column_key, row.values())]
        else:
            maxima = self._find_moodle_columns(titles)
        stated = set(map(number_in, maxima))
        self.points = stated.pop() if len(stated) == 1 else None

    def _read(self, path: Path) -> tuple[list[str], dict[str, Row], list[Row]]:
        """Return the titles, the students' rows by id, and the other rows."""
        titles, rows = read_cells(path, self._known_title)
        holds_id = title_of(titles, "id" if self.site == "canvas" else "identifier") or titles[0]
        students: dict[str, Row] = {}
        for line, row in rows.items():
            if row[holds_id]:
                if (student := self._id_in(row[holds_id])) is None:
                    raise InputError(f"{path} is damaged: on line {line}, the id cannot be {row[holds_id]!r}")
                if students.setdefault(student, row) is not row:
                    raise InputError(f"{path} lists the id {student} again on line {line}; keep one row")
                row[holds_id] = student if self.site == "canvas" else row[holds_id]
        if not students:
            raise InputError(f"{path} lists no students; download it again")
        return titles, students, [row for row in rows.values() if not row[holds_id]]

    @property
    def title(self) -> str | None:
        """The assignment's title. Moodle's worksheet does not give it."""
        return self.column if self.site == "canvas" else None

    def name_of(self, student: str) -> str:
        return ", ".join(self.students[student][title] for title in self._names)

    def identifies(self, submission: Submission) -> bool:
        """Tell whose it is. In Moodle the name must agree too, since a team's id may be a participant's."""
        name, student = submission.students[0]
        if submission.anonymous or student not in self.students:
            return False
        is_blind = letters_of(f"{name}{student}") == letters_of(self.students[student][self.who[0]])
        return self.site == "canvas" or is_blind or letters_of(f"{name}") == letters_of(self.name_of(student))

    def is_locked(self, student: str) -> bool:
        """Tell whether Moodle says No, in any language."""
        return self.site == "moodle" and self.students[student].get(self._can_change, "").lower().startswith("n")

    def draft_status(self, student: str) -> str | None:
        """Return Moodle's status if it is "Draft (not submitted)". In any language, only that status has brackets."""
        if self.site != "moodle":
            return None
        status = self.students[student].get(self._status, "").partition(" - ")[0]  # Lateness may follow.
        return status if status.endswith((")", "\uff09")) else None

    def _id_in(self, cell: str) -> str | None:
        if self.site == "moodle":
            return found[1] if (found := re.fullmatch(r"\D+?(\d+)", cell)) else None
        with suppress(ValueError):
            return None if "e" in cell.lower() else str(count(cell))  # In 1.2E+14, the last digits are lost.
        return None

    def _find_canvas_columns(self, titles: list[str], start: str) -> None:
        at_id = titles.index(title_of(titles, "id"))
        self._names = titles[:at_id]
        self.who = titles[: titles.index(title_of(titles, "section") or titles[at_id]) + 1]
        if at_id not in (1, 2) or len(self.who) <= at_id or any(map(ASSIGNMENT.fullmatch, self.who)):
            raise InputError(f"{self.path} must have its columns in Canvas's order; download it again")
        assignments = {title: found[1] for title in titles if (found := ASSIGNMENT.fullmatch(title))}
        fitting = [title for title, name in assignments.items() if name.casefold() == start]
        fitting = fitting or [title for title in assignments if title.casefold().startswith(start)]
        if len(fitting) != 1:
            listed = "; ".join(fitting or assignments) or "it has none"
            raise InputError(f"--column must be the start of one assignment's title in {self.path}: {listed}")
        self.column = fitting[0]
        self.needed = [self.column]

    def _find_moodle_columns(self, titles: list[str]) -> list[str]:
        """Return the maximum grades. In another language, columns are found by their order."""
        self.column = title_of(titles, self._known_title)
        keys = ("identifier", "full_name", "maximum_grade", "grade_can_be_changed", "last_modified_(grade)")
        identifier, name, maximum, self._can_change, modified = (title_of(titles, key) for key in keys)
        self._status = title_of(titles, "status")
        later = titles[titles.index(self.column) + 1 :]
        dates = [title for title in later if "(" in title or "\uff08" in title]
        if not identifier and dates:
            identifier = titles[0]
            name = titles[1]
            self._status = self._status or titles[titles.index(self.column) - 1]
            maximum = later[0]
            modified = dates[-1]
            self._can_change = titles[titles.index(dates[0]) - 1]
        if not modified:
            raise InputError(f"{self.path} has no column Last modified (grade), which Moodle needs; download it again")
        maxima = [row[maximum] for row in self.students.values() if maximum]
        if title_of(titles, "scale") or any(cell and number_in(cell) is None for cell in maxima):
            raise InputError(f"{self.path} grades by a scale, and a mark is a number; set the assignment to points")
        self._names = [name or identifier]
        self.who = [identifier]
        self.needed = [self.column, modified]
        return maxima
