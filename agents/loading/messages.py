"""What passes between us and a file's process: observations one way, and plain numbers or JSON the other."""

import mmap
import os
import select
import struct
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from chase_env.game.observation import Observations

# We send a subject, and it replies with the same one, or with FAILED and the reason. EXIT has no reply.
# UNDEFINED is the failure of a file that has no agent of the name that was asked for.
DESCRIBE, ANSWER, RESET, EXIT, FAILED, UNDEFINED = range(6)

HEADER = struct.Struct("<BIQ")  # The subject, the number of rows, and the length of the content.
SHARED_BYTES = range(2**16, 2**24)  # A batch of such a size goes through a shared buffer, at ten times a pipe's speed.
AWAKE_SECONDS = 0.0003  # Waking a sleeping process takes longer than most turns do, so each side first waits awake.
PATIENCE = 50  # If other work stretches such a wait, a side does not wait awake again for this many times as long.


class Channel:
    """One side's two pipes, and the buffer that both sides share, which is a file in `folder`."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], folder: Path) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._folder = folder
        self._busy_until = 0.0
        self._expects_quick_turns = True  # Whether the latest batch was small, so that the next message is due at once.

    def send(self, subject: int, content: bytes) -> None:
        self._outgoing.write(HEADER.pack(subject, 0, len(content)) + content)
        self._outgoing.flush()

    def send_exit(self) -> None:
        self.send(EXIT, b"")

    def send_observations(self, observations: Observations) -> None:
        content = np.ascontiguousarray(observations, np.float32).data.cast("B")
        self._expects_quick_turns = len(content) < SHARED_BYTES.start
        if len(content) in SHARED_BYTES:
            self._shared[: len(content)] = content
        self._outgoing.write(HEADER.pack(ANSWER, len(observations), len(content)))
        if len(content) not in SHARED_BYTES:
            self._outgoing.write(content)
        self._outgoing.flush()

    def receive(self, longest: float = float("inf")) -> tuple[int, memoryview, int]:
        """Return the subject, the content and the rows.

        Raises EOFError if the other side has gone, or sends nonsense.
        """
        if self._expects_quick_turns:
            self._wait_awake()
        header = self._incoming.read(HEADER.size)
        if len(header) < HEADER.size:
            raise EOFError
        subject, rows, length = HEADER.unpack(header)
        if length > longest:
            raise EOFError
        if rows:
            self._expects_quick_turns = length < SHARED_BYTES.start
        if rows and length in SHARED_BYTES:
            return subject, memoryview(self._shared)[:length], rows
        content = bytearray(length)
        if self._incoming.readinto(content) < length:  # type: ignore[attr-defined]
            raise EOFError
        return subject, memoryview(content), rows

    def _wait_awake(self) -> None:
        """Poll briefly for a message before sleeping.

        While other work needs the cores, polling would only delay the other side, so it is then skipped.
        """
        began = time.monotonic()
        if sys.platform == "win32" or began < self._busy_until:  # On Windows a pipe cannot be polled.
            return
        pipes = select.poll()
        pipes.register(self._incoming, select.POLLIN)
        while not pipes.poll(0) and time.monotonic() < began + AWAKE_SECONDS:
            os.sched_yield()
        if (waited := time.monotonic() - began) > 2 * AWAKE_SECONDS:
            self._busy_until = began + PATIENCE * waited

    @cached_property
    def _shared(self) -> mmap.mmap:
        path = self._folder / "observations"
        if not path.exists():  # It is written in full, so that a full disk is an error now and no crash later.
            path.write_bytes(bytes(SHARED_BYTES.stop))
        with path.open("r+b") as file:
            return mmap.mmap(file.fileno(), 0)
