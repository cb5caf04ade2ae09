"""How each course site names the files of its export. docs/grading.md has the patterns.

Each reader takes the export's entries, and returns its submissions and the entries that are nobody's.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from agents.grading.submissions import Part, Student, Submission, parts_of
from chase_env.errors import InputError

Found = tuple[list[Submission], list[Path]]
Named = dict[str, list[tuple[Path, re.Match[str]]]]

CANVAS = re.compile(
    r"""(?:
        (?P<late_anonymous>LATE_)?anon_(?P<code>[A-Za-z0-9]+)
        # A group's name may end in a short number, as in team_1_<user>_<attachment>_<file>.
        | (?P<name>.*?(?:_\d{1,2}(?=(?:_LATE)?_\d+_(?:\d{3,}_|text\.html$|link\.html$)))?)(?P<late>_LATE)?_(?P<id>\d+)
    )_(?:(?P<attachment>\d+)_(?P<file>.+)|text\.html|link\.html)""",
    re.VERBOSE,
)
REPEATED_UPLOAD = re.compile(r"(?<=.)-([1-7]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.[A-Za-z]\w*)*(\.\w*)?$)")
MOODLE = re.compile(r"(?P<id>(?P<name>.+?)_(?P<number>\d+))_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<file>.*))?")
BLACKBOARD = re.compile(r"(?P<id>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
GRADESCOPE = re.compile(r"submission_(?P<id>\d+)")
ROSTER = "submission_metadata.yml"


def canvas(entries: Sequence[Path], file: str) -> Found:
    named, strays = _by_id(entries, CANVAS, flat=True)
    submissions = []
    for user, own in named.items():
        uploads = sorted((int(match["attachment"]), path, match["file"]) for path, match in own if match["file"])
        parts, problem = _under_their_own_names([Part(path, name) for _, path, name in uploads], file)
        path, match = own[0]
        name = f"{match['name'] or 'anon'}_{user}"
        late = any(one["late"] or one["late_anonymous"] for _, one in own)
        student = Student(match["name"] or None, user)
        submissions.append(
            Submission(name, str(path.with_name(name)), parts, (student,), late, bool(match["code"]), problem)
        )
    return submissions, strays


def _under_their_own_names(uploads: list[Part], file: str) -> tuple[tuple[Part, ...], str | None]:
    """Undo Canvas's renaming.

    `uploads` are oldest first. q-2.npy may be q.npy uploaded again, so it gets both names.
    """
    versions = defaultdict(list)
    for upload in uploads:
        is_asked_for = upload.name.casefold() == file.casefold()  # The -1 of task-1.py is then part of its name.
        versions[upload.name if is_asked_for else REPEATED_UPLOAD.sub("", upload.name)].append(upload)
    is_graded = {name: name.casefold() == file.casefold() or name.lower().endswith(".zip") for name in versions}
    resubmitted = any(is_graded[name] and len(own) > 1 for name, own in versions.items())
    code = b"".join(upload.path.read_bytes() for upload in uploads if upload.name.lower().endswith(".py"))
    parts: list[Part] = []
    for name, own in versions.items():
        as_named = {upload.name: upload for upload in own}
        latest = Part(own[-1].path, name, own[-1].name)
        if is_graded[name] or (len(as_named) == 1 and name.lower().endswith(".py")):
            parts.append(latest)
        elif len(as_named) == 1 or (resubmitted and not any(one.encode() in code for one in as_named if one != name)):
            parts += (as_named | {name: latest}).values()
        elif name not in as_named or name.encode() not in code or own[-1].name.encode() in code:
            parts += as_named.values()
        else:
            return (), f"it has {' and '.join(as_named)}, and either could be its {name}; hand in one of them"
    return tuple(parts), None


def moodle(entries: Sequence[Path], file: str) -> Found:
    named, strays = _by_id(entries, MOODLE)
    submissions = []
    for own in named.values():
        parts: list[Part] = []
        for path, match in own:
            if match["kind"] == "file":
                parts += parts_of(path) if path.is_dir() else [Part(path, match["file"] or path.name)]
        path, match = own[0]
        student = Student(match["name"], match["number"])
        name = f"{match['id']}_assignsubmission_file"
        submissions.append(Submission(name, str(path.with_name(name)), tuple(parts), (student,)))
    return submissions, strays


def blackboard(entries: Sequence[Path], file: str) -> Found:
    named, strays = _by_id(entries, BLACKBOARD, flat=True)
    submissions = []
    for name, own in named.items():
        latest = [(path, match) for path, match in own if match["time"] == max(one["time"] for _, one in own)]
        # A title and a user name may both hold underscores, so the attempt's own note says which is which.
        student = Student(None, name.rpartition("_")[2])
        for note in (path.read_text("utf-8-sig", errors="replace") for path, match in latest if not match["file"]):
            if (told := re.match(r"[^:\n]+: *(.*) \((.+)\)", note)) and name.endswith(f"_{told[2]}"):
                student = Student(told[1], told[2])
        parts = tuple(Part(path, match["file"]) for path, match in latest if match["file"])
        submissions.append(Submission(name, str(latest[0][0].with_name(name)), parts, (student,)))
    return submissions, strays


def gradescope(entries: Sequence[Path], file: str) -> Found:
    named, strays = _by_id([entry for entry in entries if entry.name != ROSTER], GRADESCOPE)
    if not named:
        return [], strays
    folder = next(iter(named.values()))[0][0].parent
    roster = _submitters(folder / ROSTER)
    submissions = []
    seen: set[Student] = set()
    numbers = {*named, *(name.removeprefix("submission_") for name in roster)}
    for name in (f"submission_{number}" for number in sorted(numbers, key=int, reverse=True)):
        students = tuple(student for student in roster.get(name, ()) if student not in seen)
        if students or not roster.get(name):
            parts = parts_of(folder / name) if (folder / name).is_dir() else ()
            submissions.append(Submission(name, str(folder / name), parts, students or (Student(),)))
        seen.update(students)
    return submissions[::-1], strays


def _submitters(path: Path) -> dict[str, list[Student]]:
    with suppress(FileNotFoundError, yaml.YAMLError, AttributeError, LookupError, TypeError):
        roster = yaml.load(path.read_bytes(), yaml.BaseLoader)  # It makes only text, so an id keeps its zeros.
        return {
            name: [Student(one.get(":name"), one.get(":sid") or one.get(":email")) for one in entry[":submitters"]]
            for name, entry in roster.items()
            if GRADESCOPE.fullmatch(name)
        }
    raise InputError(f"{ROSTER}, which says whose each submission is, is missing or damaged; export them again")


def _by_id(entries: Sequence[Path], pattern: re.Pattern[str], flat: bool = False) -> tuple[Named, list[Path]]:
    named: Named = defaultdict(list)
    strays = []
    for entry in entries:
        if (match := pattern.fullmatch(entry.name)) and not (flat and entry.is_dir()):
            named[match["id"] or match["code"]].append((entry, match))
        else:
            strays.append(entry)
    return named, strays


SITES: dict[str, Callable[[Sequence[Path], str], Found]] = {
    "canvas": canvas,
    "moodle": moodle,
    "gradescope": gradescope,
    "blackboard": blackboard,
}
