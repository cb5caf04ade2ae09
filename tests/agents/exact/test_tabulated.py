from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from agents.exact.tabulated import TabulatedPolicy
from chase_env import EverySeatEnv
from tests.players import any_rules, erratic_network


@pytest.mark.slow
@settings(max_examples=8)
@given(any_rules(4, 2), any_rules(2, 2))
def test_a_written_policy_answers_as_the_original_under_other_house_rules(recorded, played):
    network = erratic_network(recorded.players, 0)
    arrays = TabulatedPolicy.of(network, recorded, "copy", recorded.dealt_king == "hidden").to_arrays()
    written = TabulatedPolicy.from_arrays(arrays, recorded, "copy")
    played = replace(played, players=recorded.players, counters=recorded.counters)
    if "shown" in (recorded.dealt_king, played.dealt_king):
        played = replace(recorded, ties=played.ties)
    written.require(played)
    env = EverySeatEnv(500, rules=played)
    observations, _ = env.reset(seed=0, options={"decks": [[2, 13, 13, 13, 13]]})
    for swaps in np.random.default_rng(0).random((40, 500)) < 0.7:
        assert written.swap_probability(observations) == pytest.approx(network.swap_probability(observations), abs=2e-6)
        observations = env.step(swaps)[0]
