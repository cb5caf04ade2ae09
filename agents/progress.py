"""How long jobs report their progress. By default it is one line, in a terminal or a notebook, after a short wait."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agents.text import printable

Progress = Callable[[str, float], None]  # What is being done, and the share of it that is done.
QUIET_SECONDS = 1.5
REDRAW_SECONDS = 0.25
WIDTH = 79

_showing = threading.Lock()  # One line serves the whole process, so a job inside another does not get its own.
_status = [""]


def on_the_line(task: str, done: float) -> None:
    """Tell the progress line what to say, if it is shown."""
    _status[0] = f"{done:4.0%} {task}"


@contextmanager
def progress_line() -> Iterator[None]:
    """Show the line for as long as the block lasts, unless stderr is redirected. It can also decorate a function."""
    is_watched = sys.stderr and (sys.stderr.isatty() or hasattr(sys.stderr, "pub_thread"))  # As a notebook's has.
    if not is_watched or not _showing.acquire(blocking=False):
        yield
        return
    _status[0] = "Working"
    over = threading.Event()
    painter = threading.Thread(target=_paint, args=(over,), daemon=True)
    try:
        painter.start()
        yield
    finally:
        over.set()
        painter.join()
        _showing.release()


def _paint(over: threading.Event) -> None:
    """Redraw the line until the job is over, and then wipe it."""
    began = time.monotonic()
    is_over = over.wait(QUIET_SECONDS)
    while not is_over:
        print(
            f"\r{time.monotonic() - began:4.0f} s {printable(_status[0])}".ljust(WIDTH)[:WIDTH],
            end="\r",
            file=sys.stderr,
            flush=True,
        )
        if is_over := over.wait(REDRAW_SECONDS):
            print(" " * WIDTH, end="\r", file=sys.stderr, flush=True)
