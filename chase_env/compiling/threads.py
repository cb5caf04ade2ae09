"""Spreading compiled work over the cores, in pieces that do not depend on how many there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from chase_env.errors import InputError

Piece = TypeVar("Piece")
Result = TypeVar("Result")

MOST_THREADS = 4  # Each holds its own working arrays, and memory is the limit before cores are.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """CHASE_THREADS if it is set, else the cores at hand."""
    asked = os.environ.get("CHASE_THREADS", "").strip()
    if not asked:
        return min(usable_cores(), MOST_THREADS)
    if not asked.isdecimal() or int(asked) < 1:
        raise InputError(f"CHASE_THREADS must be a whole number, 1 or more, got {asked!r}")
    return int(asked)


def in_parallel(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """The results in order. The caller works too, which spares a short job the wait for a thread to wake."""
    waiting = deque(enumerate(pieces))
    results: dict[int, Result] = {}

    def take_pieces() -> None:
        while True:
            try:
                index, piece = waiting.popleft()
            except IndexError:
                return
            results[index] = work(piece)

    spare = 0 if len(waiting) < 2 else min(thread_count(), len(waiting)) - 1
    helpers = [_pool(os.getpid()).submit(take_pieces) for _ in range(spare)]
    try:
        take_pieces()
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(results))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(max(thread_count(), MOST_THREADS))


def blocks(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
