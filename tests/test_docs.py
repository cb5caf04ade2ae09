"""The manual's code runs, its links lead somewhere, and its tables match the code."""

import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import agents
import chase_env
import make
from agents.suite.tasks import TASKS
from chase_env import observation_slices
from chase_env.game.rules import HOUSE_RULES, PRESETS
from tests.conftest import ROOT, blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

# These make a documented run short. A flag that the line gives itself is left alone.
SMALL_TABLE = ["--players 3", "--counters 2"]
BRIEFLY = {
    "train": ["--steps 1", *SMALL_TABLE],
    "sweep": ["--steps 1", "--seeds 0", *SMALL_TABLE],
    "suite": ["--seeds 0", "--tasks few-steps"],
    "eval": SMALL_TABLE,
    "tournament": SMALL_TABLE,
}
SETS_THE_TABLE = {"--resume", "--preset", "--seats"}


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_every_code_block_runs(chase, monkeypatch, few_games, request, page):
    is_brief = page.name == "tutorial.md" and not request.config.getoption("all")
    if is_brief:  # Its exact scores ask a Python function about 817,000 situations each.
        request.getfixturevalue("small_limits")
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setitem(TASKS, "few-steps", replace(TASKS["few-steps"], steps=1024))
    names = {}
    for language, code in blocks(page):
        assert language in ("python", "sh", "text")
        if language == "python":
            exec(code.replace("range(10_000)", "range(300)") if is_brief else code, names)
        for line in code.splitlines() if language == "sh" else ():
            program, command, *flags = shlex.split(line, comments=True)
            if program == "make":
                assert command in re.search(r"^\.PHONY:(.*)", text(ROOT / "Makefile"), re.MULTILINE)[1].split()
            elif command == "make.py":
                assert flags[0] in make.COMMANDS
            elif program == "pip":  # Installing needs a network, so this only looks for what is to be installed.
                assert (ROOT / flags[-1]).exists()
            else:
                command = command.removesuffix(".py")
                extra = [one for one in BRIEFLY.get(command, ()) if not {one.split()[0], "--resume"} & set(flags)]
                extra = [one for one in extra if one not in SMALL_TABLE or not SETS_THE_TABLE & set(flags)]
                ran = chase(command, *flags, *extra)
                assert ran.status == 0, (line, ran.err)


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples" / "homework" / "README.md"], ids=lambda page: page.name
)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [title.lower().replace(" ", "-").replace("'", "") for title in titles], anchor


@pytest.mark.slow
def test_the_site_builds_without_a_warning_and_can_be_searched_for_every_public_name(tmp_path):
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", ROOT / "docs", tmp_path]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    index = json.loads(text(tmp_path / "searchindex.js").removeprefix("Search.setIndex(").removesuffix(")"))
    for package in (chase_env, agents):
        assert {entry[-1] for entry in index["objects"][package.__name__]} == set(package.__all__)


def test_the_makefile_has_every_command_of_make_py():
    (targets,) = re.findall(r"^(.*):\n\t.* make.py \$@", text(ROOT / "Makefile"), re.MULTILINE)
    assert targets.split() == list(make.COMMANDS)


def test_the_table_of_the_observation():
    rows = re.findall(r"^\| `(\w+)` \| (\d+|N) \|", text(ROOT / "docs" / "environment.md"), re.MULTILINE)
    documented = [(name, 7 if length == "N" else int(length)) for name, length in rows]
    assert documented == [(name, part.stop - part.start) for name, part in observation_slices(7).items()]


def test_the_rules_page_has_every_choice():
    for name, choices in (HOUSE_RULES | {"standard": PRESETS}).items():
        for word in (name, *choices):
            assert f"`{word}`" in text(ROOT / "docs" / "rules.md")
