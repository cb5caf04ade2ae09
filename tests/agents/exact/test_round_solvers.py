import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import (
    AnswerKey,
    evaluate,
    load_policy,
)
from chase_env import Rules
from tests.players import Opaque, any_rules, erratic_network


@pytest.mark.slow
@settings(max_examples=8)
@given(any_rules(4, 2), st.integers(0, 99))
def test_exact_values_at_a_mixed_table_add_up_and_agree_with_real_games(rules, seed):
    seats = [erratic_network(rules.players, seed), *map(load_policy, ["threshold:9", "random", "informed:3,8"])]
    seats = seats[: rules.players]
    rates = [evaluate(seats[me], [*seats[me + 1 :], *seats[:me]], rules) for me in range(rules.players)]
    assert {rate.method for rate in rates} == {"exact"}
    assert sum(rate.win_rate for rate in rates) == pytest.approx(1, abs=1e-8)  # A network rounds by the batch.
    position, others = seed % rules.players, [*seats[2:], seats[0]]
    for agent in (seats[1], "best"):
        sampled = evaluate(agent, others, rules, position, games=20_000)
        exact = evaluate(agent, others, rules, position).win_rate
        assert exact == pytest.approx(sampled.win_rate, abs=np.ptp(sampled.interval))


@pytest.mark.slow
def test_kernels_and_passes_agree_about_seats():
    seats, rules = [*map(load_policy, ["threshold:2", "informed:9", "random"])], Rules(4, 2)
    by_kernel, by_passes = AnswerKey(rules, seats), AnswerKey(rules, [*map(Opaque, seats)])
    agents = ["best", "myopic", "threshold:5"]
    assert by_kernel.win_rates(agents) == pytest.approx(by_passes.win_rates(agents), abs=1e-12)
