"""Unpacking zips that other people made."""

import errno
import zipfile
from collections import Counter
from pathlib import Path, PurePosixPath

from chase_env.errors import InputError

LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")  # And whatever starts with a dot.
CLASHED = " (clashed)"  # Added to a file's name where another has the same name, but for its case.
# What a zip's own names and contents can cause. Any other OSError, such as a full disk, is the machine's.
BY_THE_ZIP = (None, errno.EEXIST, errno.EINVAL, errno.EISDIR, errno.ENAMETOOLONG, errno.ENOTDIR, errno.EILSEQ)


class Allowance:
    """How much more may be copied or unpacked."""

    def __init__(self, what: str, most_bytes: int, most_files: int) -> None:
        self._refusal = f"{what} holds more than {most_bytes // 10**6:,} MB or {most_files:,} files"
        self._bytes = most_bytes
        self._files = most_files

    def spend(self, sizes: list[int]) -> None:
        self._bytes -= sum(sizes)
        self._files -= len(sizes)
        if self._bytes < 0 or self._files < 0:
            raise InputError(self._refusal)


def is_litter(path: Path | PurePosixPath) -> bool:
    """Tell whether a relative path is hidden, or was added by an operating system."""
    for part in path.parts:
        is_hidden = part.startswith(".") and part != ".."
        if is_hidden or part in LITTER:
            return True
    return False


def files_in(folder: Path) -> list[Path]:
    """List the folder's files, without litter and without links, which could lead to somebody else's work."""
    found = (path for path in sorted(folder.rglob("*")) if not is_litter(path.relative_to(folder)))
    return [path for path in found if path.is_file() and not path.is_symlink()]


def unpack(path: Path, into: Path, allowance: Allowance) -> None:
    """Unpack a zip. `zipfile` keeps to the sizes that the zip states, makes no links, and stays inside `into`."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                member.filename = member.filename.replace("\\", "/")  # As older PowerShell writes them.
            members = [member for member in archive.infolist() if not is_litter(PurePosixPath(member.filename))]
            allowance.spend([member.file_size for member in members])
            into.mkdir()
            taken = set()
            for member in members:
                while member.filename.casefold() in taken and not member.is_dir():
                    member.filename += CLASHED
                taken.add(member.filename.casefold())
            archive.extractall(into, members)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, bz2 and lzma each have their own ways to fail.
        if isinstance(error, OSError) and error.errno not in BY_THE_ZIP:
            raise
        raise InputError(f"{path.name} cannot be unpacked: {error}; make a new zip, without a password") from error


def require_distinct(names: list[str]) -> None:
    """Refuse names that differ only in case, so that no mark depends on the teacher's file system."""
    names = [name.replace(CLASHED, "") for name in names]
    counts = Counter(name.casefold() for name in names)
    if clashing := [name for name in names if counts[name.casefold()] > 1]:
        raise InputError(f"it has files whose names clash: {', '.join(clashing)}; keep one of each")
