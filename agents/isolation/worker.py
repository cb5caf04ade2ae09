"""The process that does one job. Its argument is a scratch folder, in which it finds the job and leaves the result."""

import ctypes
import os
import pickle
import sys
import time
from pathlib import Path

from agents.naming import naming_flags
from chase_env.errors import InputError

JOB, STARTED, STAGE, RESULT = "job.pickle", "started", "stage", "result.pickle"

ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER.
LONGEST_WAIT = 600


def start_clock() -> None:
    """For a job to call once its own preparations are over, so that they do not count against a time limit.

    Each call starts the clock again.
    """
    with Path(sys.argv[1], STARTED).open("a") as starts:
        starts.write(".")


def tell_stage(doing: str) -> None:
    """What a timeout will say that the job was doing."""
    Path(sys.argv[1], STAGE).write_text(doing, encoding="utf-8")


def _work(scratch: Path) -> None:
    if sys.platform == "linux":  # So that the watchdog finds even what was started as a daemon.
        ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)
    try:
        work, job = pickle.loads((scratch / JOB).read_bytes())
        with naming_flags():
            result = True, work(job)
    except BaseException as error:
        told = str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
        result = False, " ".join(told.split())
    (scratch / "partial").write_bytes(pickle.dumps(result))
    (scratch / "partial").replace(scratch / RESULT)
    time.sleep(LONGEST_WAIT)  # Wait for the watchdog, which can find our children only while we live.
    os._exit(0)


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
