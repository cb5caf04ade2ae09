"""Putting a finished run into its folder, beside whatever the user keeps there."""

import os
from contextlib import suppress
from pathlib import Path

from agents.recording.tensorboard_log import PREFIX
from agents.runs.folder import CHECKPOINT, CURVE, MODEL, TENSORBOARD
from agents.runs.record import RECORD, read_record
from agents.runs.weights import file_of
from agents.storage import write_together
from agents.sweep.jobs import Files
from chase_env.errors import InputError

Stamps = dict[Path, int]  # When each file was last changed.


def our_files(run: Path, learner: str) -> Stamps:
    """List the files of this learner's earlier run in the folder. Any other file is the user's."""
    with suppress(InputError):
        record = read_record(run)
        if record.learner == learner:
            paths = [run / RECORD, run / CURVE, *run.glob(f"{TENSORBOARD}/{PREFIX}*")]
            if record.policy:
                paths.append(run / file_of(record.policy))
            if record.built_in:
                paths += [run / CHECKPOINT, run / MODEL]
            return {path: path.stat().st_mtime_ns for path in paths if path.exists()}
    return {}


def store_run(run: Path, files: Files, earlier: Stamps) -> None:
    """Write a run's files in place of those of the `earlier` one, as they were listed before it began to train."""
    ours = {path for path, stamp in earlier.items() if path.exists() and path.stat().st_mtime_ns == stamp}
    new = {run / name: content for name, content in files.items()}
    for path in new:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path not in ours:
            _move_aside(path)
    write_together(new)
    for path in ours - new.keys():
        if path.parent.name == TENSORBOARD:
            os.truncate(path, 0)  # A running TensorBoard would stop for good if it were gone.
        else:
            path.unlink()


def _move_aside(path: Path) -> None:
    """Rename a user's file that has one of our names, as from weights.npz to your-weights.npz."""
    aside = path
    while aside.exists():
        aside = aside.with_name(f"your-{aside.name}")
    path.rename(aside)
