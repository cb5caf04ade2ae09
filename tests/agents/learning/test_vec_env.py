import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from agents import ChaseVecEnv
from chase_env import ChaseVectorEnv, Rules, decode


def test_arguments_beside_an_environment_that_is_made_are_refused():
    with pytest.raises(ValueError, match="give players, nonsense to ChaseVectorEnv"):
        ChaseVecEnv(ChaseVectorEnv(2), players=3, nonsense=1)


def test_opponents_can_be_set_as_an_attribute():
    env = ChaseVecEnv(200, opponents="swap")
    env.set_attr("opponents", "pass")
    assert env.get_attr("opponents")[0] == "pass"
    view = decode(env.reset())
    assert np.array_equal(view["passed"].sum(axis=1), view.position)


@pytest.mark.parametrize(("name", "value"), [("rules", Rules(5, 1)), ("counters", 1), ("reward", "counter")])
def test_what_cannot_take_effect_is_refused(name, value):
    env = ChaseVecEnv(2)
    with pytest.raises(ValueError, match="cannot be changed"):
        env.set_attr(name, value)
    assert env.get_attr("rules") == [Rules()] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "make", [lambda: ChaseVecEnv(4, counters=1), lambda: make_vec_env("chase_env/ChaseTheAce-v0", 4)]
)
def test_stable_baselines3_gets_a_success_rate(make):
    model = PPO("MlpPolicy", make(), n_steps=256, n_epochs=1, seed=0).learn(1)
    assert set(model.ep_success_buffer) == {False, True}
