"""Threads that share a batch of tables."""

import subprocess
import sys

import numpy as np
import pytest

from chase_env.compiling.crew import NO_TABLE, next_table, over_tables
from chase_env.compiling.jit import compiled


@compiled
def visit(counts, visits, dawdle):
    index = next_table(counts, NO_TABLE)
    while index != NO_TABLE:
        mixed = index
        for _ in range(dawdle):
            mixed = mixed * mixed + 1
        visits[index] += 1 + (mixed == -1)
        index = next_table(counts, index)


@pytest.mark.parametrize("threads", ["1", "2", "7"])
@pytest.mark.parametrize("count", [1, 64, 65, 2048, 9001])
def test_every_table_is_done_once_before_the_call_returns(count, threads, monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", threads)
    for dawdle in (*[10] * 50, 5000):
        visits = np.zeros(count + 1, np.int64)
        over_tables(visit, count, visits, dawdle)
        assert visits.tolist() == [1] * count + [0]


FORK = """
import os, numpy as np, chase_env
env = chase_env.EverySeatEnv(4096)
env.reset(seed=0), env.step(np.ones(4096, int))
child = os.fork()
print(env.step(np.ones(4096, int))[0].sum(), flush=True)
child and os.wait()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_plays_on_and_both_exit(monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", "2")
    first, second = subprocess.check_output([sys.executable, "-c", FORK], timeout=120).split()
    assert first == second
