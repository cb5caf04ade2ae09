import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import A2C, DQN, PPO

import chase_env
from agents import (
    ChaseVecEnv,
    evaluate,
    load_policy,
)
from agents.loading.specs import parse_spec
from chase_env import ChaseVectorEnv, InputError, Rules
from tests.conftest import FIXTURES
from tests.policy_files import MINE
from tests.processes import posix_only
from tests.stored_files import STORED_RUNS


def test_a_path_is_never_taken_for_a_word(chase):
    shutil.copytree(FIXTURES / "format-1" / "ppo", "best")
    assert evaluate(Path("best")) == evaluate(FIXTURES / "format-1" / "ppo")


@settings(max_examples=300)
@given(st.sampled_from(["threshold:6", "informed:8,7", "random", str(STORED_RUNS[0])]), st.data())
def test_a_damaged_spec_means_the_same_or_is_quoted_with_the_cause(spec, data):
    at = data.draw(st.integers(0, len(spec)))
    typed = spec[:at] + data.draw(st.text(" :,~\\\0\n\t-é²٣%*", min_size=1, max_size=3)) + spec[at:]
    try:
        assert parse_spec(typed).form == parse_spec(spec).form
        assert "".join(load_policy(typed).name.split()) == spec
    except InputError as error:
        assert typed.strip() in str(error) or repr(typed.strip()[:40])[1:-1] in str(error)


@pytest.fixture(scope="module")
def observations():
    return ChaseVectorEnv(400).reset(seed=0)[0]


@pytest.mark.parametrize(
    ("spec", "limit"),
    [("threshold:0", 0), (" Threshold : 6 ", 6), ("THRESHOLD:a", 1), ("threshold:q", 12), ("swap", 13)],
)
def test_specs_forgive_case_and_spaces(observations, spec, limit):
    assert np.array_equal(
        load_policy(spec).swap_probability(observations), chase_env.decode(observations).card <= limit
    )


@posix_only  # Where these are plain names, and so can be made in a temporary folder.
def test_a_windows_path_keeps_its_drive_letter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(r"C:\agents\mine.py").touch()
    shutil.copytree(FIXTURES / "format-1" / "ppo", r"D:\runs\é a")
    assert (parse_spec(r"C:\agents\mine.py:Low").path, parse_spec(r"D:\runs\é a").form) == (
        Path(r"C:\agents\mine.py"),
        "run",
    )


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("treshold:7", "did you mean threshold:7?"),
        ("threshold", "needs a rank from 0 to 13"),
        ("threshold:14", "needs a rank from 0 to 13"),
        ("informed:6.5", "needs a rank from 0 to 13"),
        ("zzz", "a spec is one of random"),
        ("self", "for training only"),
        ("runs/none", "no run folder runs/none"),
        ("~nobody-here/run", "no run folder ~nobody-here/run"),
        (".", "not a run folder"),
        ("none.zip", "no file none.zip"),
        ("none.py:Agent", "no file none.py"),
        (
            "mine.py",
            "defines no 'policy'; it has Low, instance, chart, function, Needy: call your agent policy",
        ),
        ("mine.py:High", "defines no 'High'; it has Low, instance, chart, function"),
        ("mine.py:Needy", "could not be made without arguments"),
        ("mine.py:number", "is not a policy"),
        ("net.pt", "not the code that plays them"),
        *((name, "not the code that plays them") for name in ("net.ckpt", "net.zip", "net.pth.tar", "net")),
        ("notes.txt", "neither a Python file nor a Stable-Baselines3 model"),
        ("q.npy", "not the code that plays them"),
        ("q.pkl", "not the code that plays them"),
        ("typo.py:Agent", "SyntaxError"),
        ("exits.py:Agent", "SystemExit"),
        ("nan.py:agent", "policy nan.py:agent must return probabilities in [0, 1], got NaN"),
    ],
)
@pytest.mark.slow
def test_a_bad_spec_is_one_clear_line(chase, spec, words):
    files = {
        "mine": MINE,
        "typo": "def (",
        "exits": "raise SystemExit(3)",
        "nan": "agent = lambda o: o[:, 0] * float('nan')",
    }
    for name, source in files.items():
        Path(f"{name}.py").write_text(source)
    for name in ("net.pt", "net.ckpt", "net.zip", "net.pth.tar"):
        torch.save(torch.nn.Linear(76, 2).state_dict(), name)
    Path("notes.txt").write_text("7")
    np.save("q.npy", np.zeros((13, 2)))
    Path("q.pkl").write_bytes(pickle.dumps({}))
    chase("eval", spec).refused(words)
    if ".py:" not in spec:
        chase("train --out run --field threshold:6", spec).refused("self" if spec == "self" else words)
        assert not Path("run").exists()


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_a_zip_plays_as_its_model_and_loading_reseeds_nothing(tmp_path, observations, algorithm):
    model = algorithm("MlpPolicy", ChaseVecEnv(2), seed=3, **({"buffer_size": 10} if algorithm is DQN else {}))
    model.save(tmp_path / "model.zip")

    def draws():
        return random.random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002

    model.set_random_seed(11)
    expected = draws()
    model.set_random_seed(11)
    chances = load_policy(str(tmp_path / "model.zip")).swap_probability(observations)
    assert draws() == expected
    assert np.array_equal(chances > 0.5, model.predict(observations, deterministic=True)[0])
    assert ((chances > 0.4) & (chances < 0.6)).all() == (algorithm is not DQN)
    with pytest.raises(ValueError, match=r"model\.zip was made for 5 players and this table has 6"):
        load_policy(str(tmp_path / "model.zip"), Rules(6))


def test_a_zip_from_another_game_is_refused(chase):
    PPO("MlpPolicy", "CartPole-v1").save("pole.zip")
    chase("eval pole.zip").refused("pole.zip was not trained on Chase the Ace")
