import numpy as np
import pytest
import torch

from agents import AnswerKey, TooLargeError, as_policy, evaluate, load_policy, true_values
from chase_env import PASS, SWAP, ChaseVectorEnv, Field, InputError, Rules, decode
from tests.players import erratic_network, torch_network

TABLES = [
    (Rules(3, 2), "threshold:6"),
    (Rules(2, 1), "random"),
    (Rules(4, 1, last_tie="share", king="accept"), "informed:7"),
    (Rules.from_preset("screw_your_neighbor", players=3, counters=2), ["threshold:4", "random"]),
    (Rules(3, 2, past_dealer="wrap", ties="dealer_safe"), ["pass", erratic_network(3, 1)]),
]


def everything(truth):
    return map(np.concatenate, zip(*truth.situations(), strict=True))


@pytest.mark.parametrize(("reward", "gamma"), [("win", 1.0), ("win", 0.6), ("counter", 0.0), ("counter", 0.9)])
@pytest.mark.parametrize(("rules", "vs"), TABLES)
def test_values_and_visits_are_those_of_real_games(rules, vs, reward, gamma):
    policy, games = erratic_network(rules.players, 0), 40_000
    truth, random = true_values(policy, vs, rules, reward, gamma), np.random.default_rng(0)
    env = ChaseVectorEnv(games, rules=rules, opponents=AnswerKey(rules, vs).opponents, reward=reward)
    seen, weight = env.reset(seed=0)[0], np.ones(games)
    returns, cards, errors = np.zeros(games), np.zeros(games), np.zeros((2, games))
    while weight.any():
        actions = (random.random(games) < policy.swap_probability(seen)).astype(int)
        q, cards = truth.q(seen)[np.arange(games), actions], cards + weight * decode(seen).card
        seen, rewards, ended, _, _ = env.step(actions)
        returns += weight * rewards
        errors[actions, np.arange(games)] += weight * (rewards + gamma * truth.v(seen) * ~ended - q)
        weight *= gamma * ~ended
    observations, visits, _ = everything(truth)
    for sample, mean in [(returns, truth.expected_return), (cards, visits @ decode(observations).card)]:
        assert sample.mean() == pytest.approx(mean, abs=4 * sample.std() / games**0.5)
    assert (np.abs(errors.mean(axis=1)) < 4 * errors.std(axis=1) / games**0.5).all()


@pytest.mark.parametrize(("rules", "vs"), TABLES)
def test_the_expected_return_is_the_win_rate(rules, vs):
    for policy in (erratic_network(rules.players, 0), "informed:6", "myopic", "best"):
        wins = evaluate(policy, vs, rules).win_rate
        expected = (rules.players * wins - 1) / (rules.players - 1)
        assert true_values(policy, vs, rules).expected_return == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("reward", "gamma"), [("win", 1.0), ("counter", 0.7)])
@pytest.mark.parametrize(("rules", "vs"), TABLES)
def test_the_policy_gradient_matches_finite_differences(rules, vs, reward, gamma):
    network = torch_network(rules.players, torch.nn.Tanh).double()
    policy, bias = as_policy(network, outputs="logits"), network[0].bias
    observations, visits, q = everything(true_values(policy, vs, rules, reward, gamma))
    swap = network(torch.from_numpy(observations).double()).softmax(dim=1)[:, SWAP]
    (torch.from_numpy(visits * (q[:, SWAP] - q[:, PASS])) * swap).sum().backward()
    returns = []
    for step in (1e-4, -2e-4):
        bias.data += step
        returns.append(true_values(policy, vs, rules, reward, gamma).expected_return)
    assert (returns[0] - returns[1]) / 2e-4 == pytest.approx(float(bias.grad.sum()), rel=1e-5)


@pytest.mark.parametrize(("rules", "vs"), TABLES)
def test_each_observation_comes_once_and_has_the_answer_keys_values(rules, vs):
    truth, key = true_values("best", vs, rules), AnswerKey(rules, vs)
    observations, _, q = everything(truth)
    assert len(np.unique(observations, axis=0)) == len(observations)
    assert q == pytest.approx((rules.players * key.chances(observations) - 1) / (rules.players - 1), abs=1e-6)
    assert np.array_equal(truth.q(observations), q)
    assert truth.v(observations) == pytest.approx(q.max(axis=1))
    *full, last = (len(batch) for batch, _, _ in truth.situations(batch_size=97))
    assert (set(full), 97 * len(full) + last) == ({97}, len(observations))


def test_best_is_the_best_for_the_reward_and_the_discount():
    rules = Rules(3, 2)
    truth = true_values("best", rules=rules, reward="counter", gamma=0)
    assert truth.expected_return == pytest.approx(
        true_values("myopic", rules=rules, reward="counter", gamma=0).expected_return, abs=1e-4
    )
    optimal, for_wins = (
        true_values(one, rules=rules, reward="counter") for one in ("best", load_policy("best", rules))
    )
    assert optimal.expected_return > for_wins.expected_return


def test_a_turn_that_never_comes_about_is_nan():
    rules = Rules(3, 1)
    seen = ChaseVectorEnv(200, rules=rules, opponents=load_policy("swap")).reset(seed=0)[0]
    for vs in ("pass", lambda observations: 0 * observations[:, 0]):
        truth = true_values("random", vs, rules)
        assert np.array_equal(np.isnan(truth.v(seen)), decode(seen).position > 0)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"rules": Rules(7)}, TooLargeError, "true_values is limited to 6 players"),
        ({"vs": Field(["pass", "swap"])}, TooLargeError, "against a field"),
        ({"gamma": 1.1}, InputError, "gamma must be"),
        ({"gamma": float("nan")}, InputError, "gamma must be"),
        ({"reward": "wins"}, InputError, "reward must be"),
        ({"policy": lambda seen: np.random.default_rng().integers(2)}, InputError, "tosses coins"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        true_values(**{"policy": "best"} | options)


def test_values_take_observations_of_any_leading_shape():
    rules = Rules(2, 2)
    truth, seen = true_values("informed:7", rules=rules), ChaseVectorEnv(6, rules=rules).reset(seed=0)[0]
    for values in (truth.q, truth.v):
        assert np.array_equal(values(seen[4]), values(seen)[4])
        assert np.array_equal(values(seen.reshape(2, 3, -1))[1], values(seen)[3:])
