"""Running jobs a few at a time, each in a new process.

A job has two processes. The worker does it. The watchdog waits for its own input to close, and then ends the worker
and all that the worker started. We close that input when the job is over, and if we are killed, the system does.
Pool libraries such as Pebble end only the worker, and only while the parent lives, so they would leave processes.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from agents.isolation.worker import JOB, RESULT, STAGE, STARTED

POLL_SECONDS = 0.02

Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Failure:
    cause: str  # One line.


def run_in_subprocesses(
    work: Callable[[Item], Output], jobs: Sequence[Item], at_once: int, seconds: float = float("inf")
) -> Iterator[tuple[Item, Output | Failure]]:
    """Results as they come. A job has `seconds` from when it calls `start_clock`."""
    waiting = deque(jobs)
    running: dict[_Process, Item] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job = waiting.popleft()
                running[_Process(work, job)] = job
            time.sleep(POLL_SECONDS)
            for process in list(running):
                if outcome := process.outcome(seconds):
                    process.end()
                    yield running.pop(process), outcome[0]
    finally:
        for process in running:
            process.end()


def _search_path() -> list[str]:
    """Our own, in its order, so that a worker imports what we do. The working folder counts only if we are in it."""
    ours, folders = Path(__file__).resolve().parents[2], [Path(entry).resolve() for entry in sys.path]
    return [str(folder) for folder in (*folders, ours) if folder == ours or folder != Path.cwd()]


class _Process:
    def __init__(self, work: Callable[[Any], Any], job: Any) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="chase-"))
        (self._scratch / JOB).write_bytes(pickle.dumps((work, job)))
        (self._scratch / STARTED).touch()
        (self._scratch / STAGE).touch()
        self._starts, self._began = 0, float("inf")
        self._worker = self._start("worker", stdin=subprocess.DEVNULL)
        self._watchdog = self._start("watchdog", str(self._worker.pid), stdin=subprocess.PIPE)

    def _start(self, module: str, *arguments: str, stdin: int) -> "subprocess.Popen[bytes]":
        # -P, so that a user's random.py in the working folder is not taken for Python's.
        command = [sys.executable, "-P", "-m", f"agents.isolation.{module}", str(self._scratch), *arguments]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(_search_path()), "TMPDIR": str(self._scratch)}
        environment |= {"CHASE_THREADS": "1", "OMP_NUM_THREADS": "1"}  # The other jobs have the other cores.
        quiet = subprocess.DEVNULL
        return subprocess.Popen(
            command, env=environment, stdin=stdin, stdout=quiet, stderr=quiet, start_new_session=True
        )

    def outcome(self, seconds: float) -> list[Any]:
        """Empty while the job is under way."""
        status = self._worker.poll()
        if (self._scratch / RESULT).exists():
            succeeded, value = pickle.loads((self._scratch / RESULT).read_bytes())
            return [value if succeeded else Failure(value)]
        if status is not None:
            how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}, and no result"
            return [Failure(f"its process {how}")]
        with suppress(FileNotFoundError):  # The scratch folder is the job's TMPDIR, which it may have emptied.
            if (starts := (self._scratch / STARTED).stat().st_size) > self._starts:
                self._starts, self._began = starts, time.monotonic()
        if time.monotonic() - self._began > seconds:
            stage = ""
            with suppress(FileNotFoundError):
                stage = (self._scratch / STAGE).read_text(encoding="utf-8")
            return [Failure(f"timed out: it ran past the time limit of {seconds:g} s {stage}".strip())]
        return []

    def end(self) -> None:
        self._watchdog.communicate()
        self._worker.kill()
        self._worker.wait()
