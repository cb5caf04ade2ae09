import numpy as np
import pytest

import chase_env
from agents import (
    evaluate,
    load_policy,
)
from agents.baselines.informed import informed
from agents.exact.strategy import FALLBACK
from chase_env import ChaseVectorEnv, decode
from tests.players import Opaque


def test_a_list_of_limits_goes_by_the_survivors_in_compiled_code_too():
    rule, results = load_policy("Threshold: 9, a,5"), []
    for opponents in (rule, Opaque(rule)):
        env = ChaseVectorEnv(300, opponents=opponents, counters=1)
        env.reset(seed=0)
        results.append(np.concatenate([env.step(np.zeros(300, int))[0] for _ in range(10)]))
    assert np.array_equal(*results)
    view = decode(results[0])
    assert np.array_equal(rule.swap_probability(results[0]), view.card <= np.array([0, 0, 9, 1, 5, 5])[view.survivors])
    assert evaluate("informed:7,7,7,7") == evaluate("informed:7")


@pytest.mark.parametrize(("handed", "swaps"), [(2, 1), (4, 1), (5, 0)])
def test_informed_passes_on_a_card_higher_than_one_it_gave_away(handed, swaps):
    env = chase_env.env()
    env.reset(options={"dealer": 4, "decks": [[handed, 4]]})
    env.step(1)
    assert load_policy("informed:6").swap_probability(env.last()[0][None]) == [swaps]


def test_the_solvers_fallback_is_the_baseline_that_it_is_named_after():
    assert (FALLBACK.name, FALLBACK.chart.tolist()) == (informed(6).name, informed(6).chart.tolist())
