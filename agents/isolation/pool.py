"""Running jobs a few at a time, each in a new process."""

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

from agents.isolation.process import Process, adopt_orphans, wait_for_the_watchdog
from agents.naming import naming_flags
from chase_env.errors import InputError

POLL_SECONDS = 0.02
RESULT = "result.pickle"

Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Failure:
    cause: str  # One line.


def run_in_subprocesses(
    work: Callable[[Item], Output], jobs: Sequence[Item], at_once: int
) -> Iterator[tuple[Item, Output | Failure]]:
    """Run each job in a process of its own, and yield the results as they come."""
    waiting = deque(jobs)
    running: dict[Process, Item] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job = waiting.popleft()
                running[_start(work, job)] = job
            time.sleep(POLL_SECONDS)
            for process in list(running):
                if process.popen.poll() is not None or (process.scratch / RESULT).exists():
                    outcome = _outcome(process)
                    process.end()
                    yield running.pop(process), outcome
    finally:
        for process in running:
            process.end()


def _start(work: Callable[[Any], Any], job: Any) -> Process:
    environment = {"CHASE_THREADS": "1", "OMP_NUM_THREADS": "1"}  # The other jobs have the other cores.
    # It imports what we do, such as the classes in an opponent's zip. The working folder is left out, as by -P.
    folders = [Path(entry).resolve() for entry in sys.path]
    environment["PYTHONPATH"] = os.pathsep.join(str(folder) for folder in folders if folder != Path.cwd())
    quiet = subprocess.DEVNULL
    process = Process(f"{__name__}:do_job", environment=environment, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    assert process.popen.stdin is not None
    with suppress(BrokenPipeError), process.popen.stdin as pipe:  # If it has ended already, its status says so.
        pickle.dump((work, job), pipe)
    return process


def _outcome(process: Process) -> Any:
    if (process.scratch / RESULT).exists():
        return pickle.loads((process.scratch / RESULT).read_bytes())
    return Failure(process.how_it_ended())


def do_job() -> None:
    """Read a job from standard input, do it, and store its result. This runs in the job's own process."""
    adopt_orphans()
    scratch = Path(tempfile.gettempdir())
    try:
        work, job = pickle.load(sys.stdin.buffer)
        with naming_flags():
            result = work(job)
    except BaseException as error:
        told = str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
        result = Failure(" ".join(told.split()))
    (scratch / "partial").write_bytes(pickle.dumps(result))
    (scratch / "partial").replace(scratch / RESULT)
    wait_for_the_watchdog()
