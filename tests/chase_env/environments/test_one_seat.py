"""The Gymnasium environment and the native vector environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import chase_env
from agents.baselines.charts import PLAIN
from agents.baselines.informed import informed
from chase_env import CardRule, ChaseVectorEnv, Field, OneSeatEnv, decode
from chase_env.players.policy import threshold
from tests.players import Opaque, any_rules, erratic_network

ID = "chase_env/ChaseTheAce-v0"
REWARDS = st.sampled_from(["win", "counter"])


class Answers:
    name = "broken.py:Agent"

    def __init__(self, answer=None):
        self.answer = answer

    def swap_probability(self, observations):
        return self.answer(len(observations)) if self.answer else np.zeros(len(observations))


def test_gymnasiums_own_check():
    check_env(gymnasium.make(ID).unwrapped)


@settings(max_examples=40)
@given(any_rules(6), REWARDS, st.integers(0, 999))
def test_a_one_seat_return_equals_that_seats_aec_return(rules, reward, seed):
    seats = [threshold(8), *(informed(3 + seat) for seat in range(1, rules.players))]
    game = chase_env.env(rules=rules, reward=reward, terminate="on_elimination")
    game.reset(seed=seed)
    expected = []
    for agent in game.agent_iter():
        observation, earned, terminated, _, _ = game.last()
        if agent == "player_0":
            expected.append((observation.tobytes(), earned, terminated))
        game.step(None if terminated else int(seats[int(agent[7:])].swap_probability(observation[None])[0]))

    env = gymnasium.make(ID, rules=rules, reward=reward, opponents=seats[1:])
    observation, _ = env.reset(seed=seed)
    seen = [(observation.tobytes(), 0.0, False)]
    while not seen[-1][2]:
        observation, earned, terminated, truncated, _ = env.step(int(decode(observation).card <= 8))
        assert not truncated
        seen.append((observation.tobytes(), earned, terminated))
    assert seen == expected


@settings(max_examples=30)
@given(any_rules(6), REWARDS, st.integers(0, 999))
def test_each_table_of_the_vector_env_plays_as_the_single_env_does(rules, reward, seed):
    field = Field([PLAIN["random"](), erratic_network(rules.players, 0), informed(6)])
    arguments = {"rules": rules, "reward": reward, "opponents": field}
    vector, singles = ChaseVectorEnv(3, **arguments), [OneSeatEnv(**arguments) for _ in range(3)]
    observations, _ = vector.reset(seed=[seed, seed + 1, seed + 2])
    assert np.array_equal(observations, [env.reset(seed=seed + table)[0] for table, env in enumerate(singles)])
    playing, random = {0, 1, 2}, np.random.default_rng(seed)
    while playing:
        actions = random.integers(2, size=3)
        observations, rewards, ended, _, infos = vector.step(actions)
        for table in sorted(playing):
            observation, earned, terminated, _, info = singles[table].step(actions[table])
            assert (earned, terminated) == (rewards[table], ended[table])
            assert np.array_equal(observation, infos["final_obs"][table] if terminated else observations[table])
            if terminated:
                assert info["win_share"] == infos["final_info"]["win_share"][table]
                playing.remove(table)


def test_a_trainer_sees_only_its_own_live_turns_and_rewards():
    env = gymnasium.make_vec(ID, num_envs=256, reward="counter", autoreset_mode="SameStep")
    assert isinstance(env, ChaseVectorEnv)
    observations, _ = env.reset(seed=0)
    for _ in range(40):
        before = decode(observations)
        assert (before.card > 0).all()
        assert np.array_equal(sum(before[name].sum(1) for name in ("passed", "traded", "drew")), before.position)
        observations, rewards, ended, _, infos = env.step(np.ones(256, int))
        after = np.array([infos["final_obs"][t] if ended[t] else observations[t] for t in range(256)])
        assert np.array_equal(rewards, decode(after).counters[:, 0] - before.counters[:, 0])
        assert (decode(observations).counters[ended] == 3).all()


def test_next_step_resets():
    env = ChaseVectorEnv(64, counters=1, autoreset_mode="NextStep")
    env.reset(seed=0)
    observations, _, ended, _, _ = env.step(np.zeros(64, int))
    assert np.array_equal(decode(observations).card == 0, ended)
    observations, rewards, ended_again, _, _ = env.step(np.zeros(64, int))
    assert ended.any()
    assert not rewards[ended].any()
    assert not ended_again[ended].any()
    assert (decode(observations).survivors[ended] == 5).all()


def test_a_chart_plays_as_its_observations_would():
    results = []
    for opponents in (informed(9), Opaque(informed(9))):
        env = ChaseVectorEnv(500, opponents=opponents, past_dealer="wrap")
        env.reset(seed=1)
        results.append([env.step(np.ones(500, int))[0] for _ in range(20)])
    assert np.array_equal(*results)


def test_opponents_change_only_between_games():
    env = ChaseVectorEnv(200, opponents=PLAIN["pass"]())
    env.reset(seed=0)
    env.set_opponents(PLAIN["random"]())
    env.set_opponents(PLAIN["swap"]())
    renewed = np.zeros(200, bool)
    for _ in range(15):
        observations, _, ended, _, _ = env.step(np.zeros(200, int))
        renewed |= ended
        seen = decode(observations)
        assert np.array_equal(seen["passed"].sum(axis=1), seen.position * ~renewed)
    assert renewed.any()


def test_each_seat_draws_from_a_field_for_each_game():
    env = ChaseVectorEnv(2000, opponents=Field([PLAIN["pass"](), PLAIN["swap"]()]))
    passed = decode(env.reset(seed=0, options={"dealer": 0})[0])["passed"][:, 1:]
    assert np.bincount(passed.sum(axis=1).astype(int)) / 2000 == pytest.approx(np.array([1, 4, 6, 4, 1]) / 16, abs=0.03)


def test_staging_holds_for_the_first_game_only():
    env = ChaseVectorEnv(50, players=2, counters=1, opponents=PLAIN["pass"]())
    assert (decode(env.reset(seed=0, options={"dealer": 1, "decks": [[1, 2]]})[0]).card == 1).all()
    observations, rewards, *_ = env.step(np.zeros(50, int))
    assert (rewards == -1).all()
    assert len(set(decode(observations).card)) > 5


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda count: np.full(count, np.nan), "got NaN"),
        (lambda count: np.full(count, 1.5), "got 1.5"),
        (lambda count: np.zeros((count, 2)), "must return shape"),
        (lambda count: None, "returned None"),
        (lambda count: ["swap"] * count, "must return numbers"),
        (lambda count: 1 / 0, "ZeroDivisionError"),
    ],
)
@pytest.mark.parametrize(
    ("make", "action"), [(OneSeatEnv, 0), (lambda **arguments: ChaseVectorEnv(8, **arguments), np.zeros(8, int))]
)
def test_a_faulty_policy_is_named_and_the_game_is_left_as_it_was(make, action, answer, message):
    policy = Answers()
    env, untouched = make(opponents=policy), make(opponents=Answers())
    for each in (env, untouched):
        each.reset(seed=0)
    policy.answer = answer
    for call in (lambda: env.step(action), lambda: env.reset(seed=5, options={"dealer": 0})):
        with pytest.raises(ValueError, match=f"broken.py:Agent.*{message}"):
            call()
    policy.answer = None
    for _ in range(2):
        assert np.array_equal(env.step(action)[0], untouched.step(action)[0])
    assert np.array_equal(env.reset()[0], untouched.reset()[0])


@pytest.mark.parametrize("actions", [[0, 1], [0, 1, 2], [0.0, 1.0, 1.0], [0, 1, -1], None, 1])
def test_bad_actions_change_no_table(actions):
    env = ChaseVectorEnv(3)
    env.reset(seed=0)
    before = pickle.dumps(env)
    with pytest.raises(ValueError, match="action"):
        env.step(actions)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_continue_identically(duplicate):
    for env, action in ((OneSeatEnv(opponents=PLAIN["random"]()), 1), (ChaseVectorEnv(4), [1, 0, 1, 0])):
        env.reset(seed=0)
        twin = duplicate(env)
        assert np.array_equal([env.step(action)[0] for _ in range(3)], [twin.step(action)[0] for _ in range(3)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: OneSeatEnv(opponents="treshold:6"), "did you mean"),
        (lambda: OneSeatEnv(opponents=Answers), "make an instance"),
        (lambda: OneSeatEnv(opponents=[threshold(6)]), "list of 4"),
        (lambda: OneSeatEnv(opponents=erratic_network(3, 0)), "made for 3 players"),
        (lambda: ChaseVectorEnv(10**9), "1 to 100,000"),
        (lambda: ChaseVectorEnv(2).reset(seed=-1), "seed"),
        (lambda: CardRule("wild", lambda card, given: 2), "wild must return probabilities"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_step_needs_a_game_in_play():
    for env, action in ((OneSeatEnv(), 0), (ChaseVectorEnv(1), [0])):
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(action)


def test_a_function_can_be_the_opponent():
    results = []
    for opponents in (threshold(4), lambda observations: decode(observations).card <= 4):
        env = ChaseVectorEnv(50, opponents=opponents)
        env.reset(seed=1)
        results.append([env.step(np.ones(50, int))[0] for _ in range(10)])
    assert np.array_equal(*results)


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_a_reset_mask_restarts_only_its_tables(mode):
    env = ChaseVectorEnv(40, counters=1, autoreset_mode=mode, opponents=erratic_network(5, 0))
    env.reset(seed=0)
    before = env.step(np.zeros(40, int))[0]
    untouched, mask = copy.deepcopy(env), np.arange(40) % 3 == 0
    after, _ = env.reset(seed=1, options={"reset_mask": mask})
    assert np.array_equal(after[~mask], before[~mask])
    assert np.array_equal(
        after[mask], ChaseVectorEnv(40, counters=1, opponents=erratic_network(5, 0)).reset(seed=1)[0][mask]
    )
    for _ in range(5):
        for ours, expected in zip(env.step(np.ones(40, int))[:3], untouched.step(np.ones(40, int))[:3], strict=True):
            assert np.array_equal(ours[~mask], expected[~mask])
    with pytest.raises(ValueError, match="reset_mask must be 40 booleans"):
        env.reset(options={"reset_mask": [0, 1]})
