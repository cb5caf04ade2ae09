"""Our side of the process in which a user's file runs."""

import errno
import json
import os
import shutil
import subprocess
import tempfile
import weakref
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from agents.isolation.process import Process
from agents.isolation.time_limit import TimeLimit
from agents.loading import messages
from agents.policies.agent import Spec
from agents.storage import write_files
from chase_env.players.answers import PolicyError

USUAL_NAME = "policy"
LONGEST_TEXT = 2**20  # Bytes, in a reply that is not a batch of answers.
LARGEST_FILE = 2**28  # Bytes. A larger data file is not kept.
GRACE_SECONDS = 1.0  # For a process whose pipe has closed to end by itself, and so to tell its status.


class UndefinedError(PolicyError):
    """A file has run, and defines no agent of the name that was asked for."""


class FileProcess:
    """Sends requests to the file's process, which starts on first use and ends with this object.

    `confined` is a number of bytes. Unless it is 0, the process gets that much RAM, one thread, and nowhere to print.
    """

    def __init__(self, spec: Spec, limit: TimeLimit | None = None, confined: int = 0) -> None:
        self.name = spec.text
        self.spec = replace(spec, path=spec.path.absolute())
        self.limit = limit
        self._confined = confined
        self._kept: dict[str, bytes] = {}  # The files that it has read, as they were then.
        self._process: Process | None = None
        self._why_stopped: str | None = None
        self._lock = RLock()

    def load(self) -> dict[str, Any]:
        """Run the file, and return what it tells of its agent."""
        description = self.describe()
        self.spec = replace(self.spec, name=str(description.get("chosen", "")))
        if not self._confined:  # Keep a copy of its files, in case the process must start again.
            self.files()
        return description

    def describe(self) -> dict[str, Any]:
        reply = self.request(messages.DESCRIBE)
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(reply))
        return {}

    def close(self) -> None:
        """Let the process exit now, as it would with this object."""
        if self._process:
            self._process.end_in_its_own_time(self._channel.send_exit)

    def stop(self, why: str) -> None:
        """End the process for good, from any thread. Every question then fails for this reason."""
        self._why_stopped = self._why_stopped or why
        if process := self._process:
            process.end()

    def _stop_if_late(self) -> None:
        if self.limit and self.limit.why_passed:
            self.stop(f"{self.name} {self.limit.why_passed}")

    def files(self) -> dict[str, bytes]:
        """Return the file, and those in its folder that its process has read so far, by relative path."""
        folder = self.spec.path.parent
        names = [self.spec.path.name, *self.describe().get("files", ())]
        for name in names:
            if name not in self._kept and (folder / name).is_file() and (folder / name).stat().st_size <= LARGEST_FILE:
                self._kept[name] = (folder / name).read_bytes()
        return {name: self._kept[name] for name in names if name in self._kept}

    def request(self, subject: int, observations: Any = ()) -> bytes:
        """Send a message, and return the reply. Raise PolicyError if the file fails or its process has ended."""
        with self._lock:
            process, channel = self.start()
            if self.limit:
                self.limit.asked(len(observations))
            try:
                if subject == messages.ANSWER:
                    channel.send_observations(observations)
                else:
                    channel.send(subject, b"")
                subject, content, _ = channel.receive(LONGEST_TEXT + 8 * np.size(observations))
                reply = bytes(content)
            except (EOFError, OSError, ValueError) as error:
                # Windows calls a closed pipe EINVAL. A process that we have ended has lost its scratch folder too.
                if isinstance(error, OSError) and error.errno not in (errno.EPIPE, errno.EINVAL) and process.end.alive:
                    raise  # Such as a full disk, which is no fault of the file's.
                with suppress(subprocess.TimeoutExpired):
                    process.popen.wait(GRACE_SECONDS)
                process.end()
                self._stop_if_late()
                self.stop(f"{self.name} failed: {process.how_it_ended()}")
                raise PolicyError(self._why_stopped) from None
            except BaseException:  # After Ctrl-C its reply would be taken for the next one, so it must start again.
                process.end()
                raise
            finally:
                if self.limit:
                    self.limit.answered()
        if subject == messages.UNDEFINED:
            raise UndefinedError(reply.decode(errors="replace"))
        if subject == messages.FAILED:
            raise PolicyError(reply.decode(errors="replace"))
        return reply

    def start(self) -> tuple[Process, messages.Channel]:
        """Start the process, unless it is running. It runs the file only when it is first asked something."""
        self._stop_if_late()  # Its last reply may have come just as the limit ended it.
        if self._why_stopped:
            raise PolicyError(self._why_stopped)
        if self._process is None or not self._process.end.alive or self._process.owner != os.getpid():
            environment = {"MPLBACKEND": "agg", "PYTHONHASHSEED": "0"}  # A window would wait for a click.
            if self._confined:
                environment |= {"CHASE_THREADS": "1", "OMP_NUM_THREADS": "1"}
            path = self._path_as_loaded()
            statistics = self.spec.statistics or ""
            arguments = [self.spec.form, str(path), self.spec.name, statistics, self.name, str(self._confined)]
            self._process = Process(
                "agents.loading.file_process:serve",
                *arguments,
                environment=environment,
                cwd=path.parent,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if self._confined else None,
            )
            popen: Any = self._process.popen
            self._channel = messages.Channel(popen.stdout, popen.stdin, self._process.scratch)
            weakref.finalize(self, self._process.end_in_its_own_time, self._channel.send_exit)
            if self.limit:
                self.limit.watch(self._process)
        return self._process, self._channel

    def _path_as_loaded(self) -> Path:
        """Return the path to run. If the file or its data has changed or gone since it was loaded, restore a copy."""
        paths = {self.spec.path.parent / name: content for name, content in self._kept.items()}
        if not all(path.is_file() and path.read_bytes() == content for path, content in paths.items()):
            copy = Path(tempfile.mkdtemp(prefix="chase-"))
            weakref.finalize(self, shutil.rmtree, copy, ignore_errors=True)
            write_files(copy, self._kept)
            self.spec = replace(self.spec, path=copy / self.spec.path.name)
        return self.spec.path

    def __getstate__(self) -> dict[str, Any]:
        """Take the files along. The unpickled copy starts a process of its own."""
        if self._process:
            self.files()
        return vars(self) | dict.fromkeys(("_process", "_channel", "_lock", "limit"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())
