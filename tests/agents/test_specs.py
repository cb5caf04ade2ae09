import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO

import chase_env
from agents import ChaseVecEnv, load_policy
from agents.specs import parse_spec
from chase_env import ChaseVectorEnv, Rules
from tests.conftest import FIXTURES

MINE = """
from dataclasses import dataclass
from chase_env import CardRule, decode

@dataclass
class Low:
    limit: int = 7
    def swap_probability(self, observations):
        print("thinking")
        return decode(observations).card <= self.limit

instance = Low()
chart = CardRule("any", lambda card, given: card <= 7)

def function(observations):
    return decode(observations).card <= 7

class Needy:
    def __init__(self, argument): ...

number = 3
"""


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


@pytest.mark.parametrize(("handed", "swaps"), [(2, 1), (4, 1), (5, 0)])
def test_informed_passes_on_a_card_higher_than_one_it_gave_away(handed, swaps):
    env = chase_env.env()
    env.reset(options={"dealer": 4, "decks": [[handed, 4]]})
    env.step(1)
    assert load_policy("informed:6").swap_probability(env.last()[0][None]) == [swaps]


@pytest.mark.parametrize("name", ["Low", "low", "instance", "chart", "function"])
@pytest.mark.parametrize("folder", ["plain", "my agents", "café", "C:"])
def test_a_users_policy(chase, tmp_path, folder, name):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "mine.py").write_bytes(b"\xef\xbb\xbf" + MINE.replace("\n", "\r\n").encode())
    rows = chase("eval --json --players 3 threshold:7", Path(f"{folder}/mine.py:{name}")).rows
    assert rows[1]["agent"] == f"{folder}/mine.py:{name}"
    assert rows[1]["win_rate"] == pytest.approx(rows[0]["win_rate"], abs=1e-12)


@pytest.mark.parametrize(
    "source",
    [
        "def anything(x): return decode(x).card <= 7",
        "def low(observations): return decode(observations).card <= 7\ndef train(steps): ...\ndef main(): ...",
        "def card(observations): return decode(observations).card\nplay = lambda seen: card(seen) <= 7",
        "base = agents.load_policy('threshold:6')\ndef play(o): return base.swap_probability(o) + (o[:, 6] - o[:, 7])",
        "class A:\n    def swap_probability(self, o): return decode(o).card <= self.limit\nme = A()\nme.limit = 7",
    ],
)
def test_a_file_alone_names_its_one_policy(chase, source):
    Path("mine.py").write_text(f"import agents\nfrom chase_env import decode\n{source}")
    rows = chase("eval --json --players 2 threshold:7 mine.py").rows
    assert (rows[1]["agent"], rows[1]["win_rate"]) == ("mine.py", pytest.approx(rows[0]["win_rate"], abs=1e-12))


def test_a_windows_path_keeps_its_drive_letter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(r"C:\agents\mine.py").touch()
    shutil.copytree(FIXTURES / "format-1" / "ppo", r"D:\runs\é a")
    assert (parse_spec(r"C:\agents\mine.py:Low").path, parse_spec(r"D:\runs\é a").kind) == (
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
        ("mine.py", "could mean instance or chart or function; name one, as in mine.py:instance"),
        ("mine.py:High", "defines no 'High'; it has Low, instance, chart, function"),
        ("mine.py:Needy", "could not be made without arguments"),
        ("mine.py:number", "is not a policy"),
        ("coin.py:agent", "policy coin.py:agent gives different answers to the same observation"),
        ("typo.py:Agent", "SyntaxError"),
        ("exits.py:Agent", "SystemExit"),
        ("nan.py:agent", "policy nan.py:agent must return probabilities in [0, 1], got NaN"),
    ],
)
def test_a_bad_spec_is_one_clear_line(chase, spec, words):
    files = {
        "mine": MINE,
        "coin": "import random\nagent = lambda o: [random.random() < 0.5 for _ in o]",
        "typo": "def (",
        "exits": "raise SystemExit(3)",
        "nan": "agent = lambda o: o[:, 0] * float('nan')",
    }
    for name, source in files.items():
        Path(f"{name}.py").write_text(source)
    chase("eval", spec).refused(words)
    chase("train --out run --vs threshold:6", spec).refused("self" if spec == "self" else words)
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
