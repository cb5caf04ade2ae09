"""Matrix products whose rounding is the same on a machine of any size."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users: list[None] = []
_limit = ExitStack()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep each product on the thread that asks for it. The limit is the process's, so the last to leave lifts it."""
    with _lock:
        if not _users:
            _limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
