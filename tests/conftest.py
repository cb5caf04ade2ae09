import compileall
import gc
import json
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

import chase_env
from agents import evaluate
from agents.baselines import tuned
from agents.cli.main import main
from agents.learning.learner import LEARNERS, learner_named
from agents.scoring import limits
from chase_env import Rules
from chase_env.game import engine
from chase_env.players.play import chart_of

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "agg"  # On a desktop, the examples would open windows.

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
TINY_TABLE = "--players 2 --counters 1"


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    # The workers would each compile the engine, since they start before either has stored it.
    chase_env.env().reset()
    evaluate("informed:7", "informed:6", Rules(3, 1), games=100)
    # Hundreds of tests start Python. Where it may not write bytecode, each would compile our packages again.
    for package in ("agents", "chase_env"):
        compileall.compile_dir(ROOT / package, quiet=2)


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that repeat others at a larger size")


def pytest_collection_modifyitems(config, items):
    if config.getoption("all"):
        return
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("exhaustive")])
    items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full collection goes through all of torch.


def blocks(page):
    """The language and the code of each block of a page of the manual."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["CHASE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True, scope="session")
def tuned_is_searched_once():
    """Every run and report looks for `tuned`, mostly against the same few baselines."""
    search, found = tuned._gains_by_card, {}

    def remembered(matchup, survivors):
        charts = [chart_of(member.play) for member in matchup.lineup.members]
        if any(chart is None for chart in charts):
            return search(matchup, survivors)
        opponents = matchup.lineup.seating, matchup.lineup.odds, *(chart.tobytes() for chart in charts)
        key = matchup.rules, survivors, matchup.has_quick_risks, opponents
        if key not in found:
            found[key] = search(matchup, survivors)
        return found[key]

    with patch.object(tuned, "_gains_by_card", remembered):
        yield


@pytest.fixture
def few_games(monkeypatch):
    """For a test that needs a sample, and not a precise one."""
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 2000)
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 200)
    monkeypatch.setattr("agents.scoring.survey.SAMPLED_DECISIONS", 20_000)
    monkeypatch.setattr("agents.report.sections.READING_DECISIONS", 20_000)
    monkeypatch.setattr("agents.learning.training.QUICK_POINTS", 2)


@pytest.fixture
def small_limits(monkeypatch):
    """Four players are then treated as nine are: `best` must be asked for, and only charts are scored exactly."""
    three, usual = limits.Limit(3), limits.AGAINST["threshold"]
    monkeypatch.setitem(limits.AGAINST, "threshold", usual._replace(policy=three, ceiling=three))
    monkeypatch.setattr(limits, "FEW_SECONDS", three)
    monkeypatch.setattr(limits, "TABULATED", three)


@pytest.fixture(autouse=True)
def jobs_in_this_process(request, monkeypatch, tmp_path_factory):
    """A sweep's runs are trained here, since a new process takes seconds to import its libraries."""

    def run_here(work, jobs, at_once):
        for job in jobs:
            with chdir("."), patch.object(tempfile, "tempdir", str(tmp_path_factory.mktemp("job"))):
                files = work(pickle.loads(pickle.dumps(job)))
            yield job, files

    if not request.node.get_closest_marker("isolated"):
        monkeypatch.setattr("agents.sweep.sweep.run_in_subprocesses", run_here)
        monkeypatch.setattr("agents.suite.running.run_in_subprocesses", run_here)


@pytest.fixture(autouse=True)
def blank_pictures(request, monkeypatch):
    """A saved report's figures are all made, but turning each into three files takes seconds. Few tests need that."""
    if not request.node.get_closest_marker("draws"):
        for module in "folder", "drawing":
            monkeypatch.setattr(
                f"agents.report.{module}.pictures", lambda name, _, kinds: {f"{name}.{k}": k.encode() for k in kinds}
            )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Holds what the markers "slow" and "busy" promise, in a test's fixtures too."""
    start = subprocess.Popen.__init__

    def refuse(*_, **__):
        pytest.fail("a test that trains or starts Python must be marked slow")

    def start_unless_python(process, args, *more, **options):
        return (refuse if sys.executable in str(args) else start)(process, args, *more, **options)

    with pytest.MonkeyPatch.context() as guard:
        if not item.get_closest_marker("slow"):
            for name in LEARNERS:
                guard.setattr(learner_named(name), "learn", refuse)
            if sb3 := sys.modules.get("stable_baselines3.common.base_class"):
                guard.setattr(sb3.BaseAlgorithm, "_setup_learn", refuse)
            guard.setattr(subprocess.Popen, "__init__", start_unless_python)
            guard.setattr(multiprocessing.process.BaseProcess, "start", refuse)
        # A large job compiles the engine for its own size of table. That takes seconds, and changes no game.
        if not item.config.getoption("all") and not item.get_closest_marker("busy"):
            new_tables = engine.new_tables
            guard.setattr(engine, "new_tables", lambda rules, count, busy=False: new_tables(rules, count))
        return (yield)


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """Status 2, nothing on stdout, and one last line on stderr that has all of `words`."""
        assert (self.status, self.out) == (2, ""), self
        lines = self.err.splitlines()
        assert len(lines) == 1, self.err
        assert all(str(word) in lines[0] for word in words), lines[0]


@pytest.fixture
def chase(capsys, tmp_path, monkeypatch):
    """Run a command in this process, from an empty folder. Text is split at spaces, and paths are not."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        arguments = [word for part in parts for word in (part.split() if isinstance(part, str) else [str(part)])]
        capsys.readouterr()
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run
