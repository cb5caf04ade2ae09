from concurrent.futures import ThreadPoolExecutor

import numpy as np  # noqa: F401  (It loads the library.)
from threadpoolctl import ThreadpoolController

from agents.blas import serial_blas


def test_two_calls_that_overlap_leave_the_users_thread_count():
    blas = ThreadpoolController().select(user_api="blas")
    first, second = serial_blas(), serial_blas()
    with blas.limit(limits=2), ThreadPoolExecutor(1) as other:
        first.__enter__()
        assert 1 in {library["num_threads"] for library in blas.info()}
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        other.submit(second.__exit__, None, None, None).result()
        assert {library["num_threads"] for library in blas.info()} == {2}
