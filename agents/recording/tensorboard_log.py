"""The learning curve as TensorBoard events.

A running TensorBoard follows a file as it grows, so new points are appended. Its own writer appends from a thread,
which could not report a full disk. Points are replaced by writing the whole curve to a new file: the event that tells
TensorBoard to forget later steps would also make it forget the user's own scalars.
"""

import io
import logging
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from agents.scoring.scores import Point
from agents.storage import append_whole
from agents.text import printable
from chase_env.libraries import is_installed

PREFIX = "events.out.tfevents.curve"

logger = logging.getLogger(__name__)


def event_files(folder: Path) -> list[Path]:
    """List our event files, and none that a user's own writer has put beside them."""
    return list(folder.glob(f"{PREFIX}*"))


class EventLog:
    def __init__(self, folder: Path, began: float) -> None:
        self._folder = folder
        self._began = began
        self._path = folder / PREFIX
        self._written: list[Point] = []
        self._has_tensorboard = is_installed("tensorboard")
        if not self._has_tensorboard:
            logger.warning("tensorboard is not installed, so the learning curve goes to curve.csv alone.")

    def show(self, curve: Sequence[Point]) -> None:
        """Bring the events up to date with the curve."""
        if not self._has_tensorboard:
            return
        outdated = []
        if not self._written or self._written[-1] is not curve[: len(self._written)][-1]:
            outdated = event_files(self._folder)
            numbers = [int(path.suffix[1:]) for path in outdated if path.suffix[1:].isdecimal()]
            self._path = self._folder / f"{PREFIX}.{max(numbers, default=-1) + 1:04}"
            self._written = []
        new = curve[len(self._written) :]
        self._folder.mkdir(exist_ok=True)
        self._path.touch()
        append_whole(self._path, self._events(new))
        self._written += new
        for path in outdated:
            path.unlink()

    def _events(self, points: Sequence[Point]) -> bytes:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.summary.writer.record_writer import RecordWriter

        buffer = io.BytesIO()
        if not self._written:
            RecordWriter(buffer).write(Event(wall_time=self._began, file_version="brain.Event:2").SerializeToString())
        for (steps, seconds), moment in groupby(points, lambda point: (point.steps, point.seconds)):
            scalars: dict[str, float | None] = {}
            for point in moment:
                scalars[f"win_rate/{point.vs}"] = point.win_rate
                scalars |= {
                    "exploitability": point.exploitability,
                    f"needless_losses/{point.vs}": point.needless_losses,
                }
            values = [
                Summary.Value(tag=printable(tag), simple_value=value)
                for tag, value in scalars.items()
                if value is not None
            ]
            event = Event(wall_time=self._began + seconds, step=steps, summary=Summary(value=values))
            RecordWriter(buffer).write(event.SerializeToString())
        return buffer.getvalue()
