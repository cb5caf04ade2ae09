import pytest
import torch
from torch.nn.utils import parametrizations

from agents import Recorder, as_policy, evaluate
from chase_env import Rules
from tests.players import torch_network

RULES = Rules(2, 1)


def on_first_layer(change):
    return lambda network: torch.nn.Sequential(change(network[0]), *network[1:])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("in_a_function", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        *map(
            on_first_layer, (parametrizations.weight_norm, parametrizations.spectral_norm, torch.nn.utils.weight_norm)
        ),
        torch.jit.script,
        lambda network: torch.jit.trace(network, torch.zeros(1, 48)),
    ],
)
def test_the_folder_holds_the_network_as_it_was_logged(tmp_path, change, in_a_function):
    network = change(torch_network(2, torch.nn.Tanh)).eval()
    policy = as_policy((lambda seen: network(torch.tensor(seen))) if in_a_function else network, outputs="logits")
    with Recorder(tmp_path, RULES) as run:
        logged = run.log(0, policy)
        list(network.parameters())[-1].data[1] += 5
    assert evaluate(tmp_path).win_rate == pytest.approx(logged.win_rate, abs=1e-6)
