import numpy as np
import pytest
import torch

from agents import AnswerKey, evaluate, exact_win_rate
from agents.policies.baselines import threshold
from chase_env import Rules, decode
from tests.players import torch_network

TINY = Rules(2, 1)


def batch_norm():
    layers = torch.nn.Sequential(
        torch.nn.Linear(48, 1), torch.nn.BatchNorm1d(1), torch.nn.Sigmoid(), torch.nn.Flatten(0)
    )
    return lambda seen: layers(torch.from_numpy(seen))


def softmax_over_the_batch():
    layers = torch_network(2)
    return lambda seen: layers(torch.from_numpy(seen)).softmax(dim=0)[:, 1]


def counting(patience):
    calls = []
    return lambda seen: calls.append(0) or decode(seen).card <= (6 if len(calls) < patience else 9)


@pytest.mark.parametrize("games", [None, 500])
@pytest.mark.parametrize(
    "make",
    [batch_norm, lambda: lambda seen: decode(seen).card < np.median(decode(seen).card), softmax_over_the_batch],
    ids=["batch norm", "median", "softmax"],
)
def test_a_policy_that_depends_on_the_batch_is_refused(make, games):
    for agent, vs in ((make(), "pass"), ("pass", make())):
        with pytest.raises(ValueError, match="another batch, which is a bug"):
            evaluate(agent, vs, Rules(2, 2), games=games)


def test_a_policy_that_changes_while_it_is_scored_gets_no_exact_score():
    calls = []
    evaluate(lambda seen: calls.append(0) or decode(seen).card <= 6, rules=TINY)
    for patience in range(2, len(calls)):
        try:
            score = evaluate(counting(patience), rules=TINY)
        except ValueError as error:
            assert "earlier calls" in str(error) or "another batch" in str(error)
        else:
            assert score.method == "sampled" or score.win_rate == rate(9)


def rate(limit):
    return pytest.approx(evaluate(f"threshold:{limit}", rules=TINY).win_rate, abs=1e-12)


def test_trying_a_policy_out_asks_no_more_of_it_than_playing_would():
    key = AnswerKey(TINY, "threshold:6")

    def squeezed(seen):  # It has no answer at a turn that these opponents never bring about.
        return (key.risks(seen)[:, :1] * 0 + (decode(seen).card[:, None] <= 7)).squeeze()

    assert evaluate(squeezed, rules=TINY).win_rate == rate(7)


def test_a_policy_that_tosses_its_own_coins_has_no_exact_score_and_is_no_opponent():
    class Tosses:
        random = np.random.default_rng(0)

        def swap_probability(self, observations):
            return self.random.random(len(observations)) < 0.5

    for agent, opponents in ((Tosses(), threshold(6)), (threshold(6), Tosses())):
        with pytest.raises(ValueError, match="Tosses gives different answers"):
            exact_win_rate(agent, opponents, Rules(3))
