"""Imports run one way, and heavy libraries load only when they are used."""

import ast
import pickle
import subprocess
import sys

import pytest

import agents
import chase_env
from tests.conftest import ROOT

# Each may import those before it.
LAYERS = [
    *("chase_env.errors", "chase_env.compiling", "chase_env.game", "chase_env.players"),
    *("chase_env.rendering", "chase_env.environments", "chase_env"),
    *(
        "agents.text",
        "agents.progress",
        "agents.blas",
        "agents.storage",
        "agents.spreadsheets",
        "agents.naming",
        "agents.isolation",
    ),
    *(
        "agents.policies",
        "agents.exact",
        "agents.runs",
        "agents.specs",
        "agents.table_rules",
        "agents.tuning",
        "agents.loading",
    ),
    *("agents.evaluation", "agents.recording", "agents.learning", "agents.sweep", "agents.report", "agents.cli"),
]
SOURCES = [path for name in ("chase_env", "agents") for path in (ROOT / name).rglob("*.py")]


def layer(module):
    return next(index for index, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}."))


def test_imports_run_one_way():
    for path in SOURCES:
        if path == ROOT / "agents" / "__init__.py":
            continue
        own = layer(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
            for name in names:
                module = f"{node.module}.{name}" if isinstance(node, ast.ImportFrom) else name
                if module.startswith(("agents", "chase_env")):
                    assert layer(module) <= own, f"{path} imports {module}"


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
    manual = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    for name in package.__all__:
        assert getattr(package, name) is not None
        assert f"`{name}`" in manual


def test_a_pickle_finds_a_public_name_where_it_used_to_be():
    homes = {"rules": "Rules", "observation": "decode", "policy": "CardRule", "vector": "ChaseVectorEnv"}
    for module, name in homes.items():
        assert pickle.loads(f"cchase_env.{module}\n{name}\n.".encode()) is getattr(chase_env, name)
