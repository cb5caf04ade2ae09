"""A Python process that leaves nothing behind.

It comes with a watchdog, which waits for its own input, and then ends the process and all that the process started.
We write to that input when the work is over, and if we are killed, the system closes it. Pool libraries such as Pebble
end only the worker, and only while the parent lives, so they would leave processes.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NoReturn

import psutil

ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER.
LONGEST_WAIT = 600
EXIT_SECONDS = 5.0  # For a process that has been asked to end, to flush its files and run its exit handlers.

# Python starts with -P, so that a user's random.py in the working folder is not taken for its own. Our two packages are
# then loaded from where this one is, and the rest of that folder, which may be a clone, is left off the path. Our
# modules make no garbage, so the collector skips them, which shortens both the start and the exit.
BOOTSTRAP = """
import gc, importlib.machinery, importlib.util, pkgutil, sys
gc.disable()
root, function, *sys.argv[1:] = sys.argv[1:]
for name in ("chase_env", "agents"):
    spec = importlib.machinery.PathFinder.find_spec(name, [root])
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
work = pkgutil.resolve_name(function)
gc.freeze()
gc.enable()
work(*sys.argv[1:])
"""


class Process:
    """Calls `function`, written as "module:name", with text arguments. `options` are those of `subprocess.Popen`."""

    def __init__(self, function: str, *arguments: str, environment: dict[str, str], **options: Any) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="chase-"))  # Its temporary folder, which is removed with it.
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOTSTRAP, str(Path(__file__).resolve().parents[2]), function, *arguments],
            env=os.environ | environment | {"TMPDIR": str(self.scratch)},
            start_new_session=True,
            **options,
        )
        watchdog = _start_watchdog(self.scratch, self.popen.pid)
        self.owner = os.getpid()
        self.end = weakref.finalize(self, _end, self.popen, watchdog, self.owner)

    def end_in_its_own_time(self, ask_to_exit: Callable[[], None]) -> None:
        """Let it exit as any Python program does, and then end whatever it has left running."""
        if self.owner != os.getpid() or not self.end.alive:
            return
        descendants = []
        with suppress(psutil.Error, OSError, subprocess.TimeoutExpired):
            descendants = psutil.Process(self.popen.pid).children(recursive=True)  # Its exit would hide them.
            ask_to_exit()
            self.popen.wait(EXIT_SECONDS)
        self.end()
        for descendant in descendants:
            with suppress(psutil.Error):
                descendant.kill()

    def how_it_ended(self) -> str:
        status = self.popen.wait()
        return f"its process was ended by signal {-status}" if status < 0 else f"its process ended with status {status}"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a temporary folder that is removed even if we are killed."""
    folder = Path(tempfile.mkdtemp(prefix="chase-")).resolve()
    watchdog = _start_watchdog(folder)
    try:
        yield folder
    finally:
        watchdog.communicate(b".")


def _start_watchdog(scratch: Path, *worker_id: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("watchdog.py")), str(scratch), *map(str, worker_id)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _end(process: "subprocess.Popen[bytes]", watchdog: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner:  # A forked child must leave its parent's processes alone.
        return
    watchdog.communicate(b".")
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()


def adopt_orphans() -> None:
    """Become the parent of any daemon that this process starts, so that its watchdog can find it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)


def take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move our pipes out of the way. The process then has no input, and what it prints goes to stderr."""
    numbers = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):  # A child that kept the pipe open would hide a crash of this process.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, numbers[1]))
    return os.fdopen(numbers[0], "rb"), os.fdopen(numbers[1], "wb")


def limit_ram(most_bytes: int) -> None:
    if most_bytes and sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is in force already.
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))


def wait_for_the_watchdog() -> NoReturn:
    """Wait to be ended. The watchdog can find this process's children only while it lives."""
    time.sleep(LONGEST_WAIT)
    os._exit(0)
