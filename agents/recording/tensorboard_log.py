"""The learning curve as TensorBoard events.

A running TensorBoard follows a file as it grows, so events are only ever appended. Its own writer
appends from a thread, which could not report a full disk.
"""

import io
import logging
from collections.abc import Sequence
from pathlib import Path

from agents.scoring.scores import Point
from agents.text import printable
from chase_env.libraries import is_installed

PREFIX = "events.out.tfevents.curve"

logger = logging.getLogger(__name__)


def event_files(folder: Path) -> list[Path]:
    """List our event files, and none that a user's own writer has put beside them."""
    return list(folder.glob(f"{PREFIX}*"))


class EventLog:
    """Writes the curve for TensorBoard. A resumed run starts a new file, since a kill can leave the last one torn."""

    def __init__(self, folder: Path, began: float) -> None:
        self._path = folder / f"{PREFIX}.{len(event_files(folder)):04}"
        self._began = began
        self._has_tensorboard = is_installed("tensorboard")
        if not self._has_tensorboard:
            logger.warning("tensorboard is not installed, so the learning curve goes to curve.csv alone.")

    def append(self, points: Sequence[Point]) -> None:
        """Log the points of one moment. They replace any that were logged at those steps or later."""
        if not self._has_tensorboard:
            return
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.summary.writer.record_writer import RecordWriter

        now = {"wall_time": self._began + points[0].seconds, "step": points[0].steps}
        restart = Event(**now, session_log=SessionLog(status=SessionLog.START))
        # Some readers take the first restart that they see for the start, and forget nothing on it.
        events = [restart] if self._path.exists() else [Event(**now, file_version="brain.Event:2"), restart, restart]
        scalars = {f"win_rate/{point.vs}": point.win_rate for point in points}
        if points[0].exploitability is not None:
            scalars["exploitability"] = points[0].exploitability
        scalars |= {
            f"needless_losses/{one.vs}": one.needless_losses for one in points if one.needless_losses is not None
        }
        values = [Summary.Value(tag=printable(tag), simple_value=value) for tag, value in scalars.items()]
        buffer = io.BytesIO()
        for event in (*events, Event(**now, summary=Summary(value=values))):
            RecordWriter(buffer).write(event.SerializeToString())
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                file.write(buffer.getvalue())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from error
