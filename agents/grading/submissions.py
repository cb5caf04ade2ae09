"""One student's files: copying them to a folder of their own, and finding the agent among them."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agents.grading.archives import Allowance, files_in, require_distinct, unpack
from agents.loading.specs import is_model
from agents.policies.agent import Spec
from agents.runs.record import RECORD
from chase_env.errors import InputError

MOST_BYTES = 200_000_000  # With its zips unpacked.
MOST_FILES = 10_000
DEEPEST_ZIP = 3
UNPACKED = " (unpacked)"  # After a zip's name, for the folder beside it. The zip stays, since a file may load it.
MOST_LISTED = 8
USUAL_FILE = "policy.py"


class MissingFileError(InputError):
    """A submission does not have the file that the teacher asked for by name."""


class Student(NamedTuple):
    name: str | None = None
    id: str | None = None


class Part(NamedTuple):
    """One file of a submission."""

    path: Path
    name: str  # Where it goes in the student's folder.
    handed_in_as: str | None = None  # If the site had changed that name.


@dataclass(frozen=True, eq=False)
class Submission:
    """What one student, or one group, has handed in."""

    name: str  # Of its entry in the export, or what its entries' names have in common.
    spec: str  # Its path, or a word such as threshold:7.
    parts: tuple[Part, ...] | None = None  # None for an agent that is named by its spec.
    students: tuple[Student, ...] = (Student(),)  # A group has several, where the site lists them.
    late: bool | None = None
    anonymous: bool = False  # Its id is then only a code.
    problem: str | None = None  # Why it cannot be graded, if its names show that already.


def parts_of(entry: Path) -> tuple[Part, ...]:
    """Return a folder's files, or a file alone."""
    if entry.is_dir():
        return tuple(Part(path, path.relative_to(entry).as_posix()) for path in files_in(entry))
    return (Part(entry, entry.name),)


def open_submission(submission: Submission, file: str | None, name: str | None, scratch: Path) -> Spec:
    """Copy a submission into `scratch`, and return the spec of its agent. The spec names a file as the student did."""
    parts = submission.parts or ()
    allowance = Allowance("the submission", MOST_BYTES, MOST_FILES)
    require_distinct([part.name for part in parts])
    allowance.spend([part.path.stat().st_size for part in parts])
    for part in parts:
        (scratch / part.name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(part.path, scratch / part.name)
    _unpack_zips(scratch, allowance, DEEPEST_ZIP)
    found = _file_to_grade(scratch, file)
    renamed = {part.name: part.handed_in_as for part in parts if part.handed_in_as}
    top, slash, rest = _shown(found, scratch).partition("/")
    shown = renamed.get(top, top) + slash + rest
    if found.name == RECORD:
        return Spec("run", shown, found.parent)
    if is_model(found):
        return Spec("zip", shown, found)
    return Spec("file", shown, found, name or "")


def _file_to_grade(folder: Path, file: str | None) -> Path:
    """Find the `file` that the teacher asked for. Without one, find policy.py, or else the only agent of any kind."""
    paths = files_in(folder)
    require_distinct([_shown(path, folder) for path in paths])
    files = {_shown(path, folder): path for path in paths}
    wanted = file or USUAL_FILE
    fix = f"hand in one {wanted}, with any files that it loads"
    held = _listed(list(files)) or "nothing"
    about_notebooks = " A notebook cannot be graded;" if any(name.endswith(".ipynb") for name in files) else ""

    if file and not any(is_named(name, file) for name in files):
        raise MissingFileError(f"it has no {file}, and holds {held}.{about_notebooks} Please {fix}")
    candidates = [name for name in files if is_named(name, wanted) or _is_a_copy(name, wanted)]
    if not candidates:
        candidates = _agents_among(files)
    if not candidates:
        raise InputError(f"it has no Python file, and holds {held}.{about_notebooks} Please {fix}")
    if len(candidates) > 1:
        raise InputError(f"it has {len(candidates)} files that could be graded: {_listed(candidates)}; {fix}")
    return files[candidates[0]]


def is_named(path: str, wanted: str) -> bool:
    """Tell whether a path ends with the wanted file, and with any folders that are part of its name."""
    wanted_parts = Path(wanted.casefold()).parts
    return Path(path.casefold()).parts[-len(wanted_parts) :] == wanted_parts


def _is_a_copy(path: str, wanted: str) -> bool:
    """Tell whether a file is a copy of the wanted one, such as `policy (1).py`, which no code could import."""
    file = Path(path)
    if file.suffix.lower() != ".py" or file.stem.isidentifier():
        return False
    has_the_name = re.search(rf"(?<![a-z0-9]){re.escape(Path(wanted).stem)}(?![a-z0-9])", file.stem, re.IGNORECASE)
    return bool(has_the_name) and is_named(str(file.with_name(Path(wanted).name)), wanted)


def _agents_among(files: dict[str, Path]) -> list[str]:
    """List the Python files, the runs and the Stable-Baselines3 models. A run's own model is part of that run."""
    scripts = [name for name, path in files.items() if path.suffix.lower() == ".py"]
    runs = [name for name, path in files.items() if path.name == RECORD]
    models = [name for name, path in files.items() if is_model(path) and not path.with_name(RECORD).exists()]
    return scripts + runs + models


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more


def _unpack_zips(folder: Path, allowance: Allowance, depth: int) -> None:
    for path in files_in(folder):
        if depth and path.suffix.lower() == ".zip" and not is_model(path):
            inside = path.with_name(path.name + UNPACKED)
            unpack(path, inside, allowance)
            _unpack_zips(inside, allowance, depth - 1)


def _shown(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().replace(UNPACKED, "")
