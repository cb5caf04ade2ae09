"""Files that are whole or absent, and that say which format they are in."""

import io
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.naming import option
from chase_env.errors import InputError

Arrays = dict[str, NDArray[Any]]

PARTIAL_SUFFIX = ".partial"
LOCK = ".lock"


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expand ~ in a path. `Path.expanduser` would raise on a name such as ~draft."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def partial_in(folder: Path) -> Path:
    """Make a new name for a file or folder that is still being written."""
    return folder / f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}"


def remove_partial(folder: Path) -> None:
    """Remove what a killed process left half written."""
    for path in folder.glob(f".*{PARTIAL_SUFFIX}"):
        if not re.fullmatch(r"\.[0-9a-f]{12}", path.stem):
            continue
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` in one move. After a crash or a full disk, the old file is still there."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes | str]) -> None:
    """Replace several files that belong together. None is replaced until all the new ones are on disk."""
    partials = {path: partial_in(path.parent) for path in files}
    try:
        for path, content in files.items():
            with partials[path].open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)


def append_whole(path: Path, content: bytes) -> None:
    """Append to a file. After a full disk or Ctrl-C, it is as it was."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except BaseException as error:
        os.truncate(path, size)
        if isinstance(error, OSError):
            error.filename = str(path)
        raise


def require_writable(folder: Path, fix: str) -> None:
    """Make the folder if it is missing, and refuse it if it cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"the folder {folder} cannot be written: {error.strerror}; {fix}") from error


def require_spare_disk(size: int) -> None:
    """Raise OSError unless so many bytes can be written to the temporary folder."""
    try:
        with tempfile.TemporaryFile() as probe:
            probe.write(bytes(size))
    except OSError as error:
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error


@contextmanager
def locked(folder: Path, flag: str = "out", wait_seconds: float = 0) -> Iterator[None]:
    """Be the only writer of a folder that can be written. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout  # It imports asyncio, which readers of a run need not wait for.

    lock = FileLock(folder / LOCK, timeout=wait_seconds, thread_local=False)
    fix = f"choose another {option(flag)}"
    require_writable(folder, fix)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is writing to {folder}; wait for it, or {fix}") from None
    try:
        yield
    finally:
        lock.release()


def write_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Write files, which are given by their paths below `root`."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(root / name, content)


def check_format(path: Path, found: Any, known: int) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"{path} is damaged: it has no format version")
    if found > known:
        raise InputError(f"{path} is in format {found}, and this release reads up to {known}; upgrade chase-the-ace")


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is missing")
    content = path.read_bytes()
    if not content.strip():
        raise InputError(f"{path} is damaged: the file is empty")
    return content


def write_arrays(path: Path, arrays: Mapping[str, Any], version: int) -> None:
    write_atomically(path, packed_arrays(arrays, version))


def packed_arrays(arrays: Mapping[str, Any], version: int) -> bytes:
    """Return the contents of an .npz file that holds the arrays and its format's version."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, format=version, **arrays)
    return buffer.getvalue()


def read_arrays(path: Path, version: int) -> Arrays:
    """Read an .npz file without unpickling anything. Every number in it must be finite."""
    content = read_bytes(path)
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except Exception as error:  # zipfile, zlib and NumPy each have their own ways to fail.
        raise InputError(f"{path} is damaged: it is cut short, or not an archive of plain arrays") from error
    found = arrays.pop("format", None)
    check_format(path, None if found is None else found.tolist(), version)
    for name, array in arrays.items():
        if array.dtype.kind not in "fiub":
            raise InputError(f"{path} is damaged: {name} does not hold numbers")
        if not np.isfinite(array).all():
            raise InputError(f"{path} is damaged: {name} holds NaN or infinity")
    return arrays


def shaped(arrays: Arrays, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """Return one of `arrays`, which must have this shape.

    Use it inside `blamed_on`, so that an error names the file.
    """
    if name not in arrays:
        raise InputError(f"{name} is missing")
    if arrays[name].shape != shape:
        raise InputError(f"{name} has shape {arrays[name].shape}, and should have {shape}")
    return arrays[name]


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Turn a ValueError inside the block into an error which says that this file is damaged."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path} is damaged, or belongs to another run: {error}") from error
