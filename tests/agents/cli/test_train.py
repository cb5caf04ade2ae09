import re
from pathlib import Path

import pytest

from agents import (
    Settings,
    evaluate,
    make_report,
)
from agents.cli.train import _claim_folder
from agents.runs.curve import read_curve
from chase_env import Field
from tests.conftest import TINY_TABLE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "vs"), [("--field pass swap", Field(["pass", "swap"])), ("--seats pass swap", ["pass", "swap"])]
)
def test_a_run_is_scored_and_reported_against_its_own_table(chase, flags, vs):
    printed = chase("train --algo tabular --steps 20000 --players 3 --counters 1 --out run", flags).out
    expected = evaluate("run", vs)
    assert read_curve(Path("run/curve.csv"))[-1].win_rate == pytest.approx(expected.win_rate, abs=1e-12)
    assert f"{expected.win_rate:.{2 if expected.interval else 3}%}" in printed
    assert "tuned (informed:" in printed
    report = make_report("run")
    assert report.rows[0]["win_rate"] == pytest.approx(expected.win_rate, abs=1e-12)
    assert "learning-curves" in report.figures
    assert chase("train --resume --out run --steps 30000", flags).status == 0
    chase("train --resume --out run --seats swap pass").refused("cannot resume with swap pass")


def test_two_commands_never_pick_one_folder_and_a_refused_one_leaves_none(chase):
    assert [_claim_folder(Settings()).name for _ in range(2)] == ["ppo-1", "ppo-2"]
    chase("train --steps 0").refused("--steps")
    assert not Path("runs/ppo-3").exists()


@pytest.mark.slow
def test_runs_without_out_get_folders_of_their_own(chase):
    for _ in range(2):
        chase("train --algo tabular --steps 1 --preset le_her")
    assert sorted(path.name for path in Path("runs").iterdir()) == ["tabular-1", "tabular-2"]


@pytest.mark.slow
def test_train_says_which_defaults_its_flags_have_changed(chase):
    (said,) = re.findall(
        "changed these defaults: (.*)", chase("train --memory game --steps 1 --tables 8", TINY_TABLE).err
    )
    assert "--n-steps 4" in said  # Because of the memory.
    assert "--weight-decay" in said  # Because of the steps.
    assert not {"--steps", "--tables", "--memory"} & set(said.split())
