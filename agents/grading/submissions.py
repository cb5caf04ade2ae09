"""One student's files: copying them to a folder of their own, and finding the agent among them."""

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


class Student(NamedTuple):
    name: str | None = None
    id: str | None = None


class Part(NamedTuple):
    path: Path
    name: str  # Where it goes in the student's folder.
    handed_in_as: str | None = None  # If the site had changed that name.


@dataclass(frozen=True, eq=False)
class Submission:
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


def open_submission(submission: Submission, file: str, name: str | None, scratch: Path) -> Spec:
    """Copy it into `scratch`. Returns its agent's spec, whose text is that file's place in the submission."""
    parts = submission.parts or ()
    allowance = Allowance("the submission", MOST_BYTES, MOST_FILES)
    require_distinct([part.name for part in parts])
    allowance.spend([part.path.stat().st_size for part in parts])
    for part in parts:
        (scratch / part.name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(part.path, scratch / part.name)
    found = _only_candidate(scratch, file, allowance)
    renamed = {part.name: part.handed_in_as for part in parts if part.handed_in_as}
    top, slash, rest = _shown(found, scratch).partition("/")
    shown = renamed.get(top, top) + slash + rest
    if found.name == RECORD:
        return Spec("run", shown, found.parent)
    return Spec("zip", shown, found) if is_model(found) else Spec("file", shown, found, name or "")


def _only_candidate(folder: Path, file: str, allowance: Allowance) -> Path:
    """Find the file that was asked for, or else the only Python file, run or Stable-Baselines3 model."""
    _unpack_zips(folder, allowance, DEEPEST_ZIP)
    files = files_in(folder)
    wanted = f"hand in one {file}, with any files that it loads"
    require_distinct([_shown(path, folder) for path in files])
    candidates = [path for path in files if _could_be(Path(_shown(path, folder).casefold()), Path(file.casefold()))]
    if not candidates and "/" not in file:
        runs = [path for path in files if path.name == RECORD]
        models = [path for path in files if path.with_name(RECORD) not in runs and is_model(path)]
        candidates = [path for path in files if path.suffix.lower() == ".py"] + runs + models
    if len(candidates) == 1:
        return candidates[0]
    listed = [_shown(path, folder) for path in candidates or files]
    more = f" and {len(listed) - MOST_LISTED} more" if len(listed) > MOST_LISTED else ""
    held = ", ".join(listed[:MOST_LISTED]) + more
    if candidates:
        raise InputError(f"it has {len(candidates)} files that could be graded: {held}; {wanted}")
    notebooks = " A notebook cannot be graded;" if any(path.suffix == ".ipynb" for path in files) else ""
    raise InputError(
        f"it has no {file if '/' in file else 'Python file'}, and holds {held or 'nothing'}.{notebooks} Please {wanted}"
    )


def _could_be(path: Path, wanted: Path) -> bool:
    """Tell whether a file is the one wanted or a copy of it, such as `policy (1).py`, which no code could import."""
    is_a_copy = path.suffix == ".py" and wanted.stem in path.stem and not path.stem.isidentifier()
    own = path.with_name(wanted.name) if is_a_copy else path
    return own.parts[-len(wanted.parts) :] == wanted.parts


def _unpack_zips(folder: Path, allowance: Allowance, depth: int) -> None:
    for path in files_in(folder):
        if depth and path.suffix.lower() == ".zip" and not is_model(path):
            unpack(path, inside := path.with_name(path.name + UNPACKED), allowance)
            _unpack_zips(inside, allowance, depth - 1)


def _shown(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix().replace(UNPACKED, "")
