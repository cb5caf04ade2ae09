"""The learning curve as TensorBoard events.

A running TensorBoard follows a file as it grows, so new points are appended. Its own writer appends from a thread,
which could not report a full disk.

To replace points, we cut them off their file and go on in a new one. No file is ever deleted, because TensorBoard's
Python reader stops for good if the file that it follows is gone. The event that tells TensorBoard to forget later
steps is no use here: it would also forget the user's own scalars.
"""

import io
import logging
import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from agents.scoring.scores import Point
from agents.storage import append_whole
from agents.text import printable
from chase_env.libraries import is_installed

PREFIX = "events.out.tfevents.curve"

logger = logging.getLogger(__name__)


class Written(NamedTuple):
    """A point, and where its event starts."""

    point: Point
    path: Path
    offset: int


class EventLog:
    def __init__(self, folder: Path, began: float) -> None:
        self._folder = folder
        self._began = began
        self._written: list[Written] = []
        self._has_tensorboard = is_installed("tensorboard")
        if not self._has_tensorboard:
            logger.warning("tensorboard is not installed, so the learning curve goes to curve.csv alone.")

    def show(self, curve: Sequence[Point]) -> None:
        """Bring the events up to date with the curve."""
        kept = min(len(self._written), len(curve))
        while kept and self._written[kept - 1].point is not curve[kept - 1]:
            kept -= 1
        if kept and kept == len(self._written) and self._written[-1].path.exists():
            self._append(self._written[-1].path, curve[kept:])
            return
        self._cut_back_to(kept)
        if self._has_tensorboard and curve[kept:]:
            self._append(self._new_file(), curve[kept:])

    def _our_files(self) -> list[Path]:
        """List our event files, and none that a user's own writer has put beside them."""
        return list(self._folder.glob(f"{PREFIX}*"))

    def _cut_back_to(self, kept: int) -> None:
        """Leave only the first `kept` points in the files. With none, that also empties an earlier run's files."""
        sizes = {} if kept else dict.fromkeys(self._our_files(), 0)
        for written in self._written[kept:]:
            sizes.setdefault(written.path, written.offset)
        for path, size in sizes.items():
            if path.exists():
                os.truncate(path, size)
        del self._written[kept:]

    def _new_file(self) -> Path:
        """Start a file whose name sorts last, since TensorBoard reads files in that order."""
        from tensorboard.compat.proto.event_pb2 import Event

        numbers = [int(path.suffix[1:]) for path in self._our_files() if path.suffix[1:].isdecimal()]
        path = self._folder / f"{PREFIX}.{max(numbers, default=-1) + 1:04}"
        self._folder.mkdir(exist_ok=True)
        path.touch()
        append_whole(path, _as_record(Event(wall_time=self._began, file_version="brain.Event:2")))
        return path

    def _append(self, path: Path, points: Sequence[Point]) -> None:
        """Write one event for each moment. Against a field, a moment has a point for each member."""
        content = bytearray()
        size = path.stat().st_size
        written = []
        for _, group in groupby(points, lambda point: point.steps):
            moment = list(group)
            written += [Written(point, path, size + len(content)) for point in moment]
            content += _as_record(self._event_of(moment))
        append_whole(path, bytes(content))
        self._written += written

    def _event_of(self, moment: Sequence[Point]) -> Any:
        from tensorboard.compat.proto.event_pb2 import Event

        scalars: dict[str, float | None] = {}
        for point in moment:
            scalars[f"win_rate/{point.vs}"] = point.win_rate
            scalars[f"needless_losses/{point.vs}"] = point.needless_losses
            scalars["exploitability"] = point.exploitability
        event = Event(wall_time=self._began + moment[0].seconds, step=moment[0].steps)
        for tag, value in scalars.items():
            if value is not None:
                event.summary.value.add(tag=printable(tag), simple_value=value)
        return event


def _as_record(event: Any) -> bytes:
    """Frame an event with its length and its checksums, as an event file needs."""
    from tensorboard.summary.writer.record_writer import RecordWriter

    buffer = io.BytesIO()
    RecordWriter(buffer).write(event.SerializeToString())
    return buffer.getvalue()
