import pickle
import sys
import types
from pathlib import Path

import numpy as np
import pytest

from agents import evaluate, load_policy
from chase_env import OneSeatEnv, Rules
from tests.conftest import TINY_TABLE
from tests.policy_files import MINE, WAYS_TO_IMPORT, write_policy
from tests.processes import posix_only

TINY = Rules(2, 1)


def rate(limit):
    return pytest.approx(evaluate(f"threshold:{limit}", rules=TINY).win_rate, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS_TO_IMPORT)
def test_each_file_has_its_own_imports_as_they_are_now(chase, monkeypatch, way):
    mine = types.ModuleType("config")
    mine.CUTOFF, mine.__file__ = 12, "config.py"
    monkeypatch.setitem(sys.modules, "config", mine)
    path = list(sys.path)
    write_policy("a", 2, way)
    for limit in (7, 9):  # An edit within the second, to a file of the same length.
        write_policy("b", limit, way)
        rows = chase("eval a/policy.py b/policy.py --json", TINY_TABLE).rows
        assert [row["win_rate"] for row in rows] == [rate(2), rate(limit)]
    assert (sys.modules["config"], sys.path, "parts" in sys.modules) == (mine, path, False)


def test_an_environment_with_a_files_opponent_pickles_as_it_was(chase):
    write_policy("a", 2)
    env = OneSeatEnv(opponents=load_policy("a/policy.py"), counters=9)
    env.reset(seed=0, options={"dealer": 0})
    stored = pickle.dumps(env)
    write_policy("a", 11)
    twin = pickle.loads(stored)
    assert np.array_equal(*([each.step(0)[0] for _ in range(8)] for each in (env, twin)))


@pytest.mark.parametrize("name", ["Low", "low", "instance", "chart", "function"])
@pytest.mark.parametrize("folder", ["plain", "my agents", "café", pytest.param("C:", marks=posix_only)])
def test_a_users_policy(chase, tmp_path, folder, name):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "mine.py").write_bytes(b"\xef\xbb\xbf" + MINE.replace("\n", "\r\n").encode())
    rows = chase("eval --json --players 3 threshold:7", Path(f"{folder}/mine.py:{name}")).rows
    assert rows[1]["agent"] == str(Path(f"{folder}/mine.py:{name}"))
    assert rows[1]["win_rate"] == pytest.approx(rows[0]["win_rate"], abs=1e-12)


@pytest.mark.parametrize(
    "source",
    [
        "def anything(x): return decode(x).card <= 7",
        "def low(observations): return decode(observations).card <= 7\ndef train(steps): ...\ndef main(): ...",
        "def card(observations): return decode(observations).card\nplay = lambda seen: card(seen) <= 7",
        "base = agents.load_policy('threshold:6')\ndef play(o): return base.swap_probability(o) + (o[:, 6] - o[:, 7])",
        "class A:\n    def swap_probability(self, o): return decode(o).card <= self.limit\nme = A()\nme.limit = 7",
    ],
)
def test_a_file_alone_names_its_one_policy(chase, source):
    Path("mine.py").write_text(f"import agents\nfrom chase_env import decode\n{source}")
    rows = chase("eval --json --players 2 threshold:7 mine.py").rows
    assert (rows[1]["agent"], rows[1]["win_rate"]) == ("mine.py", pytest.approx(rows[0]["win_rate"], abs=1e-12))


@pytest.mark.parametrize("where", ["def swap_probability(self, seen)", "swap_probability = 0\n    def __init__(self)"])
def test_a_policy_that_exits_is_named(chase, where):
    Path("quits.py").write_text(f"import sys\nclass A:\n    {where}:\n        sys.exit()")
    chase("eval quits.py:A", TINY_TABLE).refused("quits.py:A", "SystemExit")
