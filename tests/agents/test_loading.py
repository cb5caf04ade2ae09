"""Every public function takes what people hold."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import agents
from agents import AnswerKey, ChaseVecEnv, Settings, as_policy, evaluate, load_policy
from chase_env import ChaseVectorEnv, Field, Rules, decode
from tests.conftest import FIXTURES
from tests.players import torch_network

RULES = Rules(2, 2)


@pytest.fixture(scope="module")
def observations():
    return ChaseVectorEnv(300, rules=RULES).reset(seed=0)[0]


@pytest.fixture(params=["spec", "path", "policy", "function", "model"])
def held(request):
    """One policy in each form."""
    run = FIXTURES / "format-1" / "ppo"
    policy = load_policy(run)
    forms = {"spec": str(run), "path": run, "policy": policy, "function": lambda seen: policy.swap_probability(seen)}
    return forms.get(request.param) or PPO.load(run / "model.zip")


@pytest.mark.slow
def test_each_form_gets_the_same_answers_everywhere(held, tmp_path):
    policy = load_policy(FIXTURES / "format-1" / "ppo")

    def answers(agent, name):
        env = ChaseVecEnv(20, rules=RULES, opponents=Field([agent]))
        env.env_method("set_opponents", [agent])
        env.seed(0)
        env.reset()
        trained = agents.train(tmp_path / name, Settings(algo="tabular", steps=1, vs=agent), RULES)
        return [
            evaluate(agent, rules=RULES).win_rate,
            evaluate("best", agent, RULES).win_rate,
            agents.exact_win_rate(agent, "pass", RULES),
            agents.exploitability(agent, RULES),
            AnswerKey(RULES, agent).win_rate("myopic"),
            AnswerKey(RULES, "pass").win_rate(agent),
            evaluate(load_policy("best", RULES, vs=agent), rules=RULES).win_rate,
            agents.make_report([agent], vs=agent, rules=RULES).rows[0]["optimum"],
            trained.results[0].score.win_rate,
            env.step(np.zeros(20, int))[0].sum(),
        ]

    assert answers(held, "held") == pytest.approx(answers(policy, "policy"), abs=1e-5)


def test_a_run_brings_its_rules_to_every_function():
    run = FIXTURES / "format-1" / "ppo"
    assert agents.exploitability(run) == agents.exploitability(run, RULES)
    assert agents.exact_win_rate(run, "pass") == agents.exact_win_rate(run, "pass", RULES)


def test_a_path_is_never_taken_for_a_word(chase):
    shutil.copytree(FIXTURES / "format-1" / "ppo", "best")
    assert evaluate(Path("best")) == evaluate(FIXTURES / "format-1" / "ppo")


@pytest.mark.parametrize(
    ("outputs", "scores", "chance"),
    [
        ("logits", [0, np.log(3)], 0.75),
        ("logits", [-np.log(3)], 0.25),
        ("values", [1, 2], 1),
        ("values", [2, 2], 0),
        ("probability", [0.3], 0.3),
        ("probability", [0.3, 0.7], 0.7),
    ],
)
def test_what_outputs_mean(observations, outputs, scores, chance):
    module = nn.Linear(observations.shape[1], len(scores)).double()
    module.weight.data.zero_()
    module.bias.data = torch.tensor(scores, dtype=torch.float64)
    for network in (module, lambda seen: np.tile(scores, (len(seen), 1))):
        assert as_policy(network, outputs).swap_probability(observations) == pytest.approx([chance] * 300)


def test_a_view_follows_the_network_and_leaves_it_as_it_found_it(observations):
    network = nn.Sequential(nn.Linear(48, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2))
    network[2].eval()
    policy, before = as_policy(network, outputs="logits"), {k: v.clone() for k, v in network.state_dict().items()}
    first = policy.swap_probability(observations)
    assert policy.swap_probability(observations[:1]) == pytest.approx(first[:1], abs=1e-6)
    assert [part.training for part in network.modules()] == [True, True, True, False, True]
    assert all(torch.equal(before[name], value) for name, value in network.state_dict().items())
    network[3].bias.data[1] += 1
    assert (policy.swap_probability(observations) > first).all()


def test_features_make_the_networks_input():
    table = nn.Embedding(14, 2)
    table.weight.data = torch.tensor([[0.0, 7.5 - card] for card in range(14)])
    policy = as_policy(table, outputs="values", features=lambda seen: decode(seen).card)
    assert evaluate(policy, rules=RULES).win_rate == pytest.approx(evaluate("threshold:7", rules=RULES).win_rate)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_live_model_sees_what_it_saw_in_training(observations, tmp_path, algorithm):
    env = VecNormalize(ChaseVecEnv(8, rules=RULES))
    model = algorithm("MlpPolicy", env, seed=0, **({"buffer_size": 99} if algorithm is DQN else {"n_steps": 8}))
    policy = as_policy(model)
    model.learn(128)
    actions, _ = model.predict(env.normalize_obs(observations), deterministic=True)
    assert np.array_equal(policy.swap_probability(observations) > 0.5, actions)
    assert not np.array_equal(model.predict(observations, deterministic=True)[0], actions)

    model.save(tmp_path / "model.zip")
    without_statistics = algorithm.load(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="a wrapper had changed"):
        evaluate(without_statistics, rules=RULES)
    mended = as_policy(without_statistics, features=env.normalize_obs)
    assert np.array_equal(mended.swap_probability(observations), policy.swap_probability(observations))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: evaluate(torch_network(5)), r"agents\.as_policy\(network, outputs="),
        (lambda: AnswerKey(Rules(), torch_network(5)), "as_policy"),
        (lambda: ChaseVectorEnv(opponents=torch_network(5)), "as_policy"),
        (lambda: as_policy(torch_network(5), outputs="q"), "outputs must be one of logits, values, probability"),
        (lambda: evaluate(as_policy(torch_network(5), outputs="probability")), "do not sum to 1"),
        (lambda: evaluate(as_policy(lambda seen: (seen, seen), outputs="logits")), "returns a tuple"),
        (lambda: evaluate(7), "expected a policy, got 7"),
    ],
)
def test_what_is_no_policy_is_told_how_to_become_one(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"settings": Settings(n_steps=0)}, "^n_steps must be 1 to"),
        ({"settings": Settings(algo="tabular", epochs=2)}, "^epochs does not apply"),
        ({"settings": Settings(tables=100_000, n_steps=1000)}, "tables x n_steps must"),
        ({"out": FIXTURES / "format-1" / "ppo"}, "another out, or add resume=True"),
        ({"resume": True}, "leave out resume"),
    ],
)
def test_errors_in_python_name_arguments_and_not_flags(tmp_path, arguments, words):
    with pytest.raises(ValueError, match=words) as refusal:
        agents.train(**{"out": tmp_path / "run"} | arguments)
    assert "--" not in str(refusal.value)
