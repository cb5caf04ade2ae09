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
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER.
LONGEST_WAIT = 600

# Python starts with -P, so that a user's random.py in the working folder is not taken for its own. Our two packages are
# then loaded from where this one is, and the rest of that folder, which may be a clone, is left off the path.
BOOTSTRAP = """
import importlib.machinery, importlib.util, pkgutil, sys
root, function, *sys.argv[1:] = sys.argv[1:]
for name in ("chase_env", "agents"):
    spec = importlib.machinery.PathFinder.find_spec(name, [root])
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
pkgutil.resolve_name(function)(*sys.argv[1:])
"""


class Process:
    """Calls `function`, written as "module:name", with text arguments. `options` are those of `subprocess.Popen`."""

    def __init__(self, function: str, *arguments: str, environment: dict[str, str], **options: Any) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="chase-"))  # Its temporary folder, which is removed with it.
        here = Path(__file__).resolve()
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOTSTRAP, str(here.parents[2]), function, *arguments],
            env=os.environ | environment | {"TMPDIR": str(self.scratch)},
            start_new_session=True,
            **options,
        )
        watchdog = subprocess.Popen(
            [sys.executable, "-P", str(here.with_name("watchdog.py")), str(self.scratch), str(self.popen.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.owner = os.getpid()
        self.end = weakref.finalize(self, _end, self.popen, watchdog, self.owner)

    def how_it_ended(self) -> str:
        status = self.popen.wait()
        return f"its process was ended by signal {-status}" if status < 0 else f"its process ended with status {status}"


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
    """For the process to call first, so that its watchdog finds even what it starts as a daemon."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(ADOPT_ORPHANS, 1, 0, 0, 0)


def wait_for_the_watchdog() -> NoReturn:
    """For the process to call last. The watchdog can find its children only while it lives."""
    time.sleep(LONGEST_WAIT)
    os._exit(0)
