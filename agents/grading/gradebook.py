"""The teacher's download from Canvas or Moodle: who is in it, and where a mark goes."""

import re
from pathlib import Path

from agents.grading.submissions import Submission
from agents.spreadsheets import Row, column_key, count, number_in, read_cells, title_of
from agents.text import letters_of
from chase_env.errors import InputError

SITES = ("canvas", "moodle")
ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # The title of an assignment's column in Canvas.


class Gradebook:
    """A gradebook as it was downloaded.

    Attributes:
        students: Each student's row, by their id.
        column: The title of the column that takes the marks.
        who: The titles of the columns that identify a student.
        needed: The titles of the other columns that the site needs in an upload.
        points: The assignment's maximum, if the gradebook states one.
    """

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
            if not row[holds_id]:
                continue
            student = self._id_in(row[holds_id])
            if student is None:
                raise InputError(f"{path} is damaged: on line {line}, the id cannot be {row[holds_id]!r}")
            if student in students:
                raise InputError(f"{path} lists the id {student} again on line {line}; keep one row")
            students[student] = row
            if self.site == "canvas":
                row[holds_id] = student  # A spreadsheet may have turned 1234 into 1,234.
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
        """Tell whether a submission belongs to one of this gradebook's students."""
        name, student = submission.students[0]
        if submission.anonymous or student not in self.students:
            return False
        if self.site == "canvas":
            return True
        # In Moodle the name must agree too, since a team's id may equal a participant's. Under blind marking, the name
        # and the id together are the identifier, as in "Participant 1234".
        is_blind = letters_of(f"{name}{student}") == letters_of(self.students[student][self.who[0]])
        return is_blind or letters_of(f"{name}") == letters_of(self.name_of(student))

    def is_locked(self, student: str) -> bool:
        """Tell whether Moodle's column "Grade can be changed" says No. In most languages that starts with N."""
        return self.site == "moodle" and self.students[student].get(self._can_change, "").lower().startswith("n")

    def draft_status(self, student: str) -> str | None:
        """Return Moodle's status if it is "Draft (not submitted)". In any language, only that status has brackets."""
        if self.site != "moodle":
            return None
        status = self.students[student].get(self._status, "").partition(" - ")[0]  # Lateness may follow.
        return status if status.endswith((")", "\uff09")) else None

    def _id_in(self, cell: str) -> str | None:
        """Read a student's id from a cell, or return None if the cell cannot be one."""
        if self.site == "moodle":
            found = re.fullmatch(r"\D+?(\d+)", cell)  # As in "Participant 1234".
            return found[1] if found else None
        if "e" in cell.lower():  # In 1.2E+14, the last digits are lost.
            return None
        try:
            return str(count(cell))
        except ValueError:
            return None

    def _find_canvas_columns(self, titles: list[str], start: str) -> None:
        """Find the columns that identify a student, and the one assignment whose title has this `start`."""
        at_id = titles.index(title_of(titles, "id"))
        self._names = titles[:at_id]
        self.who = titles[: titles.index(title_of(titles, "section") or titles[at_id]) + 1]
        if at_id not in (1, 2) or len(self.who) <= at_id or any(map(ASSIGNMENT.fullmatch, self.who)):
            raise InputError(f"{self.path} must have its columns in Canvas's order; download it again")
        assignments = {title: found[1] for title in titles if (found := ASSIGNMENT.fullmatch(title))}
        fitting = [title for title, name in assignments.items() if name.casefold() == start]
        if not fitting:
            fitting = [title for title in assignments if title.casefold().startswith(start)]
        if len(fitting) != 1:
            listed = "; ".join(fitting or assignments) or "it has none"
            raise InputError(f"--column must be the start of one assignment's title in {self.path}: {listed}")
        self.column = fitting[0]
        self.needed = [self.column]

    def _find_moodle_columns(self, titles: list[str]) -> list[str]:
        """Find the worksheet's columns, and return each student's maximum grade."""
        self.column = title_of(titles, self._known_title)
        identifier = title_of(titles, "identifier")
        name = title_of(titles, "full_name")
        maximum = title_of(titles, "maximum_grade")
        modified = title_of(titles, "last_modified_(grade)")
        self._can_change = title_of(titles, "grade_can_be_changed")
        self._status = title_of(titles, "status")
        later = titles[titles.index(self.column) + 1 :]
        dates = [title for title in later if "(" in title or "\uff08" in title]
        if not identifier and dates:  # The titles are in another language, so the columns are found by their order.
            identifier = titles[0]
            name = titles[1]
            self._status = self._status or titles[titles.index(self.column) - 1]
            maximum = later[0]
            modified = dates[-1]
            self._can_change = titles[titles.index(dates[0]) - 1]
        if not modified:
            raise InputError(f"{self.path} has no column Last modified (grade), which Moodle needs; download it again")
        maxima = [row[maximum] for row in self.students.values() if maximum]
        has_words = any(number_in(cell) is None for cell in maxima if cell)
        if title_of(titles, "scale") or has_words:
            raise InputError(f"{self.path} grades by a scale, and a mark is a number; set the assignment to points")
        self._names = [name or identifier]
        self.who = [identifier]
        self.needed = [self.column, modified]
        return maxima
