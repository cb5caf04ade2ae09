"""Agents from other libraries are scored, or refused with advice that works."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from agents import as_policy, evaluate
from chase_env import InputError, OneSeatEnv, Rules, decode, observation_slices
from chase_env.game.observation import observation_size
from tests.players import torch_network

RULES = Rules(3, 2)
FORKED = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "fork"}}


def win_rate(agent):
    return pytest.approx(evaluate(agent, rules=RULES).win_rate, abs=1e-6)


class Fragile:
    """As a Keras model on JAX does, it stops working once it has been given input of the wrong shape."""

    def __init__(self):
        self.is_broken = False

    def __call__(self, observations):
        self.is_broken |= observations.shape[1:] != (observation_size(3),)
        assert not self.is_broken
        return decode(observations).card <= 7


@pytest.mark.parametrize("frozen", [False, True])
def test_a_function_that_answers_batches_is_given_nothing_else(frozen):
    model = Fragile()
    assert evaluate(as_policy(model, frozen=frozen), rules=RULES).win_rate == win_rate("threshold:7")
    assert not model.is_broken


@pytest.mark.parametrize("memory", [None, "round"])
def test_a_users_code_is_never_asked_about_more_than_a_few_thousand_turns_at_once(few_games, memory):
    batches = []

    def policy(observations):
        batches.append(len(observations))
        return decode(observations).card <= 7

    evaluate(as_policy(policy, memory=memory), rules=Rules(4))
    assert max(batches) == 2048


@pytest.mark.slow
@pytest.mark.parametrize("inside_a_function", [False, True])
def test_a_compiled_network_at_the_wrong_table_gets_the_one_line_of_a_plain_one(capfd, inside_a_function):
    compiled = torch.compile(torch_network(3))
    policy = (lambda seen: compiled(torch.from_numpy(seen))) if inside_a_function else compiled
    with pytest.raises(InputError, match=r"(made for|a table of) 3 players"):
        evaluate(as_policy(policy, outputs="logits"))
    assert capfd.readouterr().err == ""


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_a_scripted_network_at_the_wrong_table_gets_one_line_with_the_cause():
    with pytest.raises(InputError, match=r"^[^\n]*cannot be multiplied[^\n]*fits a table of 3 players"):
        evaluate(as_policy(torch.jit.script(torch_network(3)), outputs="logits"), rules=Rules(7, 1))


@pytest.mark.slow
def test_a_torchrl_actor_is_told_to_hand_over_its_network():
    from torchrl.modules import QValueActor

    network = torch_network(3)
    actor = QValueActor(network, in_keys=["observation"], action_space="categorical")
    for outputs in (None, "values"):
        with pytest.raises(InputError, match="the plain network that you built it from"):
            as_policy(actor, outputs=outputs)
    by_the_actor = as_policy(lambda seen: actor(torch.from_numpy(seen))[0], batched=True)
    assert evaluate(as_policy(network, outputs="values"), rules=RULES).win_rate == win_rate(by_the_actor)


def test_a_policy_of_masked_observations_gets_advice_that_works():
    def policy(seen):
        return int(seen["action_mask"][1] and decode(seen["observation"]).card <= 7)

    with pytest.raises(InputError, match="not the dicts of action_mask=True") as refusal:
        evaluate(policy, rules=RULES)
    advice = str(refusal.value).partition("write agents.")[2]
    followed = eval(advice, {"as_policy": as_policy, "agent": policy, "np": np})
    assert evaluate(followed, rules=RULES).win_rate == win_rate("threshold:7")


@pytest.mark.parametrize("kind", ["LinearPolicy", "MlpPolicy"])
def test_the_zip_of_ars_plays_as_the_model_does(tmp_path, kind):
    model = ARS(kind, OneSeatEnv(rules=RULES), zero_policy=False, seed=0)
    model.save(tmp_path / "ars.zip")
    assert evaluate(tmp_path / "ars.zip", rules=RULES).win_rate == win_rate(model)


def blanked(observation, parts=("given", "comparison")):
    observation = observation.copy()
    for part in parts:
        observation[observation_slices(3)[part]] = 0
    return observation


class BlanksInStep(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = super().step(action)
        return blanked(observation), *rest


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_whose_wrapper_blanks_some_inputs_is_refused_whatever_it_saw_last(algorithm, seed):
    options = {"n_steps": 64, "n_epochs": 1} if algorithm is PPO else {}
    model = algorithm("MlpPolicy", BlanksInStep(OneSeatEnv(rules=RULES)), seed=seed, **options).learn(64)
    with pytest.raises(InputError, match="a wrapper had changed"):
        evaluate(model)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, FORKED], ids=["here", "forked"])
def test_an_observation_wrapper_is_refused_before_any_training_unless_it_changes_nothing(options):
    def blanking(env):
        return gymnasium.wrappers.TransformObservation(env, lambda seen: blanked(seen, ["showed_king"]), None)

    def model_under(wrapper):
        return PPO("MlpPolicy", make_vec_env(lambda: OneSeatEnv(rules=RULES), wrapper_class=wrapper, **options))

    with pytest.raises(InputError, match="a wrapper had changed"):
        evaluate(model_under(blanking))
    assert evaluate(model_under(gymnasium.wrappers.FlattenObservation)).method == "exact"


@pytest.mark.slow
def test_a_mask_in_another_process_is_refused_unless_it_is_ours():
    def model_under(wrapper):
        env = make_vec_env(
            "chase_env:chase_env/ChaseTheAce-v0", env_kwargs={"rules": RULES}, wrapper_class=wrapper, **FORKED
        )
        return MaskablePPO("MlpPolicy", env)

    with pytest.raises(InputError, match="masks or changes its actions"):
        evaluate(model_under(lambda env: ActionMasker(env, lambda _: np.array([True, False]))))
    assert evaluate(model_under(None)).method == "exact"
