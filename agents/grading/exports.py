"""From what the teacher names to a list of submissions. No name is parsed unless a site is given."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agents.grading.archives import Allowance, is_litter, unpack
from agents.grading.sites import SITES
from agents.grading.submissions import Part, Submission, parts_of
from agents.loading.specs import is_model, parse_spec
from agents.loading.used_files import files_used_by
from agents.runs.folder import MODEL, RUN_FILES, TENSORBOARD
from agents.runs.record import RECORD
from agents.storage import user_path
from chase_env.errors import InputError

MOST_BYTES, MOST_FILES = 20 * 10**9, 10**6  # In an export's zip.


def list_submissions(
    named: Sequence[str], site: str | None, file: str, scratch: Path, ours: Sequence[Path] = ()
) -> list[Submission]:
    """One folder or zip is an export, and anything else names the submissions one by one.

    A zip is unpacked in `scratch`. `ours` are the teacher's paths, such as the feedback's, which may lie in the export.
    """
    export = user_path(named[0])
    if len(named) > 1 or not named[0] or not _is_an_export(export):
        if site:
            raise InputError(f"--site needs one export, which is a folder or a zip, got {' '.join(named)}")
        paths = {user_path(text).resolve() for text in named}
        return [_named_alone(text, paths) for text in dict.fromkeys(named)]
    folder = export
    if export.is_file():
        unpack(export, folder := scratch / "export", Allowance(export.name, MOST_BYTES, MOST_FILES))
    skipped = {path.resolve() for path in ours}
    if site:
        found = _by_site(folder, site, file, skipped)
    else:
        found = [Submission(entry.name, str(entry), parts_of(entry)) for entry in _entries(folder, skipped)]
    if not found:
        raise InputError(f"{export} holds no submissions" + (f" named as {site} names them" if site else ""))
    return [replace(one, spec=str(export / Path(one.spec).relative_to(folder))) for one in found]


def _is_an_export(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file() and path.suffix.lower() == ".zip" and not is_model(path)
    names = {entry.name for entry in _entries(path, set())}
    return RECORD not in names or not names <= {*RUN_FILES, MODEL, TENSORBOARD}


def _entries(folder: Path, skipped: set[Path]) -> list[Path]:
    entries = (entry for entry in sorted(folder.iterdir()) if not is_litter(Path(entry.name)))
    return [entry for entry in entries if entry.exists() and entry.resolve() not in skipped]


def _by_site(folder: Path, site: str, file: str, skipped: set[Path]) -> list[Submission]:
    """Unzipping often adds a folder around the export, and Gradescope's zip has one of its own."""
    entries = _entries(folder, skipped)
    found, strays = SITES[site](entries, file)
    if not found and len(entries) == 1 and entries[0].is_dir():
        return _by_site(entries[0], site, file, skipped)
    if not found:
        return []
    problem = f"{site} does not name files so, and whose it is cannot be told; rename it, or grade it without --site"
    return found + [Submission(stray.name, str(stray), (), problem=problem) for stray in strays]


def _named_alone(text: str, others: set[Path]) -> Submission:
    """A Python file takes along what it uses in its folder, but for the other submissions."""
    with suppress(InputError):
        if parse_spec(text).form in ("baseline", "solved"):
            return Submission(text, text)
    path = user_path(text)
    if not text or not path.exists():
        return Submission(text, text, (), problem=f"there is no file {path.name}; check the path")
    if path.is_dir() or path.suffix.lower() != ".py":
        return Submission(text, text, parts_of(path))
    used = [Part(path.parent / name, name) for name in files_used_by(path)]
    own = [part for part in used if part.name == path.name or part.path.resolve() not in others]
    return Submission(text, text, tuple(own), main=path.name)
