"""From what the teacher names to a list of submissions. File names are parsed only if a site is given."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agents.grading.archives import Allowance, is_litter, unpack
from agents.grading.sites import SITES
from agents.grading.submissions import Submission, parts_of
from agents.loading.specs import is_model
from agents.runs.record import RECORD
from agents.storage import user_path
from chase_env.errors import InputError

MOST_BYTES = 20 * 10**9
MOST_FILES = 10**6  # In an export's zip.


def list_submissions(
    named: Sequence[str], site: str | None, file: str, scratch: Path, ours: Sequence[Path] = ()
) -> list[Submission]:
    """List the submissions in an export, which is one folder or zip, or else those that are named.

    A zip is unpacked in `scratch`. `ours` are the teacher's paths, such as the feedback's, which may lie in the export.
    """
    export = user_path(named[0])
    looks_like_an_export = _is_a_bundle(named[0]) or (site and export.is_dir())
    if len(named) > 1 or not looks_like_an_export:
        if site:
            raise InputError(f"--site needs one export, which is a folder or a zip, got {' '.join(named)}")
        found = []
        for text in dict.fromkeys(named):  # One that is named twice is graded once.
            parts = parts_of(user_path(text)) if _is_a_bundle(text) else None
            found.append(Submission(name=text, spec=text, parts=parts))
        return found

    folder = export
    if export.is_file():
        folder = scratch / "export"
        unpack(export, folder, Allowance(export.name, MOST_BYTES, MOST_FILES))
    skipped = {path.resolve() for path in ours}
    if site:
        found = _by_site(folder, site, file, skipped)
    else:
        found = [Submission(name=path.name, spec=str(path), parts=parts_of(path)) for path in _entries(folder, skipped)]
    if not found:
        how_named = f" named as {site} names them" if site else ""
        raise InputError(f"{export} holds no submissions{how_named}")
    # Each is shown by its place in the export that the teacher named, and not by where that was unpacked.
    return [replace(submission, spec=str(export / Path(submission.spec).relative_to(folder))) for submission in found]


def _is_a_bundle(text: str) -> bool:
    """Tell whether a path is a folder or a zip of loose files, and so neither a run folder nor a saved model."""
    path = user_path(text)
    if text and path.is_dir():
        return not (path / RECORD).exists()
    return path.is_file() and path.suffix.lower() == ".zip" and not is_model(path)


def _entries(folder: Path, skipped: set[Path]) -> list[Path]:
    entries = (entry for entry in sorted(folder.iterdir()) if not is_litter(Path(entry.name)))
    return [entry for entry in entries if entry.exists() and entry.resolve() not in skipped]


def _by_site(folder: Path, site: str, file: str, skipped: set[Path]) -> list[Submission]:
    """Read a site's export, which may lie in one more folder after unzipping."""
    entries = _entries(folder, skipped)
    found, strays = SITES[site](entries, file)
    if not found and len(entries) == 1 and entries[0].is_dir():
        return _by_site(entries[0], site, file, skipped)
    if not found:
        return []
    problem = f"{site} does not name files so, and whose it is cannot be told; rename it, or grade it without --site"
    return found + [Submission(name=stray.name, spec=str(stray), parts=(), problem=problem) for stray in strays]
