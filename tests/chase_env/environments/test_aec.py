import copy
import pickle
import random as global_random

import numpy as np
import pettingzoo
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, render_test, seed_test

import chase_env
from tests.chase_env.table import A, K, play, showdown, staged, transcript
from tests.players import any_rules

VARIANTS = [
    {},
    {"terminate": "on_elimination"},
    {"reward": "counter", "past_dealer": "wrap"},
    {"preset": "le_her", "last_tie": "share"},
    {"players": 51, "counters": 1},
    {"action_mask": True},
]


@pytest.mark.parametrize("arguments", VARIANTS, ids=str)
@pytest.mark.parametrize("make", [chase_env.env, chase_env.raw_env])
def test_pettingzoos_own_checks(make, arguments):
    api_test(make(**arguments), num_cycles=100)
    seed_test(lambda: make(**arguments))


def test_pettingzoos_render_check():
    render_test(chase_env.env)


def test_the_registry_id():
    assert pettingzoo.make("aec", "chase_env/chase_the_ace-v0", players=7).max_num_agents == 7


@settings(max_examples=60)
@given(any_rules(7), st.sampled_from(["win", "counter"]), st.integers(0, 99))
def test_rewards_come_once_and_at_the_same_moments_in_both_ways_of_dropping_out(rules, reward, seed):
    moments = {}
    for terminate in ("on_elimination", "at_game_end"):
        env = chase_env.env(rules=rules, reward=reward, terminate=terminate)
        env.reset(seed=seed)
        random = np.random.default_rng(seed)
        from_last, from_rewards = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0.0)
        paid, turns = [], 0
        for agent in env.agent_iter():
            _, earned, terminated, _, info = env.last()
            from_last[agent] += earned
            turns += not terminated
            env.step(None if terminated else random.integers(2))
            for name, amount in env.rewards.items():
                from_rewards[name] += amount
                paid += [(turns, name, amount)] * (amount != 0)
        assert from_last == from_rewards
        if reward == "win":
            assert sum(from_last.values()) == pytest.approx(0)
            assert len({name for _, name, _ in paid}) == len(paid)
        else:
            assert list(from_last.values()) == [left - rules.counters for left in info["showdown"]["counters"]]
        moments[terminate] = paid
    assert moments["on_elimination"] == moments["at_game_end"]


def test_on_elimination_retires_a_player_at_once():
    env = play(staged([5, A, 7, 8, 9], chips=[3, 1, 3, 3, 3]), "ppppp")
    assert (env.agent_selection, *env.last()[1:3]) == ("player_1", -0.25, True)
    env.step(None)
    assert "player_1" not in env.agents


def test_at_game_end_keeps_a_player_who_is_out_but_never_selects_them():
    env = play(staged([5, A, 7, 8, 9], chips=[3, 1, 3, 3, 3], terminate="at_game_end"), "ppppp")
    assert env.rewards["player_1"] == -0.25
    while not any(env.terminations.values()):
        assert len(env.agents) == 5
        assert env.agent_selection != "player_1"
        env.step(0)
    assert all(env.terminations.values())


def test_everyone_is_told_of_the_showdown():
    env = play(staged([5, A, 7, 8, 9]), "pppp")
    assert list(env.infos.values()) == [{}] * 5
    play(env, "ppp")
    assert [info["showdown"]["losers"] for info in env.infos.values()] == [[False, True, False, False, False]] * 5


def test_a_seed_repeats_a_whole_game_and_the_games_after_it():
    def games(seed):
        env, random = chase_env.env(), np.random.default_rng(0)
        env.reset(seed=seed)
        first = transcript(env, random)
        env.reset()
        return first, transcript(env, random)

    assert games(1) == games(1) != games(2)
    assert games(1)[0] != games(1)[1]


def test_deals_do_not_depend_on_the_play():
    second_rounds = []
    for turns in ("ppppp", "sssss"):
        env = chase_env.env()
        env.reset(seed=4)
        second_rounds.append(showdown(play(env, turns + "ppppp"))["cards"])
    assert second_rounds[0] == second_rounds[1]


def test_no_global_generator_is_read_or_reseeded():
    before = global_random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]  # noqa: NPY002
    env = chase_env.env()
    env.reset(seed=1)
    transcript(env, np.random.default_rng(0))
    assert before == (global_random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2])  # noqa: NPY002


@pytest.mark.parametrize("steps", [0, 3, 5, 6, 10_000])
def test_reset_in_any_state_gives_a_fresh_game(steps):
    used = staged([A, A, 5, 6, 7], [2, 3, 4], counters=1, render_mode="ansi")
    fresh = chase_env.env(counters=1, terminate="on_elimination")
    for _ in used.agent_iter(steps):
        used.step(None if used.last()[2] else 0)
    for env in (used, fresh):
        env.reset(seed=8)
    assert used.render().count("Round") == 1
    assert transcript(used, np.random.default_rng(0)) == transcript(fresh, np.random.default_rng(0))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("turns", ["sp", "ppppp"])
def test_a_copy_made_mid_game_continues_identically(duplicate, turns):
    env = play(staged([A, 3, 5, 6, 7], [2, 3, 4], chips=[1, 2, 3, 3, 3], render_mode="rgb_array"), turns)
    env.render()
    twin = duplicate(env)
    for _ in range(2):
        assert transcript(twin, np.random.default_rng(0)) == transcript(env, np.random.default_rng(0))
        env.reset()
        twin.reset()


@pytest.mark.parametrize("action", [1, True, np.int8(1), np.uint64(1), np.array(1), np.array([1])], ids=repr)
def test_integers_of_any_kind_are_actions(action):
    env = staged([A, 5, 6, 7, 8])
    env.step(action)
    assert chase_env.decode(env.last()[0]).card == A


@pytest.mark.parametrize("action", [2, -1, 0.5, 1.0, float("nan"), None, "1", [1], np.array([0, 1]), np.array(1.0)])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env = play(staged([A, 5, 6, 7, 8], reward="counter"), "ppppp")
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=r"0 \(pass\) or 1 \(swap\)"):
        env.step(action)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decks": [[K] * 5]}, "5 cards of rank 13"),
        ({"decks": [[A], [14]]}, r"decks\[1\] must be 1 to 13"),
        ({"decks": [1, 2, 3]}, "one list of ranks for each round"),
        ({"decks": [[1.5]]}, "whole number"),
        ({"dealer": 5}, "dealer's seat must be 0 to 4"),
        ({"dealer": -1}, "dealer's seat must be 0 to 4"),
        ({"counters": [3, 3]}, "list of 5"),
        ({"counters": [3, 0, 3, 3, 3]}, "must be 1 to 3"),
        ({"counters": [3, 4, 3, 3, 3]}, "counters=3"),
        ([1], "must be a dict"),
    ],
)
def test_an_impossible_staged_game_is_refused_and_changes_nothing(options, message):
    env = play(staged([A, 5, 6, 7, 8]), "sp")
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match=message):
        env.reset(seed=5, options=options)
    assert pickle.dumps(env) == before


def test_calls_before_reset_say_so():
    env = chase_env.env()
    for call in (lambda: env.step(0), lambda: env.observe("player_0"), env.state, env.render, env.agent_iter):
        with pytest.raises(AssertionError, match=r"reset\(\) needs to be called before"):
            call()
    for name in ("agents", "num_agents", "agent_selection", "rewards", "terminations", "truncations", "infos"):
        with pytest.raises(AttributeError, match="before reset"):
            getattr(env, name)


def test_a_loop_that_forgets_to_step_is_stopped():
    with pytest.raises(AssertionError, match=r"need to call step\(\)"):
        list(staged([A]).agent_iter())


def test_a_step_after_the_end_only_warns(caplog):
    env = staged([A])
    transcript(env, np.random.default_rng(0))
    env.step(None)
    assert "Should reset() first" in caplog.text


def test_with_a_mask_both_actions_are_legal_on_ones_turn_and_none_otherwise():
    masked, plain = chase_env.env(action_mask=True), chase_env.env()
    for env in (masked, plain):
        env.reset(seed=0)
    for agent in masked.agent_iter():
        seen, _, terminated, _, _ = masked.last()
        assert seen in masked.observation_space(agent)
        assert np.array_equal(seen["observation"], plain.last()[0])
        assert chase_env.decode(seen).card == chase_env.decode(plain.last()[0]).card
        if not terminated:
            masks = {name: masked.observe(name)["action_mask"].tolist() for name in masked.agents}
            assert masks == {name: [int(name == agent)] * 2 for name in masked.agents}
        for env in (masked, plain):
            env.step(None if terminated else 1)
    with pytest.raises(ValueError, match="action_mask must be True or False"):
        chase_env.env(action_mask="no")


def test_last_asks_an_overridden_observe():
    class Blind(type(chase_env.env())):
        def observe(self, agent):
            return super().observe(agent) * 0

    env = Blind()
    env.reset(seed=0)
    assert not env.last()[0].any()


def test_each_agent_has_its_own_showdown():
    env = play(staged([5, A, 7, 8, 9]), "ppppp")
    for told in env.infos["player_0"]["showdown"].values():
        told.clear()
    assert env.infos["player_1"]["showdown"]["cards"] == [5, A, 7, 8, 9]


def test_a_tensor_of_one_integer_is_an_action():
    for action in (torch.tensor(1), torch.tensor([[1]])):
        env = staged([5, 9])
        env.step(action)
        assert chase_env.decode(env.observe("player_0")).card == 9
    for action in (torch.tensor(1.0), torch.tensor([1, 0])):
        with pytest.raises(ValueError, match="an action must be"):
            env.step(action)


def test_an_observation_is_the_callers_to_change():
    env = chase_env.env()
    env.reset(seed=0)
    for _ in range(7):
        first = env.last()[0]
        kept = first.copy()
        first[:] = 9
        assert np.array_equal(env.last()[0], kept)
        env.step(1)
        assert (first == 9).all()
