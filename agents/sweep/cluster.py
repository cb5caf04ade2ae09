"""Handing jobs to a Dask cluster. Results come back as they finish."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from agents.isolation.pool import Failure
from agents.sweep.jobs import Files, Job
from agents.sweep.worker import train_in_subprocess
from chase_env.errors import InputError

CONNECT_SECONDS = 5
POLL_SECONDS = 0.25
NO_WORKERS_SECONDS = 60

logger = logging.getLogger(__name__)


def run_on_cluster(jobs: Sequence[Job], address: str) -> Iterator[tuple[Job, Files | Failure]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask; in the clone, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}; check the address, and that it is running"
        ) from error
    with client:
        pending = {client.submit(train_in_subprocess, job, pure=False): job for job in jobs}
        workers: set[str] = set()
        last_had_workers = time.monotonic()
        while pending:
            present: set[str] = set()
            with suppress(Exception):  # A lost scheduler has no workers either.
                present = set(client.nthreads())
            for lost in workers - present:
                logger.warning("Worker %s was lost. Any run that it held starts again on another.", lost)
            workers = present
            if workers:
                last_had_workers = time.monotonic()
            deserted = time.monotonic() - last_had_workers > NO_WORKERS_SECONDS
            for future in [future for future in pending if future.done() or deserted]:
                try:
                    result = future.result() if future.done() else Failure(f"no worker came in {NO_WORKERS_SECONDS} s")
                except Exception as error:  # Such as a worker without this package, or a run that lost several workers.
                    result = Failure(f"{type(error).__name__}: {error}")
                yield pending.pop(future), result
            time.sleep(POLL_SECONDS)
