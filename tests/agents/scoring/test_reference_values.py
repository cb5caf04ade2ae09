"""Win rates from an independent brute-force program. Each row's keys are `chase eval`'s arguments."""

import json
from dataclasses import asdict

import pytest

from agents import evaluate
from chase_env import Rules
from tests.conftest import FIXTURES

ROWS = json.loads((FIXTURES / "reference_values.json").read_text())


def arguments(row):
    if isinstance(row["vs"], list):
        row = {"seats" if key == "vs" else key: " ".join(value) if key == "vs" else value for key, value in row.items()}
    flags = [f"--{key.replace('_', '-')} {row[key]}" for key in row if key not in ("agent", "win_rate", "tolerance")]
    return " ".join([row["agent"], *flags])


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=arguments)
def test_exact(chase, row):
    (result,) = chase("eval --json", arguments(row)).rows
    assert (result["method"], result["interval"]) == ("exact", None)
    assert result["win_rate"] == pytest.approx(row["win_rate"], abs=row.get("tolerance", 1e-9))


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=arguments)
def test_sampled(row):
    games = 60_000 if row["agent"] in ("best", "myopic") else 500_000 if row["players"] == 5 else 150_000
    rules = Rules.from_preset(**{name: row[name] for name in ("preset", *asdict(Rules())) if name in row})
    score = evaluate(row["agent"], row["vs"], rules, row.get("position"), games)
    low, high = score.interval
    assert score.win_rate == pytest.approx(row["win_rate"], abs=0.85 * (high - low))  # 3.3 standard errors.
