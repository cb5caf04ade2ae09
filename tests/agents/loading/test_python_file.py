"""A file runs as its author ran it, in a process of its own."""

import compileall
import gc
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from agents import evaluate, load_policy
from agents.isolation.time_limit import TimeLimit
from agents.loading.file_policy import agent_in
from agents.loading.python_file import FileProcess
from agents.loading.specs import parse_spec
from chase_env import InputError, OneSeatEnv, Rules
from tests.agents.grading.files import write
from tests.conftest import TINY_TABLE
from tests.policy_files import MINE, WAYS_TO_IMPORT, write_policy
from tests.processes import CHASE, is_running, posix_only, started, wait_until

pytestmark = pytest.mark.slow

TINY = Rules(2, 1)
LOW = "from chase_env import decode\ndef policy(obs):\n    return decode(obs).card <= CUTOFF\n"


def rate(limit):
    return pytest.approx(evaluate(f"threshold:{limit}", rules=TINY).win_rate, abs=1e-12)


def test_each_file_has_its_own_imports_as_they_are_now(chase):
    for limit, way in enumerate(WAYS_TO_IMPORT):
        write_policy(str(limit), limit, way)
    rows = chase("eval --json", *(f"{limit}/policy.py" for limit in range(len(WAYS_TO_IMPORT))), TINY_TABLE).rows
    assert [row["win_rate"] for row in rows] == [rate(limit) for limit in range(len(WAYS_TO_IMPORT))]
    write_policy("0", 9, "at the top")  # An edit within the second, to a file of the same length.
    assert evaluate("0/policy.py", rules=TINY).win_rate == rate(9)
    assert not {"config", "parts"} & set(sys.modules)
    assert not list(Path().rglob("__pycache__"))


def test_the_agent_is_policy_whatever_else_the_file_has_and_as_an_opponent_too(chase):
    top = "import argparse, sys\nargparse.ArgumentParser().parse_args()\n"
    top += "assert sys.argv == ['mine.py']\nsys.argv = ['']\n"
    end = "def opposite(obs): return 1 - policy(obs)\nif __name__ == '__main__': sys.exit('it trains')"
    Path("mine.py").write_text(f"{top}CUTOFF = 7\n{LOW}{end}")
    mine = load_policy("mine.py")
    assert evaluate(mine, rules=TINY).win_rate == rate(7)
    assert evaluate("best", mine, TINY).win_rate == pytest.approx(evaluate("best", "threshold:7", TINY).win_rate)


def test_a_pickle_that_was_made_under_main_loads(chase):
    Path("mine.py").write_text(f"""
import pickle
class Rule:
    pass
if __name__ == "__main__":
    rule = Rule()
    rule.cutoff = 7
    pickle.dump(rule, open("rule.pkl", "wb"))
    raise SystemExit
CUTOFF = pickle.load(open("rule.pkl", "rb")).cutoff
{LOW}""")
    subprocess.run([sys.executable, "mine.py"], check=True)
    assert evaluate("mine.py", rules=TINY).win_rate == rate(7)


def test_a_users_own_module_may_be_called_agents(chase):
    Path("agents.py").write_text("CUTOFF = 4")
    Path("mine.py").write_text(f"from agents import CUTOFF\n{LOW}")
    assert evaluate("mine.py", rules=TINY).win_rate == rate(4)


def test_a_missing_data_file_is_an_error_whatever_the_working_folder_holds(chase):
    Path("a").mkdir()
    Path("a/policy.py").write_text(f"\nCUTOFF = int(open('cutoff.txt').read())\n{LOW}")
    Path("cutoff.txt").write_text("5")
    chase("eval a/policy.py", TINY_TABLE).refused("FileNotFoundError", "cutoff.txt", "(policy.py, line 2)")


def test_an_environment_with_a_files_opponent_pickles_as_it_was(chase):
    write_policy("a", 2)
    env = OneSeatEnv(opponents=load_policy("a/policy.py"), counters=9)
    env.reset(seed=0, options={"dealer": 0})
    stored = pickle.dumps(env)
    shutil.rmtree("a")
    write_policy("a", 11)
    twin = pickle.loads(stored)
    assert np.array_equal(*([each.step(0)[0] for _ in range(8)] for each in (env, twin)))


@posix_only
def test_any_kind_of_agent_by_name_in_any_folder(chase):
    specs = [
        f"{folder}/mine.py:{name}" for folder, name in (("my agents", "low"), ("café", "instance"), ("C:", "chart"))
    ]
    for spec in specs:
        Path(spec).parent.mkdir()
        Path(spec).with_name("mine.py").write_bytes(b"\xef\xbb\xbf" + MINE.replace("\n", "\r\n").encode())
    rows = chase("eval --json", *map(Path, specs), TINY_TABLE).rows
    assert [(row["agent"], row["win_rate"]) for row in rows] == [(spec, rate(7)) for spec in specs]
    assert evaluate(specs[-1], rules=Rules(7, 1)).method == "exact"  # A CardRule stays one.


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "def helper(obs):\n    return 1 / 0\ndef policy(obs):\n    return helper(obs)",
            "(a.py, line 2, called from a.py, line 4)",
        ),
        ("import sys\ndef policy(obs):\n    sys.exit()", "SystemExit"),
        ("import os\ndef policy(obs):\n    os._exit(3)", "its process ended with status 3"),
        ("x = 1\nget_ipython().run_line_magic('matplotlib', 'inline')", "only a notebook has (a.py, line 2)"),
    ],
    ids=["raises", "exits", "crashes", "notebook"],
)
def test_an_error_is_one_line_with_the_files_own_line(chase, source, words):
    Path("a.py").write_text(source)
    chase("eval a.py", TINY_TABLE).refused("a.py", words)


def test_what_a_file_prints_stays_out_of_json(chase):
    Path("loud.py").write_text(
        f"import os\nprint('hello')\nos.write(1, b'raw')\nos.system('echo child')\nCUTOFF = 7\n{LOW}"
    )
    ran = subprocess.run([*CHASE, "eval", "loud.py", "--json", *TINY_TABLE.split()], capture_output=True, text=True)
    assert json.loads(ran.stdout)["win_rate"] == rate(7)
    assert all(word in ran.stderr for word in ("hello", "raw", "child"))


def test_a_file_that_tosses_coins_gets_the_same_score_each_time(chase):
    Path("coins.py").write_text(
        "import random, numpy\npolicy = lambda obs: (random.random() + numpy.random.rand()) / 2"
    )
    first, second = (evaluate("coins.py", rules=TINY, games=300) for _ in range(2))
    assert first == second
    assert "tosses coins" in first.why_sampled


def test_a_call_leaves_no_process_behind_even_after_an_error(chase):
    Path("good.py").write_text(f"CUTOFF = 7\n{LOW}")
    Path("bad.py").write_text(LOW)
    gc.collect()
    before = psutil.Process().children(recursive=True)
    gc.disable()
    try:
        evaluate("good.py", "good.py", TINY)
        assert chase("eval good.py bad.py", TINY_TABLE).status == 2
        assert psutil.Process().children(recursive=True) == before
    finally:
        gc.enable()


def test_killing_the_command_ends_a_file_that_hangs(chase):
    Path("endless.py").write_text("import os\nopen('id', 'w').write(str(os.getpid()))\nsum(range(10**18))")
    with started([*CHASE, "eval", "endless.py"]):
        wait_until(lambda: Path("id").exists() and Path("id").read_text())
    wait_until(lambda: not is_running(Path("id").read_text()), seconds=20)


def test_a_file_answers_again_after_an_error(chase):
    Path("a.py").write_text("import agents\npolicy = agents.as_policy(lambda seen: seen[:, 61], batched=True)")
    policy = load_policy("a.py")
    with pytest.raises(InputError, match="IndexError"):
        policy.swap_probability(np.zeros((1, 48)))
    assert policy.swap_probability(np.ones((2, 62))).tolist() == [1, 1]


@pytest.mark.parametrize("command", ["eval", "grade"])
def test_a_file_ends_as_python_does(chase, command):
    top = "import atexit\nlog = open('log.txt', 'w')\nlog.write('loaded')\natexit.register(log.write, ' and ended')\n"
    Path("a.py").write_text(f"{top}CUTOFF = 7\n{LOW}")
    assert chase(command, "a.py", TINY_TABLE).status == 0
    gc.collect()
    assert Path("log.txt").read_text() == "loaded and ended"


@posix_only
def test_what_a_file_leaves_running_is_ended_after_it(chase):
    starts = (
        "import subprocess\nprint(subprocess.Popen(['sleep', '600'], start_new_session=True).pid, file=open('id', 'w'))"
    )
    Path("a.py").write_text(f"{starts}\nCUTOFF = 7\n{LOW}")
    evaluate("a.py", rules=TINY)
    gc.collect()
    wait_until(lambda: not is_running(Path("id").read_text()), seconds=20)


POOLS = {
    "fork": "with multiprocessing.get_context('fork').Pool(2) as pool: return sum(pool.map(double, [1, 2]))",
    "spawn": "with multiprocessing.get_context('spawn').Pool(2) as pool: return sum(pool.map(double, [1, 2]))",
    "joblib": "import joblib; return sum(joblib.Parallel(2)(joblib.delayed(double)(n) for n in [1, 2]))",
}


@pytest.mark.parametrize("pool", [pytest.param("fork", marks=posix_only), "spawn", "joblib"])
def test_a_file_can_use_a_pool(chase, pool):
    # A spawned worker runs the file again, so under any Python that kind of pool cannot start at the top.
    Path("a.py").write_text(f"""
import chase_env, functools, multiprocessing
def double(number): return 2 * number
@functools.cache
def cutoff():
    {POOLS[pool]}
{"" if pool == "spawn" else "cutoff()"}
def policy(obs): return chase_env.decode(obs).card <= cutoff()
""")
    assert evaluate("a.py", rules=TINY).win_rate == rate(6)


def test_the_files_that_it_uses_are_those_that_it_read(chase):
    source = """
import sys
sys.path.append("env/lib/site-packages")
import helper, library
CUTOFF = int(open("data/" + "cut.txt").read())
open("log.txt", "a").write("env, unused.txt")
"""
    write(".", {"a.py": source + LOW, "helper.py": "", "data/cut.txt": "7", "unused.txt": ""})
    write("env", {"lib/site-packages/library.py": "", "other.py": ""})
    compileall.compile_file("helper.py")
    assert set(load_policy("a.py").agent.loaded_from.files()) == {"a.py", "helper.py", "data/cut.txt"}


@pytest.mark.slow
def test_a_file_whose_last_reply_came_just_as_its_time_ran_out_is_not_started_again(tmp_path):
    (tmp_path / "coin.py").write_text("import random\npolicy = lambda obs: random.random() < 0.5")
    process = FileProcess(parse_spec(str(tmp_path / "coin.py")), TimeLimit(60))
    play = agent_in(process).play
    turn = np.zeros((1, 90), np.float32)
    play.ask(turn)
    process.limit.why_passed = "timed out"
    process._process.end()
    with pytest.raises(ValueError, match=r"coin\.py timed out$"):
        play.ask(turn)
