"""A score is of the agent that was named."""

import pickle
import shutil
import sys
import threading
import types
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import chase_env
from agents import AnswerKey, ChaseVecEnv, as_policy, evaluate, exploitability, load_policy
from chase_env import ChaseVectorEnv, OneSeatEnv, Rules, decode
from chase_env.game.observation import is_observation
from tests.conftest import FIXTURES
from tests.players import Opaque

RULES, S = Rules(2, 1), "--players 2 --counters 1"
PLAY = """
from chase_env import decode
{top}
def play(observations):
    {inside}
    return decode(observations).card <= CUTOFF
"""
WAYS_TO_IMPORT = {
    "at the top": ("from config import CUTOFF", "", "config.py"),
    "inside": ("", "from config import CUTOFF", "config.py"),
    "by name": ("import importlib", "CUTOFF = importlib.import_module('config').CUTOFF", "config.py"),
    "from a folder": ("", "from parts.config import CUTOFF", "parts/config.py"),
    "by its own path": (
        "import sys; sys.path.append(__file__[:-9] + 'lib')",
        "from config import CUTOFF",
        "lib/config.py",
    ),
}


def rate(limit):
    return pytest.approx(evaluate(f"threshold:{limit}", rules=RULES).win_rate, abs=1e-12)


def write_policy(folder, limit, way="inside"):
    top, inside, config = WAYS_TO_IMPORT[way]
    Path(folder, config).parent.mkdir(parents=True, exist_ok=True)
    Path(folder, config).write_text(f"CUTOFF = {limit}")
    Path(folder, "policy.py").write_text(PLAY.format(top=top, inside=inside))


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS_TO_IMPORT)
def test_each_file_has_its_own_neighbours_as_they_are_now(chase, monkeypatch, way):
    mine = types.ModuleType("config")
    mine.CUTOFF, mine.__file__ = 12, "config.py"
    monkeypatch.setitem(sys.modules, "config", mine)
    path = list(sys.path)
    write_policy("a", 2, way)
    for limit in (7, 9):  # An edit within the second, to a file of the same length.
        write_policy("b", limit, way)
        rows = chase("eval a/policy.py b/policy.py --json", S).rows
        assert [row["win_rate"] for row in rows] == [rate(2), rate(limit)]
    assert (sys.modules["config"], sys.path, "parts" in sys.modules) == (mine, path, False)


def test_an_environment_with_a_files_opponent_pickles_as_it_was(chase):
    write_policy("a", 2)
    env = OneSeatEnv(opponents=load_policy("a/policy.py"), counters=9)
    env.reset(seed=0, options={"dealer": 0})
    stored = pickle.dumps(env)
    write_policy("a", 11)
    twin = pickle.loads(stored)
    assert np.array_equal(*([each.step(0)[0] for _ in range(8)] for each in (env, twin)))


def trained(algorithm, env, **options):
    options |= (
        {"buffer_size": 99, "learning_starts": 8} if algorithm in (DQN, QRDQN) else {"n_steps": 8, "batch_size": 32}
    )
    return algorithm("MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy", env, seed=0, **options).learn(64)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_zip_plays_with_its_own_statistics_or_is_refused(chase, algorithm):
    env, other = (VecNormalize(ChaseVecEnv(4, rules=RULES, opponents=vs)) for vs in ("threshold:6", "swap"))
    model = trained(algorithm, env)
    model.save("model")
    trained(algorithm, other).save("other")
    other.save("other_vecnormalize.pkl")
    chase("eval model", S).refused("trained under VecNormalize", "no statistics beside it fit")
    env.save("anything.pkl")
    ran = chase("eval model --json", S)
    assert ran.rows[0]["win_rate"] == pytest.approx(evaluate(model).win_rate, abs=1e-6)
    assert "anything.pkl" in ran.err


@pytest.mark.slow
def test_a_checkpoint_finds_the_statistics_of_its_own_moment(chase, caplog):
    saving = CheckpointCallback(200, ".", save_vecnormalize=True)
    PPO("MlpPolicy", VecNormalize(ChaseVecEnv(4, rules=RULES)), n_steps=200, n_epochs=1, batch_size=800).learn(
        2400, saving
    )
    assert "rl_model_vecnormalize_1600_steps.pkl" in chase("eval rl_model_1600_steps.zip", S).err


@pytest.mark.slow
def test_a_pickle_beside_a_zip_is_never_run(chase):
    class Trap:
        def __reduce__(self):
            return Path("RunningMeanStd").touch, ()

    trained(PPO, VecNormalize(ChaseVecEnv(4, rules=RULES))).save("model")
    Path("vecnormalize.pkl").write_bytes(pickle.dumps(Trap()))
    chase("eval model.zip", S).refused("VecNormalize")
    assert not Path("RunningMeanStd").exists()


def changed(change):
    return gymnasium.wrappers.TransformObservation(OneSeatEnv(rules=RULES), change, None)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: trained(PPO, VecFrameStack(ChaseVecEnv(4, rules=RULES), 3)), "frame stack of 3"),
        (lambda: trained(PPO, VecFrameStack(ChaseVecEnv(4), 8)), "frame stack of 8"),
        (lambda: trained(PPO, changed(lambda seen: 1 - seen)), "a wrapper had changed"),
        (lambda: trained(PPO, changed(lambda seen: seen * (np.arange(48) < 13))), "a wrapper had changed"),
        (lambda: trained(RecurrentPPO, ChaseVecEnv(4, rules=RULES)), "is recurrent"),
        (lambda: trained(QRDQN, ChaseVecEnv(4, rules=RULES)), "a model of QRDQN"),
    ],
)
def test_a_model_that_cannot_play_is_refused_for_the_true_reason(chase, make, words):
    model = make()
    model.save("model")
    chase("eval model.zip", S).refused(words)
    with pytest.raises(ValueError, match=words):
        evaluate(model, rules=RULES)


@pytest.mark.slow
def test_a_network_class_that_cannot_be_imported_is_named(chase, monkeypatch):
    module = types.ModuleType("my_layers")
    module.Mine = type("Mine", (FlattenExtractor,), {"__module__": "my_layers"})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "my_layers", module)
        PPO("MlpPolicy", ChaseVecEnv(rules=RULES), policy_kwargs={"features_extractor_class": module.Mine}).save(
            "model"
        )
    chase("eval model.zip", S).refused("cannot be imported", "my_layers")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["model", "lr_0.5"])
def test_the_name_that_was_given_to_save(chase, name):
    model = trained(TRPO, ChaseVecEnv(4, rules=RULES))
    model.save(name)
    assert chase("eval --json", name, S).rows[0]["win_rate"] == pytest.approx(evaluate(model).win_rate, abs=1e-6)


def test_a_zipped_run_folder_is_told_to_be_unzipped(chase):
    shutil.make_archive("run", "zip", FIXTURES / "format-1", "ppo")
    chase("eval run.zip").refused("is a zipped run folder; unzip it")


def batch_norm():
    layers = torch.nn.Sequential(
        torch.nn.Linear(48, 1), torch.nn.BatchNorm1d(1), torch.nn.Sigmoid(), torch.nn.Flatten(0)
    )
    return lambda seen: layers(torch.from_numpy(seen))


def counting(patience):
    calls = []
    return lambda seen: calls.append(0) or decode(seen).card <= (6 if len(calls) < patience else 9)


@pytest.mark.parametrize("games", [None, 500])
@pytest.mark.parametrize(
    "make",
    [batch_norm, lambda: lambda seen: decode(seen).card < np.median(decode(seen).card), lambda: counting(17)],
    ids=["batch norm", "median", "calls"],
)
def test_a_policy_that_depends_on_the_batch_or_on_earlier_calls_is_caught(make, games):
    for agent, vs in ((make(), "pass"), ("pass", make())):
        with pytest.raises(ValueError, match=r"another batch|earlier calls"):
            evaluate(agent, vs, Rules(2, 2), games=games)


def test_a_loaded_policy_brings_its_rules_as_its_name_does():
    run = FIXTURES / "format-1" / "ppo"
    for held in (load_policy(run), as_policy(run, name="mine"), load_policy(run / "model.zip"), run / "model.zip"):
        assert evaluate(held).win_rate == pytest.approx(evaluate(run).win_rate, abs=1e-6)
        assert exploitability(held) == pytest.approx(exploitability(run), abs=1e-6)
    cuckoo = Rules.from_preset("cuckoo", players=3)
    assert evaluate(load_policy("best", cuckoo)).win_rate == pytest.approx(evaluate("best", rules=cuckoo).win_rate)


@pytest.mark.parametrize("wrap", [Opaque, lambda rule: rule], ids=["object", "chart"])
def test_a_key_keeps_its_opponent_as_it_was(wrap):
    rule = load_policy("informed:3")
    key, expected = AnswerKey(RULES, wrap(rule)), AnswerKey(RULES, "informed:3")
    rule.chart[:] = 1
    assert key.win_rates(["pass", "best"]) == pytest.approx(expected.win_rates(["pass", "best"]), abs=1e-12)


def test_a_key_notices_a_change_in_an_opponent_that_it_cannot_copy():
    opponent = Opaque(load_policy("informed:3"))
    opponent.lock = threading.Lock()
    key = AnswerKey(RULES, opponent)
    key.optimum()
    opponent.policy = load_policy("swap")
    seen = ChaseVectorEnv(rules=RULES).reset()[0]
    for ask in (key.optimum, lambda: key.win_rate("pass"), lambda: key.chances(seen)):
        with pytest.raises(ValueError, match="has changed since it was first asked"):
            ask()


def test_trying_a_policy_out_asks_no_more_of_it_than_playing_would():
    key = AnswerKey(RULES, "threshold:6")

    def squeezed(seen):  # It has no answer at a turn that these opponents never bring about.
        return (key.risks(seen)[:, :1] * 0 + (decode(seen).card[:, None] <= 7)).squeeze()

    assert evaluate(squeezed, rules=RULES).win_rate == rate(7)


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
