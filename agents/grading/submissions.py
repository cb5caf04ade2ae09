"""Which submissions an export holds, and where the agent is in each."""

import logging
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agents.loading.specs import is_model, parse_spec
from agents.policies.agent import Spec
from agents.runs.folder import is_run
from agents.storage import user_path
from chase_env.errors import InputError

LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")  # And whatever starts with a dot.
ROSTER = "submission_metadata.yml"  # Gradescope's.
# Canvas, and Moodle without folders, put the student before each file's own name. Canvas numbers a second upload.
PREFIXED = re.compile(r"(.+?_\d+)_(?:\d+|assignsubmission_file)_(.+?)(?:-\d+)?(\.\w+)?")
MOST_BYTES, MOST_FILES = 200_000_000, 10_000  # In an unpacked zip.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    name: str  # The entry of the export.
    spec: str  # Its path, or a spec as it was typed.
    parts: tuple[Path, ...] = ()  # All the student's files, if they lie loose in the export and there are several.


def list_submissions(named: Sequence[str], file: str, feedback: Path | None) -> list[Submission]:
    """A folder stands for its entries. But among several folders, one with `file` shows that each is one student's."""
    folders = {name: path for name in named if name and (path := user_path(name)).is_dir() and not is_run(path)}
    if len(folders) > 1 and any((folder / file).is_file() for folder in folders.values()):
        folders = {}
    found = []
    for name in named:
        entries = _entries(folders[name], file, feedback) if name in folders else []
        found += entries or [Submission(name, name)]
    found = list({one.spec: one for one in found}.values())
    counts = Counter(one.name for one in found)
    return [one if counts[one.name] == 1 else replace(one, name=one.spec) for one in found]


def _entries(folder: Path, file: str, feedback: Path | None) -> list[Submission]:
    by_student: dict[object, list[Path]] = {}
    for entry in sorted(folder.iterdir()):
        if entry.name == ROSTER:
            logger.warning("%s is no submission: it tells whose each folder is.", entry)
        elif not _is_litter(entry.name) and not (feedback and entry.resolve() == feedback.resolve()):
            prefixed = entry.is_file() and PREFIXED.fullmatch(entry.name)
            by_student.setdefault(prefixed[1] if prefixed else entry, []).append(entry)
    found = []
    for parts in by_student.values():
        own_names = [_own_name(part).lower() for part in parts]
        if len(parts) > 1 and own_names.count(file.lower()) == 1:
            main = parts[own_names.index(file.lower())]
            found.append(Submission(main.name, str(main), tuple(parts)))
        elif len(parts) > 1 and not all(name.endswith(".py") for name in own_names):
            found.append(Submission(parts[0].name, str(parts[0]), tuple(parts)))
        else:  # Several Python files with numbers in their names need not be one student's.
            found += [Submission(part.name, str(part)) for part in parts]
    return found


def _own_name(part: Path) -> str:
    prefixed = PREFIXED.fullmatch(part.name)
    return prefixed[2] + (prefixed[3] or "") if prefixed else part.name


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER


def open_submission(submission: Submission, file: str, name: str | None, scratch: Path) -> Spec:
    """The spec of its agent. Whatever must be unpacked or gathered goes into `scratch`."""
    path = user_path(submission.spec)
    if submission.parts:
        for part in submission.parts:
            shutil.copy(part, scratch / _own_name(part))
        path = scratch
    elif not (submission.spec and path.exists()) or (submission.spec == path.name and _is_word(submission.spec)):
        return parse_spec(submission.spec)
    found = _agent_in(path, file, scratch)
    if found.suffix.lower() != ".py":
        return parse_spec(submission.spec if found == path else str(found))
    return Spec("file", str(found) if found == path else found.name, found, name or "")


def _is_word(text: str) -> bool:
    try:
        return parse_spec(text).form in ("baseline", "solved")
    except InputError:
        return False


def _agent_in(path: Path, file: str, scratch: Path, may_unpack: bool = True) -> Path:
    """A Python file, a run folder or a Stable-Baselines3 zip."""
    wanted = f"hand in {file}, with any files that it loads"
    if is_run(path) or (path.is_file() and (path.suffix.lower() == ".py" or is_model(path))):
        return path
    if path.is_file() and path.suffix.lower() == ".zip" and may_unpack:
        return _agent_in(_unpack(path, scratch / "unpacked"), file, scratch, may_unpack=False)
    if not path.is_dir():
        kind = "a notebook" if path.suffix.lower() == ".ipynb" else "no Python file"
        raise InputError(f"{path.name} is {kind}, and cannot be graded; {wanted}")
    files = [one for one in sorted(path.rglob("*")) if not any(map(_is_litter, one.relative_to(path).parts))]
    files = [one for one in files if one.is_file()]
    matches = [one for one in files if one.name.lower() == file.lower()]
    least_depth = min((len(one.parts) for one in matches), default=0)
    nearest = [one for one in matches if len(one.parts) == least_depth]
    zips = [one for one in files if one.suffix.lower() == ".zip"]
    if len(nearest) == 1 or (not nearest and len(zips) == 1):
        return _agent_in((nearest or zips)[0], file, scratch, may_unpack)
    held = ", ".join(one.relative_to(path).as_posix() for one in (nearest or files)[:5]) or "nothing"
    raise InputError(f"it has {'more than one' if nearest else 'no'} {file}, and holds {held}; {wanted}")


def _unpack(path: Path, into: Path) -> Path:
    """`zipfile` writes no more than the sizes that the zip states, makes no links, and stays inside `into`."""
    into.mkdir()
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MOST_FILES or sum(member.file_size for member in members) > MOST_BYTES:
                raise InputError(f"{path.name} holds more than {MOST_BYTES // 10**6} MB or {MOST_FILES:,} files")
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # As older PowerShell writes them.
            archive.extractall(into, members)
    except (zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise InputError(f"{path.name} cannot be unpacked: {error}; hand in a new zip, without a password") from error
    return into
