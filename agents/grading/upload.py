"""The file to upload: the columns that identify a student, one assignment, and the rows that were marked."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from agents.grading.gradebook import Gradebook
from agents.storage import write_atomically
from agents.text import csv_text


def write_upload(book: Gradebook, marks: Mapping[str, float]) -> Path:
    """Write the marks, which are by id, to a new file beside the download. No earlier upload is touched."""
    titles = [*book.who, *book.needed]
    rows = [titles]
    for student, row in book.students.items():
        if student in marks:
            marked = row | {book.column: f"{marks[student]:.2f}"}
            rows.append([marked[title] for title in titles])
    for number in count(1):
        suffix = f"-{number}" if number > 1 else ""
        path = book.path.with_name(f"{book.path.stem}-marked{suffix}.csv")
        with suppress(FileExistsError):
            path.touch(exist_ok=False)  # If two commands end together, only one can make each file.
            break
    write_atomically(path, csv_text(rows))
    return path
