import pytest

from agents import (
    evaluate,
)
from chase_env import Field, Rules


def test_tuned_is_a_list_that_commands_print(chase):
    ran = chase("eval tuned --json")
    (row,) = ran.rows
    assert row["win_rate"] >= 0.236056
    assert row["plays"] in ran.err
    assert evaluate(row["plays"]).win_rate == pytest.approx(row["win_rate"], abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("vs", ["informed:6", Field(["threshold:4", "threshold:9"])], ids=["informed", "field"])
def test_tuned_beats_a_single_limit_where_nothing_is_exact(vs):
    rates = [evaluate(agent, vs, Rules(10), games=40_000).win_rate for agent in ("tuned", "informed:4", "informed:6")]
    assert rates[0] > max(rates[1:])
