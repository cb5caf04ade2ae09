"""Matrix products on one thread each, so that they do not compete with our own threads for the cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_limited = threading.Lock()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep NumPy's matrix products to one thread.

    The limit is the whole process's, so only the call that set it lifts it.
    """
    if not _limited.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limited.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
