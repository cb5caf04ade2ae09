from pathlib import Path
from types import SimpleNamespace

import pytest

from agents.isolation import time_limit
from agents.isolation.time_limit import TimeLimit
from tests.conftest import TINY_TABLE


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(time_limit, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def work(limit, clock, questions, seconds):
    limit.asked(questions)
    for _ in range(10 * seconds):
        clock.now += 0.1
        limit.has_passed()
    limit.answered()


@pytest.mark.parametrize(
    ("requests", "passed"),
    [
        ([(0, 59)], False),
        ([(0, 61)], True),
        ([(600_000, 266), (1000, 5)], False),
        ([(600_000, 5), (1000, 70)], True),
        ([(25_000, 100)] * 3, True),
    ],
    ids=["loading", "hangs in loading", "slow and honest", "hangs after many answers", "too slow"],
)
def test_the_limit_grows_with_the_questions(clock, requests, passed):
    limit = TimeLimit()
    for questions, seconds in requests:
        work(limit, clock, questions, seconds)
    assert limit.has_passed() == passed


@pytest.mark.parametrize("answers_first", [True, False])
def test_time_spent_suspended_is_nobodys(clock, answers_first):
    limit = TimeLimit(5)
    limit.asked(1)
    clock.now += 3600
    if not answers_first:
        assert not limit.has_passed()
    limit.answered()
    work(limit, clock, 1, 4)
    assert not limit.has_passed()
    work(limit, clock, 1, 1)
    assert limit.has_passed()


@pytest.mark.slow
def test_eval_with_marks_has_the_limit_of_grade(chase, monkeypatch):
    monkeypatch.setattr(time_limit, "USUAL_SECONDS", 1)
    Path("slow.py").write_text("import time\ntime.sleep(2)\npolicy = lambda obs: 0")
    chase("eval slow.py --marks 30 40", TINY_TABLE).refused("slow.py timed out", "while it was loaded")
    (graded,) = chase("grade slow.py --json", TINY_TABLE).rows
    assert "timed out" in graded["error"]
    assert chase("eval slow.py", TINY_TABLE).status == 0
