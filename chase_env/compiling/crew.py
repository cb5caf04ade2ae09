"""Several threads on one batch of tables, for steps that are over in half a millisecond.

A thread pool would spend a third of that on waking threads and passing Python's lock around. Here each thread calls
the same compiled function, which takes its tables from a shared count, and nobody waits for a thread that is late.
Tables are independent, so it does not matter who plays which.
"""

import atexit
import os
import time
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled, inlined
from chase_env.compiling.threads import thread_count

TableCounts = NDArray[np.int64]
TOTAL, TAKEN, FINISHED = 0, 8, 9  # Counts of tables. The last two change, so they lie apart from the first.
NO_TABLE = -1

TABLES_AT_A_TIME = 64
TABLES_FOR_A_THREAD = 1024  # Fewer are not worth waking it for.
PATIENCE = 20_000  # Looks at the count before the caller sleeps: about as long as a thread's last tables take.


def over_tables(work: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `work(counts, *arguments)`, a compiled loop over `next_table`, until all `count` tables are done."""
    counts = np.zeros(FINISHED + 1, np.int64)
    counts[TOTAL] = count
    if count >= 2 * TABLES_FOR_A_THREAD:
        work(np.zeros_like(counts), *arguments)  # Compiles, if need be, here and not in a helper.
        for helper in range(1, min(thread_count(), count // TABLES_FOR_A_THREAD)):
            if (inbox := _inbox(os.getpid(), helper)).empty():
                inbox.put((work, counts, *arguments))
    work(counts, *arguments)
    while counts[FINISHED] < count and not _finishes_soon(counts):
        time.sleep(1e-5)


@inlined
def next_table(counts: TableCounts, last: int) -> int:
    """This thread's next table after `last`. NO_TABLE starts the loop, and ends it."""
    if last != NO_TABLE:
        if (last + 1) % TABLES_AT_A_TIME and last + 1 < counts[TOTAL]:
            return last + 1
        _add(counts[FINISHED:], last % TABLES_AT_A_TIME + 1)
    first = _add(counts[TAKEN:], TABLES_AT_A_TIME)
    return first if first < counts[TOTAL] else NO_TABLE


@compiled
def _finishes_soon(counts: TableCounts) -> bool:
    looks = 0
    while looks < PATIENCE and _add(counts[FINISHED:], 0) < counts[TOTAL]:
        looks += 1
    return looks < PATIENCE


@cast(Callable[..., Callable[[TableCounts, int], int]], intrinsic)
def _add(typing_context: Any, counts: Any, amount: Any) -> Any:
    """Add to `counts[0]` in one indivisible step, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counts)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, values[1], "seq_cst")

    return numba.int64(counts, numba.int64), generate


@cache
def _inbox(process: int, helper: int) -> SimpleQueue[Any]:
    """Starts a helper, once in each process: a forked child does not inherit its parent's threads."""
    inbox: SimpleQueue[Any] = SimpleQueue()

    def serve() -> None:
        while job := inbox.get():
            job[0](*job[1:])
            del job  # Or the caller's arrays would live until the next.

    def dismiss() -> None:
        inbox.put(None)
        thread.join()

    thread = Thread(target=serve, name="chase-crew", daemon=True)
    thread.start()
    atexit.register(dismiss)
    return inbox
