"""Imports run one way, and heavy libraries load only when they are used."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

import agents
import chase_env
from agents.scoring.builtins import BUILTINS
from tests.conftest import ROOT

# Each may import those before it.
LAYERS = [
    *("chase_env.errors", "chase_env.libraries", "chase_env.compiling", "chase_env.game", "chase_env.players"),
    *("chase_env.rendering", "chase_env.environments", "chase_env"),
    *("agents.text", "agents.latex", "agents.text_table"),
    *("agents.progress", "agents.blas", "agents.naming", "agents.storage", "agents.spreadsheets"),
    *("agents.isolation", "agents.policies", "agents.exact", "agents.baselines", "agents.scoring", "agents.runs"),
    *("agents.loading", "agents.api", "agents.mdp", "agents.explaining"),
    *(
        "agents.recording",
        "agents.learning",
        "agents.comparing",
        "agents.sweep",
        "agents.report",
        "agents.suite",
        "agents.grading",
        "agents.cli",
    ),
]
SOURCES = [path for name in ("chase_env", "agents") for path in (ROOT / name).rglob("*.py")]


def layer(module):
    return next(index for index, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}."))


def imports():
    """For each module of ours, the modules of ours that it imports, anywhere in the file."""
    files = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in SOURCES}
    found = {}
    for own, path in files.items():
        found[own] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else []:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if name.startswith(("agents", "chase_env")):
                    found[own].add(name if name in files else getattr(node, "module", name))
    return found


def test_imports_run_one_way():
    for own, modules in imports().items():
        for module in modules:
            assert layer(module) <= layer(own), f"{own} imports {module}"


def test_no_modules_import_each_other_in_a_circle():
    order = list(TopologicalSorter(imports()).static_order())  # It raises on a circle.
    assert order.index("agents.policies.adapter") < order.index("agents.loading.objects")


def test_no_code_compares_a_solved_specs_word():
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare):
                words = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
                assert not words & set(BUILTINS), f"{path}, line {node.lineno}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "import chase_env; env = chase_env.env(render_mode='ansi'); env.reset(); env.step(1); env.render()",
        "from agents.cli.main import main; assert main(['eval', 'tests/fixtures/format-1/ppo']) == 0",
    ],
)
def test_playing_and_scoring_load_no_heavy_library(code):
    check = "import sys; assert not {'torch', 'pygame', 'matplotlib', 'distributed'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"{code}; {check}"], cwd=ROOT, check=True)


@pytest.mark.parametrize("package", [chase_env, agents])
def test_the_public_surface_exists_and_is_in_the_manual(package):
    manual = (ROOT / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    for name in package.__all__:
        assert getattr(package, name) is not None
        assert f"`{name}`" in manual
