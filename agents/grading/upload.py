"""The file to upload: only the columns that the site needs, with the marks so far."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

from agents.grading.gradebook import ASSIGNMENT, Gradebook
from agents.spreadsheets import is_a_word, with_a_point
from agents.storage import keep_earlier, write_atomically
from agents.text import to_cell


class Upload:
    """What the file holds now, with the download's cells where it has none. A blank would erase the site's mark."""

    def __init__(self, book: Gradebook) -> None:
        self.path = book.path.with_name(f"{book.path.stem}-marked.csv")
        self._book = book
        titles, earlier, _ = book.read(self.path) if self.path.exists() else ([], {}, [])
        marked = dict.fromkeys([*filter(ASSIGNMENT.fullmatch, titles), *book.needed])
        self.dropped = earlier.keys() - book.students.keys()
        self.rows = {}
        for student, row in book.students.items():
            self.rows[student] = {title: to_cell(row[title]) for title in book.who}
            for title in marked:
                site = row.get(title, "")
                ours = earlier.get(student, {}).get(title, "")
                self.rows[student][title] = site if is_a_word(site) else with_a_point(ours or site)

    def write(self, marks: Mapping[str, float]) -> Path | None:
        """Enter the marks, which are by id. Return where the earlier file is kept, if it has changed."""
        for student, mark in marks.items():
            self.rows[student][self._book.column] = f"{mark:.2f}"
        rows = list(self.rows.values())
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows([rows[0], *(row.values() for row in rows)])
        kept = keep_earlier(self.path, text.getvalue().encode(), self.path.parent)
        write_atomically(self.path, text.getvalue())
        return kept
