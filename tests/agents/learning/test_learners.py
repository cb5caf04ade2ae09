import json
import platform
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from agents import ChaseVecEnv, Settings, evaluate, load_policy, train
from agents.learning.experience import EverySeat, Turns
from agents.learning.self_play import seat_advantages
from agents.runs.curve import read_curve
from chase_env import ChaseVectorEnv, EverySeatEnv, Field, Rules, decode
from tests.processes import CHASE

SMALL = Rules(3, 2)
QUICK = {
    "ppo": {"steps": 250_000, "tables": 256, "batch_size": 1024, "hidden": (32,)},
    "dqn": {"steps": 250_000, "tables": 256, "batch_size": 512, "hidden": (32,), "learning_rate": 0.01},
    "tabular": {"steps": 1_000_000},
}
TINY = {"steps": 4000, "tables": 64}
NEW_LEARNER = """
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from agents.learning.config import About, Config
from agents.learning.learner import Learner
from chase_env import decode

@dataclass(frozen=True, kw_only=True)
class ClimberConfig(Config):
    ceiling: Annotated[int, About("Where it stops.", 1, 13)] = 3

class Climber(Learner[ClimberConfig]):
    config_type = ClimberConfig
    limit = 0
    def learn(self, done):
        self.limit = min(self.limit + 1, self.config.ceiling)
        return 1
    def policy(self):
        return lambda observations: decode(observations).card <= self.limit
    def state(self):
        return {"limit": np.array(self.limit)}
    def restore(self, state):
        self.limit = int(state["limit"])
"""


@pytest.fixture(autouse=True)
def few_points(monkeypatch):
    monkeypatch.setattr("agents.learning.training.QUICK_POINTS", 6)


@pytest.fixture(scope="module")
def quick_run(tmp_path_factory):
    """Gives a learner's folder and its result, and trains each only once."""

    @cache
    def run(algo):
        folder = tmp_path_factory.mktemp(algo)
        return folder, *train(folder, Settings(algo=algo, **QUICK[algo]), SMALL).results

    return run


@pytest.mark.slow
@pytest.mark.parametrize(("algo", "algorithm"), [("ppo", PPO), ("dqn", DQN)])
def test_the_zip_trains_on_at_one_table_without_forgetting(quick_run, algo, algorithm):
    folder, result = quick_run(algo)
    before = result.score.win_rate
    model = algorithm.load(folder / "model.zip", ChaseVecEnv(rules=SMALL, reward="counter")).learn(1024)
    assert evaluate(model).win_rate > before - 0.01


@pytest.mark.slow
def test_runs_in_threads_give_the_weights_of_their_seeds(tmp_path):
    def weights(name, seed):
        train(tmp_path / name, Settings(seed=seed, steps=6000, tables=64), Rules(2, 1))
        assert json.loads((tmp_path / name / "run.json").read_text())["seed"] == seed
        return (tmp_path / name / "weights.npz").read_bytes()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(weights, "ab", (1, 2))) == [weights("c", 1), weights("d", 2)]


@pytest.mark.slow
@pytest.mark.parametrize("algo", QUICK)
def test_each_algorithm_learns_to_beat_the_best_threshold(quick_run, algo):
    _, result = quick_run(algo)
    assert result.score.method == "exact"
    assert result.yardsticks.headroom(result.score.win_rate) > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("algo", QUICK)
def test_each_algorithm_learns_by_self_play(tmp_path, algo):
    (result,) = train(tmp_path, Settings(algo=algo, vs="self", **QUICK[algo]), SMALL).results
    assert result.exploitability < 0.012  # threshold:6 has 0.030.


@pytest.mark.slow
@pytest.mark.parametrize("vs", ["threshold:6", "self"])
@pytest.mark.parametrize("algo", QUICK)
def test_each_algorithm_learns_from_the_win_reward(tmp_path, algo, vs):
    (result,) = train(tmp_path, Settings(algo=algo, vs=vs, reward="win", **QUICK[algo]), Rules(2, 2)).results
    assert result.score.win_rate > 0.5  # Random play wins 0.28.


@pytest.mark.slow
@pytest.mark.parametrize("vs", ["threshold:6", "self", Field(["random", "informed:5"])])
@pytest.mark.parametrize("algo", QUICK)
def test_the_same_seed_gives_the_same_weights_and_curve(tmp_path, algo, vs):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(tmp_path / name, Settings(algo=algo, vs=vs, seed=seed, **TINY), Rules(2, 2))
    a, b, c = ((tmp_path / name / "weights.npz").read_bytes() for name in "abc")
    assert a == b != c
    a, b = ([replace(point, seconds=0) for point in read_curve(tmp_path / name / "curve.csv")] for name in "ab")
    assert a == b


@pytest.mark.slow
def test_training_leaves_the_callers_generators_and_threads_alone(tmp_path):
    def state():
        return random.getstate(), np.random.get_state()[1].tobytes(), torch.get_rng_state().tolist()  # noqa: NPY002

    before, threads = state(), torch.get_num_threads()
    torch.set_num_threads(3)
    train(tmp_path, Settings(**TINY), SMALL)
    after = state(), torch.get_num_threads()
    torch.set_num_threads(threads)
    assert after == (before, 3)


@pytest.mark.slow
@pytest.mark.parametrize("vs", ["threshold:6", "self"])
@pytest.mark.parametrize(("algo", "algorithm"), [("ppo", PPO), ("dqn", DQN)])
def test_the_zip_and_the_weights_are_one_policy(tmp_path, algo, algorithm, vs):
    train(tmp_path, Settings(algo=algo, vs=vs, **TINY), SMALL)
    observations, _ = ChaseVectorEnv(300, rules=SMALL).reset(seed=0)
    chances = load_policy(str(tmp_path)).swap_probability(observations)
    assert load_policy(str(tmp_path / "model.zip")).swap_probability(observations) == pytest.approx(chances, abs=1e-4)
    actions, _ = algorithm.load(tmp_path / "model.zip").predict(observations, deterministic=True)
    assert np.array_equal(actions, chances > 0.5)


@pytest.mark.slow
def test_a_run_records_itself_and_ends_beside_the_yardsticks(chase):
    ran = chase("train --algo tabular --players 3 --steps 200000 --seed 4 --field threshold:6 pass --out a")
    record = json.loads(Path("a/run.json").read_text())
    assert (record["format"], record["rules"]["players"], record["seed"]) == (4, 3, 4)
    assert {"numpy", "stable-baselines3", "chase-the-ace"} <= record["versions"].keys()
    assert record["processor"].startswith(platform.machine())

    curve = read_curve(Path("a/curve.csv"))
    events = EventAccumulator("a/tensorboard").Reload()
    for vs in ("threshold:6", "pass"):
        points = [point for point in curve if point.vs == vs]
        agent, best = chase("eval a best --json --vs", vs).rows
        assert (points[0].steps, points[-1].steps) == (0, record["steps_done"])
        assert points[-1].win_rate == pytest.approx(agent["win_rate"], abs=1e-12)
        logged = events.Scalars(f"win_rate/{vs}")
        assert [event.step for event in logged] == [point.steps for point in points]
        assert [event.value for event in logged] == pytest.approx([point.win_rate for point in points])
        assert f"{100 * agent['win_rate']:.3f}%" in ran.out
        assert f"{100 * best['win_rate']:.3f}%" in ran.out


def test_self_play_gives_each_seat_its_own_transitions():
    seats, random = EverySeat(EverySeatEnv(64, players=4, counters=2, reward="counter"), 0), np.random.default_rng(0)
    completed = 0
    for _ in range(100):
        seen = seats.play(random.integers(2, size=64))
        before, after = decode(seen.observations), decode(seen.next_observations)
        going_on = ~seen.ended
        assert np.array_equal(seen.rewards[going_on], (after.counters - before.counters)[going_on, 0])
        assert seen.ended[(before.counters[:, 0] == 1) & (seen.rewards == -1)].all()
        completed += len(seen.actions)
    assert 6400 - 64 * 4 <= completed <= 6400


def test_advantages_follow_each_seats_own_turns():
    def turn(seat, rewards=(0, 0), ended=(False, False)):
        return Turns(np.array([seat]), np.array([rewards], float), np.array([ended]))

    turns = [turn(0), turn(1), turn(1), turn(0, (1, -1), (True, True)), turn(0), turn(1), turn(1)]
    values = np.array([[0.1], [0.2], [0.3], [0.4], [9], [9], [9]])
    last_of_seat_0, last_of_seat_1 = 1 - 0.4, -1 - 0.3
    expected = [0.4 - 0.1 + last_of_seat_0 / 2, 0.3 - 0.2 + last_of_seat_1 / 2, last_of_seat_1, last_of_seat_0, 0, 0, 0]
    assert seat_advantages(turns, values, 1.0, 0.5)[:, 0] == pytest.approx(expected)


@pytest.mark.slow
def test_a_new_learner_is_one_file_and_one_line(chase):
    Path("climber.py").write_text(NEW_LEARNER)
    line = "from agents.learning.learner import LEARNERS; LEARNERS['climber'] = 'climber:Climber'"
    flags = "train --algo climber --ceiling 7 --steps 9 --players 2 --out run"
    subprocess.run([*CHASE[:-1], f"{line}; {CHASE[-1]}", *flags.split()], check=True, capture_output=True)
    trained, expected = chase("eval run threshold:7 --json").rows  # Here, nothing knows that learner.
    assert trained["win_rate"] == pytest.approx(expected["win_rate"], abs=1e-12)
