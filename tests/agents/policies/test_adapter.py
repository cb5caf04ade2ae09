import numpy as np
import pytest
import torch
from torch import nn

from agents import as_policy, evaluate
from chase_env import ChaseVectorEnv, Rules, decode
from tests.players import torch_network

RULES = Rules(2, 2)


@pytest.fixture(scope="module")
def observations():
    return ChaseVectorEnv(300, rules=RULES).reset(seed=0)[0]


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
@pytest.mark.filterwarnings("ignore")
def test_an_exported_or_frozen_module_plays_as_the_plain_one():
    network, batch = torch_network(2).eval(), ({0: torch.export.Dim("batch")},)
    exported = torch.export.export(network, (torch.zeros(4, 48),), dynamic_shapes=batch).module()
    modules = network, exported, torch.jit.freeze(torch.jit.script(network))
    rates = [evaluate(as_policy(module, outputs="logits"), rules=RULES).win_rate for module in modules]
    assert rates == pytest.approx([rates[0]] * 3, abs=1e-6)
