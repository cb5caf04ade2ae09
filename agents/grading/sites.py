"""How each course site names the files of its export. docs/grading.md has the patterns.

Each site has a reader. It takes the files and folders at the top of the export, and the name of the file to grade. It
returns the submissions, and the *strays*: those files and folders whose names do not say whose they are.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from agents.grading.submissions import Part, Student, Submission, parts_of
from chase_env.errors import InputError

Found = tuple[list[Submission], list[Path]]  # The submissions, and the entries that are nobody's.


class Entry(NamedTuple):
    """A file or a folder of an export, with the parts of its name that the site's pattern found."""

    path: Path
    match: re.Match[str]


# As in doejane_LATE_1234_56789_policy.py: a name, a user's id, an attachment's id and a file.
CANVAS = re.compile(
    r"""(?:
        (?P<late_anonymous>LATE_)?anon_(?P<code>[A-Za-z0-9]+)
        # A group's name may end in a short number, as in team_1_<user>_<attachment>_<file>.
        | (?P<name>.*?(?:_\d{1,2}(?=(?:_LATE)?_\d+_(?:\d{3,}_|text\.html$|link\.html$)))?)(?P<late>_LATE)?_(?P<id>\d+)
    )_(?:(?P<attachment>\d+)_(?P<file>.+)|text\.html|link\.html)""",
    re.VERBOSE,
)
# Canvas renames a file that is uploaded again: policy.py becomes policy-1.py, or after seven times gets a UUID.
REPEATED_UPLOAD = re.compile(r"(?<=.)-([1-7]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.[A-Za-z]\w*)*(\.\w*)?$)")
# As in Jane Doe_1234_assignsubmission_file, which is a folder, or the start of a file's name.
MOODLE = re.compile(r"(?P<id>(?P<name>.+?)_(?P<number>\d+))_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<file>.*))?")
# As in Homework_jdoe_attempt_2027-01-02-13-00-00_policy.py. The attempt's note has .txt in place of a file's name.
BLACKBOARD = re.compile(r"(?P<id>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
GRADESCOPE = re.compile(r"submission_(?P<id>\d+)")
ROSTER = "submission_metadata.yml"


def canvas(entries: Sequence[Path], file: str) -> Found:
    by_user, strays = _by_id(entries, CANVAS, only_files=True)
    submissions = []
    for user, theirs in by_user.items():
        attachments = [entry for entry in theirs if entry.match["file"]]
        attachments.sort(key=lambda entry: (int(entry.match["attachment"]), entry.path))  # Oldest first.
        uploads = [Part(entry.path, entry.match["file"]) for entry in attachments]
        parts, problem = _undo_renaming(uploads, file)
        path, match = theirs[0]
        name = f"{match['name'] or 'anon'}_{user}"
        is_late = any(entry.match["late"] or entry.match["late_anonymous"] for entry in theirs)
        submission = Submission(
            name=name,
            spec=str(path.with_name(name)),
            parts=parts,
            students=(Student(name=match["name"] or None, id=user),),
            late=is_late,
            anonymous=bool(match["code"]),
            problem=problem,
        )
        submissions.append(submission)
    return submissions, strays


def _undo_renaming(uploads: list[Part], file: str) -> tuple[tuple[Part, ...], str | None]:
    """Give a student's uploads, which are oldest first, the names that their code expects.

    A name such as q-2.npy is ambiguous. It may be the student's own choice, or Canvas's name for a new q.npy. The names
    that the student's code mentions settle which. Returns the parts, or else why that cannot be settled.
    """
    versions_of = defaultdict(list)  # By the name without Canvas's suffix.
    for upload in uploads:
        if upload.name.casefold() == file.casefold():  # If task-1.py was asked for, the -1 is part of its name.
            versions_of[upload.name].append(upload)
        else:
            versions_of[REPEATED_UPLOAD.sub("", upload.name)].append(upload)
    graded_names = [name for name in versions_of if name.casefold() == file.casefold() or _ends_in(name, ".zip")]
    was_resubmitted = any(len(versions_of[name]) > 1 for name in graded_names)
    code = b"".join(upload.path.read_bytes() for upload in uploads if _ends_in(upload.name, ".py"))

    parts: list[Part] = []
    for name, versions in versions_of.items():
        as_uploaded = {upload.name: upload for upload in versions}
        newest = versions[-1]
        renamed = Part(newest.path, name, handed_in_as=newest.name)
        has_one_name = len(as_uploaded) == 1
        mentioned = {spelling for spelling in as_uploaded if spelling.encode() in code}

        if name in graded_names or (has_one_name and _ends_in(name, ".py")):
            parts.append(renamed)
        elif has_one_name or (was_resubmitted and mentioned <= {name}):
            parts += (as_uploaded | {name: renamed}).values()  # The newest gets the plain name too.
        elif name not in mentioned or newest.name in mentioned:
            parts += as_uploaded.values()  # They are different files.
        else:
            return (), f"it has {' and '.join(as_uploaded)}, and either could be its {name}; hand in one of them"
    return tuple(parts), None


def _ends_in(name: str, suffix: str) -> bool:
    return name.lower().endswith(suffix)


def moodle(entries: Sequence[Path], file: str) -> Found:
    by_participant, strays = _by_id(entries, MOODLE)
    submissions = []
    for theirs in by_participant.values():
        parts: list[Part] = []
        for path, match in theirs:
            if match["kind"] != "file":  # Such as text that was typed into the site.
                continue
            if path.is_dir():
                parts += parts_of(path)
            else:
                parts.append(Part(path, match["file"] or path.name))
        path, match = theirs[0]
        student = Student(name=match["name"], id=match["number"])
        name = f"{match['id']}_assignsubmission_file"
        submissions.append(
            Submission(name=name, spec=str(path.with_name(name)), parts=tuple(parts), students=(student,))
        )
    return submissions, strays


def blackboard(entries: Sequence[Path], file: str) -> Found:
    """Take each student's last attempt."""
    by_name, strays = _by_id(entries, BLACKBOARD, only_files=True)
    submissions = []
    for name, theirs in by_name.items():
        last_time = max(entry.match["time"] for entry in theirs)
        attempt = [entry for entry in theirs if entry.match["time"] == last_time]
        student = Student(id=name.rpartition("_")[2])
        parts = []
        for path, match in attempt:
            if match["file"]:
                parts.append(Part(path, match["file"]))
                continue
            # A title and a user name may both hold underscores. The attempt's note, which starts with a line such as
            # "Name: Jane Doe (j_doe)", says where the user name begins.
            first_line = re.match(r"[^:\n]+: *(?P<name>.*) \((?P<user>.+)\)", path.read_text("utf-8-sig", "replace"))
            if first_line and name.endswith(f"_{first_line['user']}"):
                student = Student(name=first_line["name"], id=first_line["user"])
        spec = str(attempt[0].path.with_name(name))
        submissions.append(Submission(name=name, spec=spec, parts=tuple(parts), students=(student,)))
    return submissions, strays


def gradescope(entries: Sequence[Path], file: str) -> Found:
    """Take each student's last submission, which is the one with the highest number."""
    by_number, strays = _by_id([entry for entry in entries if entry.name != ROSTER], GRADESCOPE)
    if not by_number:
        return [], strays
    export = entries[0].parent
    roster = _submitters(export / ROSTER)
    numbers = set(by_number)
    numbers.update(name.removeprefix("submission_") for name in roster)

    newest_first = []
    seen: set[Student] = set()
    for number in sorted(numbers, key=int, reverse=True):
        name = f"submission_{number}"
        submitters = roster.get(name, [])
        students = tuple(student for student in submitters if student not in seen)
        if submitters and not students:  # All of them have handed in again since.
            continue
        seen.update(students)
        folder = export / name
        parts = parts_of(folder) if folder.is_dir() else ()
        newest_first.append(Submission(name=name, spec=str(folder), parts=parts, students=students or (Student(),)))
    return newest_first[::-1], strays


def _submitters(path: Path) -> dict[str, list[Student]]:
    """Read Gradescope's roster, and return each submission's students by the name of its folder."""
    students = {}
    try:
        roster = yaml.load(path.read_bytes(), yaml.BaseLoader)  # It makes only text, so an id keeps its zeros.
        for name, entry in roster.items():
            if GRADESCOPE.fullmatch(name):
                students[name] = [
                    Student(name=person.get(":name"), id=person.get(":sid") or person.get(":email"))
                    for person in entry[":submitters"]
                ]
    except (FileNotFoundError, yaml.YAMLError, AttributeError, LookupError, TypeError):
        problem = f"{ROSTER}, which says whose each submission is, is missing or damaged"
        raise InputError(f"{problem}; export them again") from None
    return students


def _by_id(
    paths: Sequence[Path], pattern: re.Pattern[str], only_files: bool = False
) -> tuple[dict[str, list[Entry]], list[Path]]:
    """Group the paths whose names fit the site's pattern by the id in them. Also return the paths that do not fit."""
    by_id = defaultdict(list)
    strays = []
    for path in paths:
        match = pattern.fullmatch(path.name)
        if match is None or (only_files and path.is_dir()):
            strays.append(path)
        else:
            by_id[match["id"] or match["code"]].append(Entry(path, match))
    return by_id, strays


SITES: dict[str, Callable[[Sequence[Path], str], Found]] = {
    "canvas": canvas,
    "moodle": moodle,
    "gradescope": gradescope,
    "blackboard": blackboard,
}
