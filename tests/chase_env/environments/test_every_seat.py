import copy
import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chase_env
from chase_env import EverySeatEnv, decode
from tests.players import any_rules


@settings(max_examples=40)
@given(any_rules(6), st.sampled_from(["win", "counter"]), st.integers(0, 999))
def test_a_table_plays_the_aec_environments_game(rules, reward, seed):
    env, game = (
        EverySeatEnv(1, rules=rules, reward=reward),
        chase_env.env(rules=rules, reward=reward, terminate="on_elimination"),
    )
    observations, seats = env.reset(seed=seed)
    game.reset(seed=seed)
    random, endings = np.random.default_rng(seed), np.zeros(rules.players, int)
    while game.agents:
        assert game.agent_selection == f"player_{seats[0]}"
        assert np.array_equal(observations[0], game.last()[0])
        action = random.integers(2)
        observations, seats, rewards, ended = env.step([action])
        game.step(action)
        assert rewards[0].tolist() == [game.rewards.get(agent, 0) for agent in game.possible_agents]
        assert ended[0].tolist() == [game.terminations.get(agent, False) for agent in game.possible_agents]
        endings += ended[0]
        while game.agents and game.terminations[game.agent_selection]:
            game.step(None)
    assert (endings == 1).all()
    assert (decode(observations).counters == rules.counters).all()  # The next game has begun.


def test_staging_holds_for_the_first_game_only():
    env = EverySeatEnv(50, players=2, counters=1)
    observations, seats = env.reset(seed=0, options={"dealer": 1, "decks": [[1, 2]]})
    assert (decode(observations).card == 1).all()
    assert not seats.any()
    env.step(np.zeros(50, int))
    observations, seats, rewards, _ = env.step(np.zeros(50, int))
    assert (rewards == [-1, 1]).all()
    assert len(set(decode(observations).card)) > 5
    assert set(seats) == {0, 1}


def test_a_seed_fixes_later_resets_too_and_results_are_the_callers_to_keep():
    first, second = EverySeatEnv(20), EverySeatEnv(20)
    seen, _ = first.reset(seed=3)
    kept = seen.copy()
    first.step(np.ones(20, int))
    assert np.array_equal(seen, kept)
    assert np.array_equal(second.reset(seed=3)[0], kept)
    later, _ = first.reset()
    assert np.array_equal(later, second.reset()[0])
    assert not np.array_equal(later, kept)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_continue_identically(duplicate):
    env = EverySeatEnv(4, counters=1)
    env.reset(seed=0)
    twin = duplicate(env)
    assert np.array_equal(*([each.step([1, 0, 1, 0])[0] for _ in range(40)] for each in (env, twin)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: env.step([0, 1]), "shape"),
        (lambda env: env.step([0, 1, 2]), "got 2 for table 2"),
        (lambda env: env.step([0.0, 1.0, 1.0]), "integers"),
        (lambda env: env.reset(seed=-1), "seed"),
        (lambda env: env.reset(seed=1, options={"dealer": 9}), "dealer"),
        (lambda env: EverySeatEnv(0), "1 to 100,000"),
        (lambda env: EverySeatEnv(reward="points"), "reward"),
        (lambda env: EverySeatEnv(opponents=None), "no rule called 'opponents'"),
    ],
)
def test_bad_input_changes_no_table(call, message):
    env = EverySeatEnv(3)
    env.reset(seed=0)
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=message):
        call(env)
    assert pickle.dumps(env) == before


def test_a_step_needs_a_reset():
    with pytest.raises(gymnasium.error.ResetNeeded):
        EverySeatEnv().step([0])
