import json
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from agents import ChaseVecEnv, Recorder, TabularEnv, as_policy, evaluate, exploitability, load_policy, make_report
from agents.runs.curve import read_curve
from chase_env import EverySeatEnv, Rules, decode
from tests.conftest import FIXTURES, ROOT
from tests.players import Opaque, erratic_network, torch_network

SMALL = Rules(3, 2)


def test_tensorboard_events_are_only_ever_appended(tmp_path):
    with Recorder(tmp_path, Rules(2, 1)) as run:
        run.log(0, "pass")
        (path,) = (tmp_path / "tensorboard").iterdir()
        with path.open("rb") as following:
            following.read()
            run.log(1, "swap")
            assert b"win_rate/threshold:6" in following.read()


def up_to(limit):
    return lambda observations: decode(observations).card <= limit


def curve(folder):
    return read_curve(Path(folder, "curve.csv"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("activation", "outputs", "kind"),
    [
        (torch.nn.ReLU, "values", "network"),
        (torch.nn.ReLU, "logits", "network"),
        (torch.nn.Tanh, "logits", "tanh_network"),
        (torch.nn.ELU, "logits", "onnx"),
    ],
)
def test_the_folder_scores_as_the_policy_last_logged(chase, activation, outputs, kind):
    network = torch_network(3, activation)
    policy = as_policy(network, outputs=outputs)
    tables = [replace(SMALL, king="stop"), SMALL, replace(SMALL, past_dealer="wrap", deck_king="refuse", counters=1)]
    with Recorder("run", rules=tables[0], name="mine", seed=3, config={"sizes": (1, 2)}) as run:
        run.log(0, up_to(2))
        score = run.log(100, policy)
        live = [evaluate(policy, rules=rules).win_rate for rules in tables]
        network[-1].bias.data[1] += 5  # Training goes on after the last point.
    assert [evaluate("run", rules=rules).win_rate for rules in tables] == pytest.approx(live, abs=1e-6)
    assert (score.win_rate, run.results[0].score.win_rate) == pytest.approx((live[0], live[0]), abs=1e-6)
    assert [(point.steps, point.method) for point in curve("run")] == [(0, "exact"), (100, "exact")]
    events = EventAccumulator("run/tensorboard").Reload().Tensors("win_rate/threshold:6")
    assert [event.step for event in events] == [0, 100]
    record = json.loads(Path("run/run.json").read_text())
    stated = {"format": 4, "learner": "mine", "seed": 3, "config": {"sizes": [1, 2]}, "policy": kind, "finished": True}
    assert stated.items() <= record.items()
    for command in ("eval run --vs run", "tournament run pass", "play --watch --vs run"):
        assert chase(command).status == 0
    chase("train --resume --out run").refused("another program's loop")


def test_a_written_policy_refuses_more_counters_than_it_was_asked_about(chase):
    with Recorder("run", rules=Rules(2, 2)) as run:
        run.log(0, up_to(6))
    chase("eval run --counters 3").refused("written out for up to 2 counters")
    with pytest.raises(ValueError, match="asked about something else"):
        load_policy("run").swap_probability(EverySeatEnv(players=2).reset()[0])


def test_a_written_policy_refuses_house_rules_that_it_does_not_cover(chase):
    with Recorder("run", rules=Rules(2, 2)) as run:
        run.log(0, up_to(6))
    chase("eval run --dealt-king shown").refused("has no answer to some turns", "record it under these")
    chase("eval --king accept", FIXTURES / "format-2" / "recorded").refused("has no answer to some turns")
    assert chase("eval --json --ties first", FIXTURES / "format-2" / "recorded").rows


def test_what_a_function_closes_over_is_kept_as_it_was_logged(tmp_path):
    limit = np.array([7])
    with Recorder(tmp_path, rules=SMALL) as run:
        run.log(0, lambda observations: decode(observations).card <= limit[0])
        limit[0] = 1
    assert evaluate(tmp_path).win_rate == pytest.approx(evaluate("threshold:7", rules=SMALL).win_rate, abs=1e-12)


CUTOFF = 7


class ReadsAGlobal:
    def swap_probability(self, observations):
        return decode(observations).card <= CUTOFF


def reads_a_global(observations):
    return decode(observations).card <= CUTOFF


@pytest.mark.parametrize("policy", [ReadsAGlobal(), reads_a_global], ids=["method", "function"])
def test_the_globals_that_a_policy_reads_are_kept_as_they_were_logged(tmp_path, monkeypatch, policy):
    method = ReadsAGlobal.swap_probability
    with Recorder(tmp_path, rules=Rules(2, 1)) as run:
        logged = run.log(0, policy)
        monkeypatch.setitem(globals(), "CUTOFF", 2)
    assert evaluate(tmp_path).win_rate == pytest.approx(logged.win_rate, abs=1e-12)
    assert ReadsAGlobal.swap_probability is method


def test_a_policy_that_cannot_be_copied_is_refused_at_the_first_log_unless_only_a_curve_is_wanted(tmp_path):
    policy = Opaque(load_policy("threshold:7"))
    policy.lock = threading.Lock()
    with Recorder(tmp_path / "a", rules=SMALL) as run, pytest.raises(ValueError, match=r"lock.*keep_policy=False"):
        run.log(0, policy)
    with Recorder(tmp_path / "b", rules=SMALL, keep_policy=False) as run:
        logged = run.log(0, policy)
        policy.policy = load_policy("threshold:2")
    assert run.results[0].score == logged
    assert make_report(tmp_path / "b").rows[0]["win_rate"] == logged.win_rate
    assert not (tmp_path / "b" / "weights.npz").exists()


def test_a_policy_that_has_no_answer_for_other_opponents_is_refused_at_the_first_log(tmp_path):
    env = TabularEnv(rules=Rules(2, 1))
    with Recorder(tmp_path, env.rules) as run, pytest.raises(ValueError, match=r"other opponents.*keep_policy=False"):
        run.log(0, lambda obs: env.state_of(obs) % 2)


@pytest.mark.parametrize("greedy", [False, True])
def test_sb3s_default_network_is_stored_as_weights_at_six_players(tmp_path, greedy):
    rules = Rules(6, 1)
    policy = as_policy(PPO("MlpPolicy", ChaseVecEnv(rules=rules), seed=0), greedy=greedy)
    with Recorder(tmp_path, rules=rules) as run:
        run.log(0, policy)
    assert run.record.policy == "tanh_network"
    assert evaluate(tmp_path).win_rate == pytest.approx(evaluate(policy).win_rate, abs=1e-5)


@pytest.mark.slow
def test_a_network_with_a_hook_is_not_taken_for_its_weights(tmp_path):
    network = torch_network(2)
    network[-1].register_forward_hook(lambda layer, inputs, logits: -logits)
    with Recorder(tmp_path, rules=Rules(2, 1)) as run:
        logged = run.log(0, as_policy(network, outputs="logits"))
    assert run.record.policy == "onnx"
    assert evaluate(tmp_path).win_rate == pytest.approx(logged.win_rate, abs=1e-6)


def test_a_seed_repeats_its_curve_where_points_are_sampled(tmp_path):
    for name in "ab":
        with Recorder(tmp_path / name, rules=Rules(4)) as run:
            for steps in range(4):
                run.log(steps, erratic_network(4, steps))
    a, b = ([(point.steps, point.method, point.win_rate) for point in curve(tmp_path / name)] for name in "ab")
    assert a == b
    assert [method for _, method, _ in a] == ["sampled"] * 3 + ["exact"]


def test_self_play_is_scored_by_exploitability(tmp_path):
    with Recorder(tmp_path, rules=SMALL, vs="self") as run:
        run.log(0, "threshold:3")
    assert curve(tmp_path)[0].exploitability == pytest.approx(exploitability("threshold:3", SMALL))


@pytest.mark.slow
def test_the_callback_follows_a_model_and_its_normalisation(tmp_path):
    model = PPO("MlpPolicy", VecNormalize(ChaseVecEnv(8, rules=SMALL)), n_steps=8, n_epochs=1, seed=0)
    with Recorder(tmp_path, rules=SMALL) as run:
        model.learn(256, callback=run.callback(every=100))
        with pytest.raises(ValueError, match="reset_num_timesteps=False"):
            model.learn(64, callback=run.callback())
    assert [point.steps for point in curve(tmp_path)] == [0, 104, 200, 256]
    assert evaluate(tmp_path).win_rate == pytest.approx(curve(tmp_path)[-1].win_rate, abs=1e-12)


def test_a_loop_that_raises_keeps_its_curve_and_its_policy_and_the_folder_is_taken(tmp_path):
    with pytest.raises(ZeroDivisionError), Recorder(tmp_path, rules=SMALL) as run:
        run.log(10, up_to(5))
        with pytest.raises(ValueError, match="already holds a run; choose another out"):
            Recorder(tmp_path)
        run.log(20, 1 / 0)
    assert evaluate(tmp_path).win_rate == pytest.approx(curve(tmp_path)[0].win_rate, abs=1e-12)
    assert not run.record.finished
    with pytest.raises(ValueError, match="already holds a run"):
        Recorder(tmp_path)
    with pytest.raises(ValueError, match="is closed"):
        run.log(30, up_to(5))


@pytest.mark.slow
def test_a_loop_that_is_killed_leaves_its_curve_for_a_report(chase, tmp_path):
    loop = f"""
import os, agents, chase_env
with agents.Recorder({str(tmp_path / "run")!r}, rules=chase_env.Rules(2, 1)) as run:
    for steps in range(3):
        run.log(steps, lambda observations: observations[:, steps] == 0)
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", loop], cwd=ROOT).returncode in (-9, 9)  # Windows has no sign.
    chase("eval run").refused("run cannot take a seat", "has not been closed")
    report = make_report("run")
    assert len(report.figures["learning-curves"].axes[0].get_lines()[0].get_xdata()) == 3
    assert report.rows[0]["win_rate"] == pytest.approx(evaluate("threshold:2", rules=Rules(2, 1)).win_rate)


@pytest.mark.slow
def test_past_five_players_a_function_keeps_its_scores_and_a_plain_network_its_seat(chase, few_games):
    rules, network = Rules(9, 1), as_policy(torch_network(9), outputs="values")
    for name, policy in (("function", up_to(4)), ("network", network)):
        with Recorder(name, rules=rules, keep_policy=name == "network") as run:
            run.log(0, policy)
    with Recorder("refused", rules=rules) as run, pytest.raises(ValueError, match=r"5 players.*keep_policy=False"):
        run.log(0, up_to(4))
    chase("eval function").refused("function cannot take a seat", "only a curve")
    assert evaluate("network", games=2000) == evaluate(network, rules=rules, games=2000)
    report = make_report("function")
    assert report.rows[0]["win_rate"] == evaluate(up_to(4), rules=rules).win_rate
    assert "only a curve" in report._repr_html_()
    chase("report function --vs pass").refused("recorded no score against pass")


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("steps", "policy", "words"),
    [
        (4, up_to(6), "steps must not go backwards: got 4 after 5"),
        (6.5, up_to(6), "steps must be a whole number"),
        (9, torch_network(3), "as_policy"),
        (9, as_policy(torch.nn.Linear(7, 2), outputs="logits"), "Linear failed: RuntimeError"),
        (9, as_policy(torch.nn.Linear(62, 3), outputs="values"), r"must return shape \(batch, 2\)"),
        (9, as_policy(lambda seen: seen[:, :2] * np.nan, outputs="values"), "NaN"),
        (9, lambda seen: seen[:, :13].cumsum(0)[:, 0] % 2, "another batch"),
        (9, None, "expected a policy, got None"),
    ],
)
def test_a_bad_log_is_refused_and_the_run_stays_as_it_was(tmp_path, steps, policy, words):
    with Recorder(tmp_path, rules=SMALL) as run:
        run.log(5, good := erratic_network(3, 0))
        before = files(tmp_path)
        with pytest.raises(ValueError, match=words):
            run.log(steps, policy)
        assert files(tmp_path) == before
    assert evaluate(tmp_path) == evaluate(good, rules=SMALL)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"config": {"activation": torch.nn.ReLU}}, "config must be JSON"),
        ({"config": {"rate": float("nan")}}, "config must be JSON"),
        ({"seed": -1}, "seed must be"),
        ({"name": 3}, "name must be"),
        ({"rules": "cuckoo"}, "rules must be a chase_env.Rules"),
        ({"vs": "treshold:6"}, "did you mean"),
        ({"vs": lambda seen: seen}, "must return shape"),
    ],
)
def test_bad_arguments_make_no_folder(tmp_path, arguments, words):
    with pytest.raises(ValueError, match=words):
        Recorder(tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_overwrite_replaces_a_recorders_own_files_and_no_others(tmp_path):
    rules = Rules(2, 1)
    left_open = Recorder(tmp_path / "run", rules, overwrite=True)
    left_open.log(500, "pass")
    mine = [tmp_path / "run" / "model.zip", tmp_path / "run" / "tensorboard" / "events.out.tfevents.1"]
    for path in mine:
        path.write_text("mine")
    with pytest.raises(ValueError, match="overwrite=True"):
        Recorder(tmp_path / "run", rules)
    with pytest.raises(ValueError, match="unknown policy"):
        Recorder(tmp_path / "run", rules, vs="nonsense", overwrite=True)
    left_open.log(600, "pass")
    with Recorder(tmp_path / "run", rules, overwrite=True) as run:
        run.log(0, "swap")
    with pytest.raises(ValueError, match="closed"):
        left_open.log(700, "pass")
    assert [point.steps for point in read_curve(tmp_path / "run" / "curve.csv")] == [0]
    assert [path.read_text() for path in mine] == ["mine"] * 2
    events = EventAccumulator(str(mine[1].parent)).Reload().Tensors("win_rate/threshold:6")
    assert [event.step for event in events] == [0]

    shutil.copytree(FIXTURES / "format-2" / "tabular", tmp_path / "trained")
    for taken, words in ((tmp_path / "trained", "a run of train"), (tmp_path, "not an empty folder")):
        with pytest.raises(ValueError, match=words):
            Recorder(taken, rules, overwrite=True)


def test_an_earlier_run_is_replaced_only_by_a_log_that_succeeds(tmp_path):
    with Recorder(tmp_path, Rules(2, 1)) as run:
        run.log(7, "swap")
    before = files(tmp_path)
    with pytest.raises(ValueError, match="failed"), Recorder(tmp_path, SMALL, overwrite=True) as run:
        run.log(0, lambda seen: 1 / 0)
    assert files(tmp_path) == before


def test_the_users_own_scalars_stay_in_tensorboard(tmp_path):
    with Recorder(tmp_path, Rules(2, 1)) as run, SummaryWriter(tmp_path / "tensorboard") as writer:
        for steps in range(3):
            writer.add_scalar("loss", 1.0, steps)
            run.log(steps, "swap")
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [[event.step for event in events.Tensors(tag)] for tag in ("loss", "win_rate/threshold:6")] == [
        [0, 1, 2]
    ] * 2


def test_a_running_tensorboard_follows_the_curve_through_replaced_points_and_a_new_run(tmp_path):
    def shown(reader):
        events = reader.Reload().Tensors("win_rate/threshold:6")
        return [(event.step, pytest.approx(event.tensor_proto.float_val[0])) for event in events]

    logged = []
    following = None
    for moments in [(0, "pass"), (1, "swap"), (1, "threshold:3"), (2, "threshold:5")], [(0, "threshold:7")]:
        with Recorder(tmp_path, Rules(2, 1), overwrite=True) as run:
            for steps, policy in moments:
                logged.append((steps, run.log(steps, policy).win_rate))
                following = following or EventAccumulator(str(tmp_path / "tensorboard"))
                assert shown(following)[-1] == logged[-1]
        assert shown(following)[-1] == logged[-1]
        afresh = shown(EventAccumulator(str(tmp_path / "tensorboard")))
        assert afresh == [(point.steps, point.win_rate) for point in run.curve]


def test_a_close_that_is_interrupted_can_be_called_again_and_takes_no_training_time(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run = Recorder(tmp_path, SMALL)
    run.log(5, up_to(5))
    seconds = run.curve[-1].seconds
    for step in ("agents.exact.tabulated.TabulatedPolicy.of", "agents.recording.scorekeeper.closing_score"):
        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr(step, interrupt)
            run.close()
    time.sleep(0.05)
    run.close()
    assert run.record.finished
    assert evaluate(tmp_path).win_rate == pytest.approx(evaluate("threshold:5", rules=SMALL).win_rate)
    assert curve(tmp_path)[-1].seconds == run.record.seconds == seconds


class Dropping(torch.nn.Linear):
    def forward(self, observations):
        return super().forward(torch.nn.functional.dropout(observations))


class Acts:
    def act(self, observation):
        return 1


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (lambda seen: torch.distributions.Bernoulli(0.5).sample([len(seen)]), "tosses coins.*keep_policy=False"),
        (as_policy(Dropping(62, 2), outputs="logits"), "tosses coins.*keep_policy=False"),
        (Acts(), "has a method act"),
    ],
    ids=["sample", "dropout", "act"],
)
def test_a_policy_that_cannot_be_stored_never_takes_the_place_of_one_that_is(tmp_path, policy, words):
    with Recorder(tmp_path, SMALL) as run:
        run.log(0, network := erratic_network(3, 0))
        before = files(tmp_path)
        with pytest.raises(ValueError, match=words):
            run.log(1, policy)
        assert files(tmp_path) == before
    assert evaluate(tmp_path) == evaluate(network, rules=SMALL)


def test_a_policy_stays_on_disk_until_the_function_that_replaces_it_is_written(tmp_path):
    def folder_plays_as(agent):
        return evaluate(tmp_path).win_rate == pytest.approx(evaluate(agent, rules=SMALL).win_rate)

    with Recorder(tmp_path, SMALL) as run:
        run.log(3, network := erratic_network(3, 0))
        run.log(4, up_to(4))
        assert folder_plays_as(network)
        assert run.record.held_steps == 3
    assert folder_plays_as("threshold:4")
    assert run.record.held_steps is None
    with Recorder(tmp_path, SMALL, overwrite=True) as run:
        run.log(0, up_to(8))
        assert folder_plays_as("threshold:8")
