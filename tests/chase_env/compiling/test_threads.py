import subprocess
import sys

import numpy as np
import pytest

from chase_env.compiling.jit import compiled
from chase_env.compiling.threads import blocks, in_parallel


@compiled
def visit(visits, dawdle):
    for index in range(len(visits)):
        mixed = index
        for _ in range(dawdle):
            mixed = mixed * mixed + 1
        visits[index] += 1 + (mixed == -1)


@pytest.mark.parametrize("threads", ["1", "2", "7"])
@pytest.mark.parametrize("count", [1, 64, 65, 2048, 9001])
def test_every_table_is_done_once_before_the_call_returns(count, threads, monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", threads)
    for dawdle in (*[10] * 50, 5000):
        visits = np.zeros(count + 1, np.int64)
        in_parallel(lambda piece: visit(*piece), [(visits[rows], dawdle) for rows in blocks(count, 64)])
        assert visits.tolist() == [1] * count + [0]


def test_results_come_in_order_and_any_threads_error_is_the_callers(monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", "3")
    assert in_parallel(lambda number: in_parallel(abs, [-number, number]), range(99)) == [[n, n] for n in range(99)]
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda number: 1 / (number - 50), range(99))


FORK = """
import os, numpy as np, chase_env
env = chase_env.EverySeatEnv(9000, players=8)
env.reset(seed=0), env.step(np.ones(9000, int))
child = os.fork()
total = env.step(np.ones(9000, int))[0].sum()
assert not child or os.wait()[1] == 0  # The parent prints second, or the two lines could run together.
print(total)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_plays_on_and_both_exit(monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", "2")
    first, second = subprocess.check_output([sys.executable, "-c", FORK], timeout=120).split()
    assert first == second


LATE = """
import tempfile, threading, agents, chase_env
def score():
    threading.main_thread().join()
    with agents.Recorder(tempfile.mkdtemp(), chase_env.Rules(2, 1)) as run:
        print(run.log(0, "threshold:6").win_rate, agents.evaluate("pass", games=9000).method)
threading.Thread(target=score).start()
"""


@pytest.mark.slow
def test_work_goes_on_after_the_main_thread_has_ended(monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", "2")
    rate, method = subprocess.check_output([sys.executable, "-c", LATE], text=True).split()
    assert (float(rate), method) == (pytest.approx(0.5), "sampled")
