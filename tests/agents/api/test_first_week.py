"""What a student who knows Gymnasium's Blackjack would type."""

import json

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec

from agents import AnswerKey, Recorder, as_policy, load_policy, make_report
from chase_env import ChaseVectorEnv, Field, OneSeatEnv, Rules, decode
from tests.players import torch_network

RULES = Rules(3, 2)
ID = "chase_env/ChaseTheAce-v0"


def test_a_view_is_a_key_as_its_observation_is():
    first, again, other = (OneSeatEnv().reset(seed=seed)[0] for seed in (0, 0, 3))
    table = {decode(first): 1}
    first[:] = 0
    assert (table.get(decode(again)), table.get(decode(other))) == (1, None)


def games(env):
    steps = []
    for seed in range(5):
        steps.append(env.reset(seed=seed))
        while not (step := env.step(seed % 2))[2]:
            steps.append(step)
        steps.append(step)
    return [(step[0].tolist(), step[-1]) for step in steps]


@pytest.mark.parametrize(
    ("named", "loaded"),
    [
        ("random", load_policy("random")),
        (["best", "pass"], [load_policy("best", RULES), load_policy("pass")]),
        (
            Field(["swap", load_policy("informed:7,4")], [2, 1]),
            Field([*map(load_policy, ["swap", "informed:7,4"])], [2, 1]),
        ),
    ],
)
def test_an_environment_takes_names_and_is_rebuilt_from_its_spec(named, loaded):
    env = gymnasium.make(ID, rules=RULES, opponents=named)
    rebuilt = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    played = games(env)
    assert played == games(rebuilt) == games(OneSeatEnv(rules=RULES, opponents=loaded))
    assert (
        len(
            {
                json.dumps([(key, np.shape(value)) for key, value in (info | info["showdown"]).items()])
                for _, info in played
            }
        )
        == 1
    )
    first, second = (ChaseVectorEnv(9, rules=RULES, opponents=one).reset(seed=0)[0] for one in (named, loaded))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    "policy", [load_policy("best", RULES), load_policy("informed:7"), AnswerKey(RULES, "pass").myopic]
)
def test_a_policy_is_a_function_of_one_observation_or_of_many(policy):
    seen = ChaseVectorEnv(50, rules=RULES).reset(seed=0)[0]
    chances = policy.swap_probability(seen)
    assert [*map(policy.swap_probability, seen)] == [*map(policy, seen)] == policy(seen).tolist() == chances.tolist()
    assert type(policy(seen[0])) is int


@pytest.mark.parametrize("activation", [torch.nn.ReLU, torch.nn.ELU])
@pytest.mark.parametrize("change", [0, 1])
def test_training_on_after_the_last_log_is_pointed_out(tmp_path, caplog, activation, change):
    network = torch_network(2, activation)
    with Recorder(tmp_path, Rules(2, 1)) as run:
        run.log(1000, as_policy(network, outputs="logits"))
        network[-1].bias.data[1] += change
    assert ("as it was at 1,000 steps" in caplog.text) == bool(change)


def test_a_short_runs_report_has_plain_steps_no_empty_panel_and_its_distance_in_points(tmp_path):
    with Recorder(tmp_path, RULES) as run:
        run.log(0, "pass")
        run.log(5000, "random")
    report = make_report(tmp_path)
    (axes,) = report.figures["learning-curves"].axes
    assert axes.xaxis.get_major_formatter()(5000) == "5k"
    below = 100 * (report.rows[0]["optimum"] - report.rows[0]["win_rate"])
    assert f"{below:.1f} points below perfect play" in report._repr_html_()
