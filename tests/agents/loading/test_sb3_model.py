import json
import pickle
import shutil
import sys
import types
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

import chase_env
from agents import ChaseVecEnv, TabularEnv, as_policy, evaluate
from chase_env import ChaseVectorEnv, OneSeatEnv, Rules
from chase_env.game.observation import is_observation
from tests.conftest import FIXTURES, TINY_TABLE

TINY = Rules(2, 1)


def trained(algorithm, env, **options):
    options |= (
        {"buffer_size": 99, "learning_starts": 8} if algorithm in (DQN, QRDQN) else {"n_steps": 8, "batch_size": 32}
    )
    return algorithm("MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy", env, seed=0, **options).learn(64)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_zip_plays_with_its_own_statistics_or_is_refused(chase, algorithm):
    env, other = (VecNormalize(ChaseVecEnv(4, rules=TINY, opponents=vs)) for vs in ("threshold:6", "swap"))
    model = trained(algorithm, env)
    model.save("model")
    trained(algorithm, other).save("other")
    other.save("other_vecnormalize.pkl")
    chase("eval model", TINY_TABLE).refused("trained under VecNormalize", "no statistics beside it fit")
    env.save("anything.pkl")
    ran = chase("eval model --json", TINY_TABLE)
    assert ran.rows[0]["win_rate"] == pytest.approx(evaluate(model).win_rate, abs=1e-6)
    assert "anything.pkl" in ran.err


@pytest.mark.slow
def test_a_checkpoint_finds_the_statistics_of_its_own_moment(chase, caplog):
    saving = CheckpointCallback(200, ".", save_vecnormalize=True)
    PPO("MlpPolicy", VecNormalize(ChaseVecEnv(4, rules=TINY)), n_steps=200, n_epochs=1, batch_size=800).learn(
        2400, saving
    )
    assert "rl_model_vecnormalize_1600_steps.pkl" in chase("eval rl_model_1600_steps.zip", TINY_TABLE).err


@pytest.mark.slow
def test_a_pickle_beside_a_zip_is_never_run(chase):
    class Trap:
        def __reduce__(self):
            return Path("RunningMeanStd").touch, ()

    trained(PPO, VecNormalize(ChaseVecEnv(4, rules=TINY))).save("model")
    Path("vecnormalize.pkl").write_bytes(pickle.dumps(Trap()))
    chase("eval model.zip", TINY_TABLE).refused("VecNormalize")
    assert not Path("RunningMeanStd").exists()


def changed(change):
    return gymnasium.wrappers.TransformObservation(OneSeatEnv(rules=TINY), change, None)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: trained(PPO, VecFrameStack(ChaseVecEnv(4, rules=TINY), 3)), "plain observations"),
        (lambda: trained(PPO, VecFrameStack(ChaseVecEnv(4), 8)), "changed or stacked"),
        (lambda: trained(PPO, changed(lambda seen: 1 - seen)), "a wrapper had changed"),
        (lambda: trained(PPO, changed(lambda seen: seen * (np.arange(48) < 13))), "a wrapper had changed"),
    ],
)
def test_a_model_that_cannot_play_is_refused_for_the_true_reason(chase, make, words):
    model = make()
    model.save("model")
    chase("eval model.zip", TINY_TABLE).refused(words)
    with pytest.raises(ValueError, match=words):
        evaluate(model, rules=TINY)


@pytest.mark.slow
def test_a_network_class_that_cannot_be_imported_is_named(chase, monkeypatch):
    module = types.ModuleType("my_layers")
    module.Mine = type("Mine", (FlattenExtractor,), {"__module__": "my_layers"})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "my_layers", module)
        PPO("MlpPolicy", ChaseVecEnv(rules=TINY), policy_kwargs={"features_extractor_class": module.Mine}).save("model")
    chase("eval model.zip", TINY_TABLE).refused("cannot be imported", "my_layers")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model", "lr_0.5"])
def test_the_name_that_was_given_to_save(chase, name):
    model = trained(TRPO, ChaseVecEnv(4, rules=TINY))
    model.save(name)
    assert chase("eval --json", name, TINY_TABLE).rows[0]["win_rate"] == pytest.approx(
        evaluate(model).win_rate, abs=1e-6
    )


def test_a_zipped_run_folder_is_told_to_be_unzipped(chase):
    shutil.make_archive("run", "zip", FIXTURES / "format-1", "ppo")
    chase("eval run.zip").refused("is a zipped run folder; unzip it")


def test_every_seats_observations_are_ours_and_blanked_ones_are_not():
    env = chase_env.env(terminate="at_game_end")
    env.reset(seed=0)
    for agent in env.agent_iter():
        if env.terminations[agent]:
            break
        assert is_observation([env.observe(one) for one in env.agents])
        env.step(1)
    seen = ChaseVectorEnv(10).reset(seed=0)[0]
    assert is_observation(seen)
    seen[:, chase_env.observation_slices(5)["passed"]] = 0
    assert not is_observation(seen)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_that_was_loaded_and_saved_again_needs_its_statistics_named(chase, algorithm):
    env = VecNormalize(ChaseVecEnv(4, rules=TINY))
    trained(algorithm, env).save("first")
    env.save("vec.pkl")
    again = algorithm.load("first", env=env)
    truth = pytest.approx(evaluate(again).win_rate, abs=1e-6)
    again.save("again")
    chase("eval again.zip", TINY_TABLE).refused("VecNormalize", "--statistics vecnormalize.pkl")
    (row,) = chase("eval again.zip --statistics vec.pkl --json", TINY_TABLE).rows
    assert (row["agent"], row["win_rate"]) == ("again.zip", truth)
    for held in ("again.zip", algorithm.load("again")):
        assert evaluate(as_policy(held, statistics="vec.pkl"), rules=TINY).win_rate == truth
    assert chase("train --algo tabular --steps 1 --out run --vs again.zip --statistics vec.pkl", TINY_TABLE).status == 0
    assert (
        json.loads(Path("run/run.json").read_text())["opponents"]["members"][0]["name"]
        == "again.zip,statistics=vec.pkl"
    )
    assert chase("train --resume --out run").status == 0


@pytest.mark.slow
def test_a_live_model_that_has_lost_its_normalisation_is_refused_and_a_plain_one_is_not(chase):
    trained(PPO, VecNormalize(ChaseVecEnv(4, rules=TINY))).save("scaled")
    with pytest.raises(ValueError, match="statistics="):
        evaluate(PPO.load("scaled", env=ChaseVecEnv(4, rules=TINY)))
    model = trained(PPO, ChaseVecEnv(4, rules=TINY))
    model.set_env(ChaseVecEnv(4, rules=TINY))
    model.save("plain")
    assert evaluate("plain.zip", rules=TINY) == evaluate(model)


@pytest.mark.slow
def test_a_dqn_that_may_have_been_normalised_is_refused_until_the_user_says(chase):
    model = trained(DQN, ChaseVecEnv(4, rules=TINY))
    truth = evaluate(model)
    model.set_env(ChaseVecEnv(4, rules=TINY))
    model.save("model")
    chase("eval model.zip", TINY_TABLE).refused("no longer shows", "--statistics none")
    with pytest.raises(ValueError, match="statistics='none'"):
        evaluate(model)
    assert chase("eval model.zip --statistics none --json", TINY_TABLE).rows[0]["win_rate"] == truth.win_rate
    for held in ("model.zip,statistics=none", *(as_policy(one, statistics="none") for one in (model, "model.zip"))):
        assert evaluate(held, rules=TINY) == truth
    trained(DQN, VecNormalize(ChaseVecEnv(4, rules=TINY))).save("scaled")
    chase("eval scaled.zip --statistics none", TINY_TABLE).refused("was trained under VecNormalize")


@pytest.mark.slow
def test_a_zip_takes_features_and_they_may_be_a_dict(chase):
    def features(seen):
        return {"card": seen[..., :13], "rest": 1 - seen[..., 13:]}

    space = gymnasium.spaces.Dict(
        {"card": gymnasium.spaces.Box(0, 1, (13,)), "rest": gymnasium.spaces.Box(0, 1, (35,))}
    )
    env = gymnasium.wrappers.TransformObservation(OneSeatEnv(rules=TINY), features, space)
    model = PPO("MultiInputPolicy", env, seed=0)
    model.save("model")
    chase("eval model.zip", TINY_TABLE).refused("features")
    own = evaluate(lambda obs: model.predict(features(obs), deterministic=True), rules=TINY).win_rate
    for held in (model, "model.zip"):
        assert evaluate(as_policy(held, features=features, greedy=True), rules=TINY).win_rate == pytest.approx(own)


def test_a_model_of_numbered_states_plays_through_its_environment(chase):
    env = TabularEnv(rules=TINY)
    model = DQN("MlpPolicy", env, seed=0, buffer_size=9, policy_kwargs={"net_arch": []})
    model.save("model")
    chase("eval model.zip", TINY_TABLE).refused("it observes Discrete")
    advised = env.policy(lambda state: model.predict(state, deterministic=True))
    actions, _ = model.predict(np.arange(len(env.P)), deterministic=True)
    assert 0 < actions.mean() < 1
    assert evaluate(advised) == evaluate(env.policy(actions))


@pytest.mark.slow
def test_statistics_that_are_named_must_be_that_models(chase):
    trained(PPO, VecNormalize(ChaseVecEnv(4, rules=TINY))).save("model")
    VecNormalize(ChaseVecEnv(4)).save("five.pkl")
    chase("eval model.zip --statistics five.pkl", TINY_TABLE).refused(
        "five.pkl is not a VecNormalize of this model's 48"
    )
    chase("eval model.zip --statistics none.pkl", TINY_TABLE).refused("no file none.pkl")
    chase("eval pass --statistics five.pkl").refused("none is named")


@pytest.mark.slow
def test_another_wrapper_is_not_blamed_on_vecnormalize(chase):
    trained(DQN, changed(lambda seen: 1 - seen)).save("model")
    ran = chase("eval model.zip", TINY_TABLE)
    assert "VecNormalize" not in ran.err
    ran.refused("a wrapper had changed")


@pytest.mark.slow
def test_a_model_on_subprocesses_brings_their_rules_or_asks_for_them():
    env = make_vec_env("chase_env:chase_env/ChaseTheAce-v0", 2, env_kwargs={"rules": TINY}, vec_env_cls=SubprocVecEnv)
    model = PPO("MlpPolicy", env, seed=0)
    assert evaluate(model) == evaluate(model, rules=TINY)
    env.close()
    with pytest.raises(ValueError, match="pass rules="):
        evaluate(model)
    assert evaluate(model, rules=TINY).method == "exact"


@pytest.mark.slow
def test_a_compiled_policy_plays_as_the_plain_one(chase):
    model = PPO("MlpPolicy", ChaseVecEnv(rules=TINY), seed=0)
    plain = evaluate(model)
    model.policy = torch.compile(model.policy, backend="eager")
    model.save("model")
    assert evaluate(model) == evaluate("model.zip", rules=TINY) == plain
