"""A run folder as a whole: its files' names, and whether it is taken. See docs/reference/runs.md."""

from pathlib import Path

from agents.naming import option
from agents.runs.record import RECORD
from agents.runs.weights import POLICY_FILES
from agents.storage import LOCK, PARTIAL_SUFFIX
from chase_env.errors import InputError

CHECKPOINT = "checkpoint.npz"
MODEL = "model.zip"
CURVE = "curve.csv"
TENSORBOARD = "tensorboard"
RUN_FILES = (RECORD, *POLICY_FILES, CHECKPOINT, CURVE)
SUMMARY = "summary.csv"  # These two lie beside the runs of a sweep.
RUN_LIST = "runs.csv"


def is_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (RECORD, *POLICY_FILES, CHECKPOINT))


def is_unused(folder: Path) -> bool:
    """Tell whether a new run may go here. What a run leaves if it is killed as it starts does not count."""
    if not folder.exists():
        return True
    if not folder.is_dir():
        return False
    return all(path.name == LOCK or path.suffix == PARTIAL_SUFFIX for path in folder.iterdir())


def require_unused(folder: Path, other_fix: str) -> None:
    if is_run(folder):
        raise InputError(f"{folder} already holds a run; choose another {option('out')}, or {other_fix}")
    if not is_unused(folder):
        raise InputError(f"{folder} is not an empty folder; choose another {option('out')}")
