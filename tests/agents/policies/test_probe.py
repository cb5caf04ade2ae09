import numpy as np
import pytest
import torch

from agents import AnswerKey, evaluate, exact_win_rate
from agents.policies.baselines import threshold
from chase_env import Rules, decode

TINY = Rules(2, 1)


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


def rate(limit):
    return pytest.approx(evaluate(f"threshold:{limit}", rules=TINY).win_rate, abs=1e-12)


def test_trying_a_policy_out_asks_no_more_of_it_than_playing_would():
    key = AnswerKey(TINY, "threshold:6")

    def squeezed(seen):  # It has no answer at a turn that these opponents never bring about.
        return (key.risks(seen)[:, :1] * 0 + (decode(seen).card[:, None] <= 7)).squeeze()

    assert evaluate(squeezed, rules=TINY).win_rate == rate(7)


def test_a_policy_that_tosses_its_own_coins_is_told_to_return_chances():
    class Tosses:
        random = np.random.default_rng(0)

        def swap_probability(self, observations):
            return self.random.random(len(observations)) < 0.5

    for agent, opponents in ((Tosses(), threshold(6)), (threshold(6), Tosses())):
        with pytest.raises(ValueError, match="Tosses gives different answers"):
            exact_win_rate(agent, opponents, Rules(3))
