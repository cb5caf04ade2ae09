"""A run folder as a whole: its files' names, whether it is taken, and its lock. See docs/reference/runs.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agents.naming import option
from agents.runs.record import RECORD
from agents.runs.weights import WEIGHTS
from agents.storage import PARTIAL_SUFFIX
from chase_env.errors import InputError

CHECKPOINT = "checkpoint.npz"
MODEL = "model.zip"
CURVE = "curve.csv"
TENSORBOARD = "tensorboard"
LOCK = ".lock"
RUN_FILES = (RECORD, WEIGHTS, CHECKPOINT, CURVE)


def is_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (RECORD, WEIGHTS, CHECKPOINT))


def is_unused(folder: Path) -> bool:
    """Whether a new run may go here. What a run killed at birth leaves behind does not count."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(path.name == LOCK or path.suffix == PARTIAL_SUFFIX for path in folder.iterdir())


def require_unused(folder: Path, other_fix: str) -> None:
    if is_run(folder):
        raise InputError(f"{folder} already holds a run; choose another {option('out')}, or {other_fix}")
    if not is_unused(folder):
        raise InputError(f"{folder} is not an empty folder; choose another {option('out')}")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The system frees the lock however the process ends."""
    from filelock import FileLock, Timeout  # It imports asyncio, which readers of a run need not wait for.

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"another process is writing to {folder}; wait for it, or choose another {option('out')}"
        ) from None
    try:
        yield
    finally:
        lock.release()
