import numpy as np
import pytest
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import agents
from agents import AnswerKey, ChaseVecEnv, as_policy, evaluate, load_policy
from chase_env import ChaseVectorEnv, Rules
from tests.players import Opaque, torch_network

RULES = Rules(2, 2)


@pytest.fixture(scope="module")
def observations():
    return ChaseVectorEnv(300, rules=RULES).reset(seed=0)[0]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_live_model_sees_what_it_saw_in_training(observations, tmp_path, algorithm):
    env = VecNormalize(ChaseVecEnv(8, rules=RULES))
    model = algorithm("MlpPolicy", env, seed=0, **({"buffer_size": 99} if algorithm is DQN else {"n_steps": 8}))
    policy = as_policy(model)
    model.learn(128)
    actions, _ = model.predict(env.normalize_obs(observations), deterministic=True)
    assert np.array_equal(policy.swap_probability(observations) > 0.5, actions)
    assert not np.array_equal(model.predict(observations, deterministic=True)[0], actions)

    model.save(tmp_path / "model.zip")
    without_statistics = algorithm.load(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="a wrapper had changed"):
        evaluate(without_statistics, rules=RULES)
    mended = as_policy(without_statistics, features=env.normalize_obs, statistics="none")
    assert np.array_equal(mended.swap_probability(observations), policy.swap_probability(observations))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: evaluate(torch_network(5)), r"agents\.as_policy\(network, outputs="),
        (lambda: AnswerKey(Rules(), torch_network(5)), "as_policy"),
        (lambda: ChaseVectorEnv(opponents=torch_network(5)), "as_policy"),
        (lambda: as_policy(torch_network(5), outputs="q"), "outputs must be one of logits, values, probability"),
        (lambda: evaluate(as_policy(torch_network(5), outputs="probability")), "do not sum to 1"),
        (lambda: evaluate(as_policy(lambda seen: (seen, seen), outputs="logits")), "returns a tuple"),
        (lambda: evaluate(7), "expected a policy, got 7"),
    ],
)
def test_what_is_no_policy_is_told_how_to_become_one(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_renamed_baseline_is_still_a_baseline():
    mine, rules = as_policy("informed:7", name="mine"), Rules(7, 1)
    assert (mine.name, load_policy("informed:7").name) == ("mine", "informed:7")
    assert evaluate(mine, "threshold:6", rules) == evaluate("informed:7", "threshold:6", rules)


@pytest.mark.parametrize("name", ["made_for", "is_pure", "is_solved", "plays", "contents", "to_arrays", "as_network"])
def test_a_users_attributes_mean_nothing_to_us(tmp_path, name):
    policy = type("Mine", (Opaque,), {name: [Rules(3)]})(load_policy("threshold:4"))
    with agents.Recorder(tmp_path, RULES, vs=policy) as run:
        assert run.log(0, policy).win_rate == pytest.approx(0.5)
