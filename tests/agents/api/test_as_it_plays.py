"""Every quicker route to an agent, and every copy of it, is held to the agent's own way to play."""

import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy

from agents import ChaseVecEnv, Recorder, as_policy, compare, evaluate, load_policy
from chase_env import CardRule, ChaseVectorEnv, InputError, OneSeatEnv, Rules, decode
from tests.players import torch_network

RULES = Rules(3, 2)


def exact(agent):
    score = evaluate(agent, rules=RULES)
    assert score.method == "exact"
    return pytest.approx(score.win_rate, abs=1e-6)


def by_predict(model, prepare=lambda seen: seen):
    return evaluate(lambda seen: model.predict(prepare(seen), deterministic=True), rules=RULES).win_rate


def untrained(algorithm, policy="MlpPolicy", env=None):
    options = {"buffer_size": 99} if algorithm in (DQN, QRDQN) else {"n_steps": 64}
    return algorithm(policy, env or ChaseVecEnv(2, rules=RULES), seed=0, **options)


def doubled(seen):
    return 2 * seen[..., :20] + 1


def on_features():
    space = gymnasium.spaces.Box(1, 3, (20,))
    return DummyVecEnv([lambda: gymnasium.wrappers.TransformObservation(OneSeatEnv(rules=RULES), doubled, space)])


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_features_and_statistics_are_applied_in_turn_and_never_guessed(tmp_path, algorithm):
    env = VecNormalize(on_features())
    model = untrained(algorithm, env=env).learn(64)
    model.save(saved := tmp_path / "model.zip")
    env.save(statistics := tmp_path / "scaling.pkl")
    truth = by_predict(model, lambda seen: env.normalize_obs(doubled(seen)))
    assert truth != exact(lambda seen: model.predict(doubled(seen), deterministic=True))
    for held in (model, saved, algorithm.load(saved)):
        with pytest.raises(InputError, match=r"VecNormalize.*statistics"):
            as_policy(held, features=doubled)
        for named in (env, statistics):
            assert truth == exact(as_policy(held, features=doubled, statistics=named, greedy=True))
    plain = untrained(algorithm, env=on_features()).learn(64)
    plain.save(saved)
    for held in (plain, saved):
        assert by_predict(plain, doubled) == exact(as_policy(held, features=doubled, greedy=True))


def keeping_high_cards(kind):
    class Shielded(kind):
        def _predict(self, observation, *arguments, **options):
            answer = super()._predict(observation, *arguments, **options)
            is_low = observation[:, :13].sum(dim=1) <= 9
            return (answer[0] * is_low, answer[1]) if isinstance(answer, tuple) else answer * is_low

    return Shielded


@pytest.mark.parametrize(("algorithm", "kind"), [(DQN, DQNPolicy), (PPO, ActorCriticPolicy)])
def test_a_policy_with_its_own_predict_plays_by_it_everywhere(tmp_path, algorithm, kind):
    model = untrained(algorithm, keeping_high_cards(kind))
    model.save(tmp_path / "model.zip")
    truth = by_predict(model)
    assert truth != exact(as_policy(untrained(algorithm), greedy=True))
    with Recorder(tmp_path / "run", RULES) as run:
        run.log(0, model)
    for held in (model, model.policy, tmp_path / "model.zip", tmp_path / "run", as_policy(model, frozen=True)):
        assert truth == exact(held)
    seen = ChaseVectorEnv(500, rules=RULES).reset(seed=0)[0]
    assert np.array_equal(as_policy(model).swap_probability(seen), model.predict(seen, deterministic=True)[0])


def test_a_recurrent_policy_with_its_own_predict_plays_by_it():
    kind = keeping_high_cards(RecurrentActorCriticPolicy)
    model = RecurrentPPO(kind, ChaseVecEnv(2, rules=RULES), seed=0, policy_kwargs={"lstm_hidden_size": 8})
    assert evaluate(model, games=500) == evaluate(as_policy(model, greedy=True), games=500)
    assert evaluate(model, games=500) != evaluate("random", rules=RULES, games=500)


def test_a_model_that_has_its_own_predict_or_no_distribution_plays_by_predict():
    class Contrary(DQN):
        def predict(self, *arguments, **options):
            return 1 - super().predict(*arguments, **options)[0], None

    for model in (Contrary("MlpPolicy", ChaseVecEnv(2, rules=RULES), buffer_size=9, seed=0), untrained(QRDQN)):
        assert by_predict(model) == exact(model)


def test_a_bare_policy_plays_as_its_model():
    model = untrained(PPO)
    assert evaluate(model).win_rate == exact(model.policy)


class Masking(OneSeatEnv):
    def action_masks(self):
        return np.array([True, decode(self._game.observe("player_0")).card < 13])


class Reversing(VecEnvWrapper):
    def step_async(self, actions):
        self.venv.step_async(1 - actions)

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        return self.venv.step_wait()


@pytest.mark.parametrize(
    ("algorithm", "make"),
    [
        (MaskablePPO, lambda: ActionMasker(OneSeatEnv(rules=RULES), lambda env: np.array([True, False]))),
        (MaskablePPO, lambda: Masking(rules=RULES)),
        (PPO, lambda: gymnasium.wrappers.TransformAction(OneSeatEnv(rules=RULES), lambda action: 1 - action, None)),
        (DQN, lambda: Reversing(ChaseVecEnv(2, rules=RULES))),
    ],
)
def test_a_model_whose_environment_masks_or_changes_actions_is_refused(algorithm, make):
    with pytest.raises(InputError, match="masks or changes its actions"):
        evaluate(untrained(algorithm, env=make()))


def test_our_own_mask_and_a_mask_that_is_not_used_change_nothing():
    for algorithm, env in [(MaskablePPO, None), (MaskablePPO, OneSeatEnv(rules=RULES)), (PPO, Masking(rules=RULES))]:
        model = untrained(algorithm, env=env)
        assert by_predict(model) == exact(as_policy(model, greedy=True))


def test_a_replaced_distribution_is_stored_as_it_plays(tmp_path):
    class Cold(CategoricalDistribution):
        def proba_distribution(self, action_logits):
            return super().proba_distribution(500 * action_logits)

    model = untrained(PPO)
    warm = evaluate(model).win_rate
    model.policy.action_dist = Cold(2)
    with Recorder(tmp_path, RULES) as run:
        run.log(0, model)
    assert warm != evaluate(model).win_rate == exact(tmp_path)


def test_no_code_is_offered_for_a_module_without_forward():
    module = torch.nn.Module()
    module.actor = torch_network(3)
    with pytest.raises(InputError, match=r"no forward method.*docs/own-learner.md") as refusal:
        as_policy(module, outputs="logits")
    assert "actor" not in str(refusal.value)


def test_a_card_rule_whose_method_was_replaced_plays_by_that():
    rule = CardRule("mine", lambda card, given: 0)
    rule.swap_probability = lambda seen: decode(seen).card <= 7
    assert evaluate("threshold:7", rules=RULES).win_rate == exact(rule)


def test_a_frozen_copy_that_has_lost_something_is_refused():
    class Forgetful:
        cutoff = 0

        def swap_probability(self, seen):
            return decode(seen).card <= self.cutoff

        def __getstate__(self):
            return {}

    policy = Forgetful()
    policy.cutoff = 7
    with pytest.raises(InputError, match="a copy of Forgetful plays otherwise"):
        as_policy(policy, frozen=True)


READS_UNSEEN = """
import os
from chase_env import decode
cutoff = os.path.getsize("data") if os.path.exists("data") else 0  # Python opens no file, as in torch.jit.load.
def policy(obs):
    return decode(obs).card <= cutoff
"""


@pytest.mark.slow
def test_a_pickled_file_plays_as_it_did_or_is_refused(tmp_path):
    (tmp_path / "policy.py").write_text(READS_UNSEEN)
    (tmp_path / "data").write_text("7 bytes")
    pickled = pickle.dumps(load_policy(tmp_path / "policy.py"))
    assert evaluate("threshold:7", rules=RULES).win_rate == exact(pickle.loads(pickled))
    (tmp_path / "data").unlink()
    with pytest.raises(InputError, match="plays otherwise than when it was first loaded"):
        evaluate(pickle.loads(pickled), rules=RULES)


class Tiring:
    state_size = 1

    def __init__(self, late_cutoff):
        self.late_cutoff = late_cutoff

    def step(self, seen, states):
        return decode(seen).card <= np.where(states[:, 0] < 16, 7, self.late_cutoff), states + 1


def test_opponents_that_are_objects_must_agree_in_name_and_through_whole_games(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 1000)
    with Recorder(tmp_path, Rules(2, 20), vs=Tiring(7), keep_policy=False) as run:
        run.log(0, "threshold:6")
    assert compare(tmp_path, tmp_path, vs=Tiring(7)).difference == 0
    for other in (Tiring(13), as_policy(Tiring(7), name="another")):
        with pytest.raises(InputError, match="recorded no score against"):
            compare(tmp_path, "pass", vs=other)


@pytest.mark.parametrize("size", [6400, 65_536])
def test_a_large_state_takes_little_memory(size):
    policy = as_policy(lambda seen, states: (decode(seen).card <= 7, states), state_size=size)
    tracemalloc.start()
    score = evaluate(policy, games=100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert score == evaluate("threshold:7", games=100)
    assert peak < 300e6


def test_a_users_object_is_inspected_once():
    class Counting:
        looks = 0

        @property
        def players(self):
            Counting.looks += 1

        def swap_probability(self, seen):
            return decode(seen).card <= 7

    evaluate(Counting(), rules=RULES)
    assert Counting.looks == 1
