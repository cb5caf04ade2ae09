"""The process that tidies up after a worker. Its arguments are a scratch folder, and the id of any worker.

It is a process of its own because a thread could not act while the worker is stuck inside compiled code.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

import psutil


def _watch(worker_id: int) -> None:
    """Wait for our input, and then end the worker and all that it has started."""
    family = []
    with suppress(psutil.Error):
        family.append(psutil.Process(worker_id))
    sys.stdin.buffer.read(1)
    with suppress(psutil.Error, IndexError):
        family[0].suspend()  # So that it starts nothing more.
        family += family[0].children(recursive=True)
    for process in reversed(family):
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":  # The children of a worker that crashed.
        with suppress(OSError):
            os.killpg(worker_id, signal.SIGKILL)


if __name__ == "__main__":
    if sys.argv[2:]:
        _watch(int(sys.argv[2]))
    else:
        sys.stdin.buffer.read(1)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
