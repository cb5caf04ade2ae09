"""Spreading compiled work over the cores, with threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import TypeVar

from chase_env.errors import InputError

Piece = TypeVar("Piece")
Output = TypeVar("Output")

MOST_THREADS = 4  # Each holds its own working arrays, and RAM is the limit before cores are.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """Return CHASE_THREADS if it is set, and else the cores at hand."""
    asked = os.environ.get("CHASE_THREADS", "").strip()
    if not asked:
        return min(usable_cores(), MOST_THREADS)
    if not asked.isdecimal() or int(asked) < 1:
        raise InputError(f"CHASE_THREADS must be a whole number, 1 or more, got {asked!r}")
    return int(asked)


def in_parallel(work: Callable[[Piece], Output], pieces: Iterable[Piece]) -> list[Output]:
    """Call `work` on each piece, and return the results in order.

    The caller takes pieces too, and never waits for a helper that has not begun. A step of 4,096 tables is over in
    under a millisecond, and with `ThreadPoolExecutor` it takes a fifth longer.
    """
    waiting = deque(enumerate(pieces))
    if len(waiting) < 2:
        return [work(piece) for _, piece in waiting]
    results: dict[int, Output] = {}
    errors: list[BaseException] = []

    def take_pieces() -> None:
        while True:
            try:
                index, piece = waiting.popleft()
            except IndexError:
                return
            results[index] = work(piece)

    def help_out(busy: Lock) -> None:
        with busy:
            try:
                take_pieces()
            except BaseException as error:
                errors.append(error)
                waiting.clear()

    helpers = [Lock() for _ in range(1, min(thread_count(), len(waiting)))]
    while True:
        try:
            for number, busy in enumerate(helpers):
                _helper(os.getpid(), number).put(partial(help_out, busy))
            for busy in (Lock(), *helpers):
                help_out(busy)  # With a helper's lock no pieces are left, so this only waits for its last one.
            break
        except KeyboardInterrupt as stop:  # Wait again: no helper may still be changing the caller's arrays.
            errors.append(stop)
            waiting.clear()
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(results))]


@cache
def _helper(process: int, number: int) -> SimpleQueue[Callable[[], None]]:
    """Start a thread, and return its queue of jobs. A forked child has none of its parent's threads, so starts anew."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    with suppress(RuntimeError):  # Python 3.12 starts no thread once the main one has ended. The caller then does all.
        Thread(target=serve, name="chase-helper", daemon=True).start()
    return jobs


def blocks(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
