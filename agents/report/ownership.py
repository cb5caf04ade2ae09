"""Writing a report or feedback pages into a folder, without harm to any other file there.

A manifest in the folder lists each file that we wrote, with its digest. Only a file that still matches its digest is
ever replaced or removed.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from agents.naming import option
from agents.storage import check_format, locked, partial_in, remove_partial, write_atomically
from chase_env.errors import InputError

PAGE = "index.html"
PICTURES = ("png", "svg", "pdf")
MANIFEST = ".chase-report.json"
MANIFEST_FORMAT = 1


@contextmanager
def claimed(out: Path, names: Iterable[str], flag: str = "out") -> Iterator[None]:
    """Lock the folder while files of these names are made. Raise InputError at once if they could not be written."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder; choose another {option(flag)}")
    _check_room(out, names, flag)
    with locked(out, flag):
        yield


def is_a_reports(name: str) -> bool:
    """Tell whether a file that we wrote is a report's. Any other page is a student's feedback."""
    return name == PAGE or not name.endswith(".html")


def replace_files(
    out: Path, files: Mapping[str, bytes], outdates: Callable[[str], bool] | None = None, flag: str = "out"
) -> None:
    """Write all of `files` into a claimed folder, or none of them.

    An earlier file of ours is removed if a new one has its name, or if `outdates` returns true for its name.
    """
    earlier = _check_room(out, files, flag)
    replaced = []
    for name in earlier:
        if name in files or (outdates and outdates(name)):
            replaced.append(name)
    remove_partial(out)
    scratch = partial_in(out)
    scratch.mkdir()
    moves = [(out / name, scratch / f"old-{number}") for number, name in enumerate(replaced)]
    moves += [(scratch / name, out / name) for name in files]
    done = []
    try:
        for name, content in files.items():
            write_atomically(scratch / name, content)
        digests = [(name, _digest(content)) for name, content in files.items()]
        _write_manifest(out, [*earlier.items(), *digests])  # Old and new, in case we are killed mid-way.
        for source, target in moves:
            source.replace(target)
            done.append((target, source))
    except BaseException as error:
        for source, target in reversed(done):
            source.replace(target)
        if isinstance(error, OSError):
            error.filename = str(out)  # The user knows nothing of the scratch folder.
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _check_room(out: Path, names: Iterable[str], flag: str) -> dict[str, str]:
    """Refuse if any of `names` is somebody's own file. Returns our earlier files, with their digests."""
    earlier = _written_here(out, flag)
    for name in names:
        path = out / name
        if name not in earlier and (path.exists() or path.is_symlink()):
            raise InputError(
                f"{path} is not a report's file, or has been changed since, and would be lost; "
                f"move it, or choose another {option(flag)}"
            )
    return earlier


def _written_here(out: Path, flag: str) -> dict[str, str]:
    """Return the digest of each file that the manifest lists and that has not changed since, by its name."""
    if not (out / MANIFEST).is_file():
        return {}
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        listed = [(str(name), str(digest)) for name, digest in manifest["files"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{out / MANIFEST} is damaged; delete it, or choose another {option(flag)}") from error
    check_format(out / MANIFEST, manifest.get("format"), MANIFEST_FORMAT)
    present = {path.name: path for path in out.iterdir() if path.is_file() and not path.is_symlink()}
    unchanged = {}
    for name, digest in listed:
        if name in present and _digest(present[name].read_bytes()) == digest:
            unchanged[name] = digest
    return unchanged


def _write_manifest(out: Path, files: list[tuple[str, str]]) -> None:
    write_atomically(out / MANIFEST, json.dumps({"format": MANIFEST_FORMAT, "files": files}) + "\n")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
