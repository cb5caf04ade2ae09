import io
import sys
import time

import pytest

from agents import evaluate, progress
from chase_env import Rules


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    pub_thread = None


@pytest.mark.parametrize("stream", [Terminal, Notebook, io.StringIO])
@pytest.mark.parametrize("call", ["function", "command"])
def test_a_wait_shows_progress_unless_stderr_is_redirected(chase, monkeypatch, stream, call):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0.001)
    monkeypatch.setattr("agents.scoring.scorer.Scorer.require_same_opponents", lambda _: time.sleep(0.05))
    monkeypatch.setattr(sys, "stderr", shown := stream())
    evaluate("pass", rules=Rules(2, 1)) if call == "function" else chase("eval pass --players 2 --json")
    *lines, wiped, _ = shown.getvalue().split("\r") if shown.getvalue() else ("", "")
    assert any("% Computing exactly" in line for line in lines) == (stream is not io.StringIO)
    assert not wiped.strip()


def test_a_quick_call_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 60)
    monkeypatch.setattr(sys, "stderr", shown := Terminal())
    evaluate("pass", rules=Rules(2, 1))
    assert not shown.getvalue()
