"""Commands in processes of their own."""

import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.conftest import ROOT

CHASE = [sys.executable, "-c", "from agents.cli.main import launch; launch()"]
TRAIN = [sys.executable, str(ROOT / "train.py")]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, links, names or a shell")


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(process_id):
    try:
        return psutil.Process(int(process_id)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
