"""Without the large libraries, all that needs no network works, and the rest names what it lacks."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import chase_env
from chase_env.libraries import is_installed
from tests.conftest import FIXTURES, ROOT, TINY_TABLE

LEFT_OUT = {
    "torch": "torch",
    "stable-baselines3": "stable_baselines3",
    "tensorboard": "tensorboard",
    "matplotlib": "matplotlib",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime",
    "onnxscript": "onnxscript",
    "pygame-ce": "pygame",
}

WORK = f"""
import sys
sys.modules.update(dict.fromkeys({list(LEFT_OUT.values())}))  # None makes an import fail.
import gymnasium, agents, chase_env
from agents.cli.main import main

rules = chase_env.Rules(2, 1)
for env in chase_env.env(render_mode="ansi"), gymnasium.make("chase_env/ChaseTheAce-v0"), agents.TabularEnv():
    env.reset(seed=0), env.step(1)
for env in chase_env.ChaseVectorEnv(2), chase_env.EverySeatEnv(2):
    env.reset(seed=0), env.step([0, 1])
assert agents.true_values("best", rules=rules).expected_return > 0 < agents.AnswerKey(rules, "pass").exploitability()
with agents.Recorder("mine", rules) as run:
    run.log(1, lambda obs: chase_env.decode(obs).card <= 7)
assert agents.make_report("mine").rows[0]["win_rate"] > 0.5
assert main(["eval", "informed:7", "mine", *sys.argv[1:], *{TINY_TABLE.split()}]) == 0
assert main("train --algo tabular --steps 1 --out table {TINY_TABLE}".split()) == 0
"""


@pytest.fixture
def light(monkeypatch):
    for module in LEFT_OUT.values():
        monkeypatch.setitem(sys.modules, module, None)


def test_the_light_requirements_are_the_packages_own_less_the_large_ones():
    everything = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    _, *light = (ROOT / "requirements-light.txt").read_text().splitlines()
    assert {re.split("[<=>]", line)[0] for line in set(everything) ^ set(light)} == set(LEFT_OUT)
    assert set(light) < set(everything)


@pytest.mark.slow
def test_playing_scoring_and_recording_work(tmp_path):
    file = f"{ROOT / 'examples' / 'my_policy.py'}:Careful"
    ran = subprocess.run([sys.executable, "-c", WORK, file], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "tensorboard is not installed" in ran.stderr
    assert (tmp_path / "mine" / "curve.csv").exists()


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("train --out run", "pip install torch stable-baselines3"),
        ("train --algo dqn --vs equilibrium", "pip install torch stable-baselines3"),
        ("sweep --algo tabular ppo --out run", "pip install torch stable-baselines3"),
        ("report best --out run", "pip install matplotlib"),
    ],
)
def test_a_command_says_what_to_install_before_it_writes_anything(chase, light, command, fix):
    chase(command).refused(fix)
    assert not [path for path in Path().rglob("*") if path != Path("runs")]


def test_a_stored_model_says_what_it_needs(chase, light):
    shutil.copytree(FIXTURES / "format-1" / "ppo", "run")
    Path("model.zip").write_bytes(b"PK")
    chase("eval model.zip").refused("pip install torch stable-baselines3")
    chase("train --resume --out run --steps 99999").refused("pip install torch stable-baselines3")


def test_a_picture_says_what_it_needs(light):
    with pytest.raises(ModuleNotFoundError, match="pip install pygame-ce"):
        chase_env.env(render_mode="rgb_array")


def test_any_other_missing_library_is_named_in_one_line(chase, monkeypatch):
    monkeypatch.setitem(sys.modules, "filelock", None)
    chase("train --algo tabular", TINY_TABLE).refused("filelock", "pip install .")


def test_a_folder_with_a_librarys_name_is_no_library(tmp_path, monkeypatch):
    (tmp_path / "logs_only").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    assert (is_installed("logs_only"), is_installed("pygame-ce")) == (False, True)
