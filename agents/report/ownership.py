"""Which files in a folder are a report's. No other file is written over or removed, and a report lands whole."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from agents.naming import option
from agents.storage import check_format, partial_in, remove_partial, write_atomically
from chase_env.errors import InputError

PAGE = "index.html"
PICTURES = ("png", "svg", "pdf")
MANIFEST = ".chase-report.json"
MANIFEST_FORMAT = 1


def check_room(out: Path, names: Iterable[str], flag: str = "out") -> dict[str, str]:
    """Refuse if any of `names` is somebody's own file. Returns the earlier report's files, with their digests."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder; choose another {option(flag)}")
    earlier = _written_here(out, flag)
    for path in (out / name for name in names if name not in earlier):
        if path.exists() or path.is_symlink():
            raise InputError(
                f"{path} is not a report's file, or has been changed since, and would be lost; "
                f"move it, or choose another {option(flag)}"
            )
    return earlier


def replace_report(out: Path, files: Mapping[str, bytes], flag: str = "out") -> None:
    earlier, digests = check_room(out, files, flag), {name: _digest(content) for name, content in files.items()}
    remove_partial(out)
    scratch = partial_in(out)
    scratch.mkdir(parents=True)
    moves = [(out / name, scratch / f"old-{name}") for name in earlier] + [
        (scratch / name, out / name) for name in files
    ]
    done = []
    try:
        for name, content in files.items():
            write_atomically(scratch / name, content)
        _write_manifest(out, [*earlier.items(), *digests.items()])  # Old and new, in case we are killed mid-way.
        for source, target in moves:
            source.replace(target)
            done.append((target, source))
    except BaseException:
        for source, target in reversed(done):
            source.replace(target)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _written_here(out: Path, flag: str) -> dict[str, str]:
    if not (out / MANIFEST).is_file():
        return {}
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        listed = [(str(name), str(digest)) for name, digest in manifest["files"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{out / MANIFEST} is damaged; delete it, or choose another {option(flag)}") from error
    check_format(out / MANIFEST, manifest.get("format"), MANIFEST_FORMAT)
    present = {path.name: path for path in out.iterdir() if path.is_file() and not path.is_symlink()}
    return {
        name: digest for name, digest in listed if name in present and _digest(present[name].read_bytes()) == digest
    }


def _write_manifest(out: Path, files: list[tuple[str, str]]) -> None:
    write_atomically(out / MANIFEST, json.dumps({"format": MANIFEST_FORMAT, "files": files}) + "\n")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
