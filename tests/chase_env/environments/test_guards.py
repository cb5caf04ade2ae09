import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import chase_env
from chase_env import CardRule, ChaseVectorEnv, EverySeatEnv, OneSeatEnv, Rules, decode
from chase_env.environments import batch, every_seat

TABLES = 9000
SWAPS = np.ones(TABLES, int)
BATCHED = [ChaseVectorEnv, EverySeatEnv]


def started(kind):
    env = kind(TABLES)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("kind", BATCHED)
def test_two_threads_on_one_environment_take_turns(kind):
    shared, alone = started(kind), started(kind)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: shared.step(SWAPS)[1].sum(), range(200)))
    for _ in range(200):
        alone.step(SWAPS)
    assert np.array_equal(shared.step(SWAPS)[0], alone.step(SWAPS)[0])


@pytest.mark.parametrize("kind", BATCHED)
def test_a_pickle_from_another_thread_is_of_a_moment_between_steps(kind):
    env = started(kind)
    with ThreadPoolExecutor(1) as pool:
        pickles = [pool.submit(pickle.dumps, env) for _ in range(20)]
        seen = set()
        while not seen or not pickles[-1].done():
            seen.add(hash(env.step(SWAPS)[0].tobytes()))
    seen.add(hash(env.step(SWAPS)[0].tobytes()))
    assert {hash(pickle.loads(one.result()).step(SWAPS)[0].tobytes()) for one in pickles} <= seen


@pytest.mark.parametrize(
    ("kind", "module", "name"), [(ChaseVectorEnv, batch, "_play_on"), (EverySeatEnv, every_seat, "_take_turns")]
)
def test_a_step_that_was_interrupted_needs_a_reset(monkeypatch, kind, module, name):
    def interrupted(*arguments):
        play(*arguments)
        raise KeyboardInterrupt

    env, play = started(kind), getattr(module, name)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, name, interrupted)
        env.step(SWAPS)
    with pytest.raises(ResetNeeded, match="interrupted"):
        env.step(SWAPS)
    env.reset(seed=0)
    assert np.array_equal(env.step(SWAPS)[0], started(kind).step(SWAPS)[0])


@pytest.mark.parametrize("kind", [chase_env.env, OneSeatEnv, *BATCHED])
def test_the_rules_are_set_once(kind):
    env = kind()
    with pytest.raises(ValueError, match="make a new one"):
        env.rules = Rules(5, 1)
    assert env.rules == Rules()


@pytest.mark.parametrize("kind", [OneSeatEnv, ChaseVectorEnv])
def test_opponents_that_are_assigned_take_effect(kind):
    env = kind()
    env.opponents = CardRule("swap", lambda card, given: 1)
    assert not any(decode(env.reset(seed=seed)[0])["passed"].any() for seed in range(20))


@pytest.mark.parametrize("kind", [OneSeatEnv, ChaseVectorEnv])
def test_the_pair_that_predict_returns_is_named(kind):
    env = kind()
    env.reset()
    with pytest.raises(ValueError, match=r"action, _ = model\.predict"):
        env.step((np.array([1]), None))
