"""A torch module as a policy."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import nn

from agents.policies.adapter import SAY_OUTPUTS, Adapter, Features, Outputs
from agents.policies.network import NetworkPolicy
from chase_env import Policy
from chase_env.errors import InputError
from chase_env.game.observation import players_in

IDLE_LAYERS = (nn.Dropout, nn.Flatten, nn.Identity)  # In evaluation mode, these leave each row as it is.


class ModuleAdapter(Adapter):
    network: nn.Module

    @property
    def players(self) -> int | None:
        """The table size that a plain first layer was made for."""
        first = next((layer for layer in _in_order(self.network) if type(layer) not in IDLE_LAYERS), None)
        with suppress(ValueError):
            if type(first) is nn.Linear and not self.features:
                return players_in(first.in_features)
        return None

    def forward(self, inputs: Any) -> Any:
        with evaluating(self.network):
            return self.network(as_input(inputs, self.network))

    def as_network(self) -> NetworkPolicy | None:
        layers = [layer for layer in _in_order(self.network) if type(layer) not in IDLE_LAYERS]
        plain = [type(layer) for layer in layers] == [nn.Linear, nn.ReLU] * (len(layers) // 2) + [nn.Linear]
        if not plain or self.features or self.outputs not in ("logits", "values"):
            return None
        return network_of(layers, greedy=self.outputs == "values")


def adapt(
    module: nn.Module, name: str, outputs: Outputs | None, features: Features | None, batched: bool | None
) -> Policy:
    """A module needs `outputs`, unless it is the user's own class, which may return a distribution."""
    if getattr(module.forward, "__func__", None) is nn.Module.forward:
        raise InputError(
            f"{name} has no forward method; give the part that scores the two actions, "
            f'as in agents.as_policy({_policy_part(module)}, outputs="logits")'
        )
    if outputs is None and type(_in_order(module)[-1]).__module__.startswith("torch.nn."):
        raise InputError(f"{name} {SAY_OUTPUTS}")
    if batched is False:
        raise InputError(f"{name} is a torch module, which is always given a batch; leave out batched")
    return ModuleAdapter(name, module, outputs, features)


def _policy_part(module: nn.Module) -> str:
    """For advice: the child that ends in two outputs, after the shared body if it does not take the input itself."""
    linear = {
        name: [one for one in part.modules() if isinstance(one, nn.Linear)] for name, part in module.named_children()
    }
    widths = {name: (layers[0].in_features, layers[-1].out_features) for name, layers in linear.items() if layers}
    head = next((name for name in widths if widths[name][1] == 2), None)
    body = next((name for name in widths if head and widths[name][1] == widths[head][0]), None)
    return f"torch.nn.Sequential(agent.{body}, agent.{head})" if body else f"agent.{head or 'actor'}"


def network_of(modules: list[nn.Module], greedy: bool) -> NetworkPolicy:
    """The Linear layers among `modules`. A single output is the logit of a swap."""
    layers = []
    for layer in (module for module in modules if isinstance(module, nn.Linear)):
        bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        layers.append((layer.weight.detach().cpu().float().numpy().T, bias.detach().cpu().float().numpy()))
    weight, offset = layers[-1]
    if len(offset) == 1:
        layers[-1] = np.pad(weight, ((0, 0), (1, 0))), np.pad(offset, (1, 0))
    return NetworkPolicy(layers, greedy)


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """No gradients, no dropout and no change to batch statistics. Afterwards each part has the mode that it had."""
    modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
    _set_mode(module, training=False)
    try:
        with torch.no_grad():
            yield
    finally:
        _set_mode(module, training=bool(modes and modes[0][1]))
        for part, training in modes:
            part.training = training


def _set_mode(module: nn.Module, training: bool) -> None:
    """An exported or frozen module has its mode built in, and refuses to change it."""
    with suppress(NotImplementedError):
        if hasattr(module, "training"):
            module.train(training)


def as_input(values: Any, module: nn.Module) -> torch.Tensor:
    """On the module's device, and in its precision. Whole numbers stay whole, for embeddings."""
    tensor = values if isinstance(values, torch.Tensor) else torch.tensor(np.ascontiguousarray(values))
    like = next((weights for weights in module.parameters() if weights.is_floating_point()), torch.zeros(0))
    return tensor.to(like.device, like.dtype if tensor.is_floating_point() or tensor.dtype == torch.bool else None)


def _in_order(module: nn.Module) -> list[nn.Module]:
    return [layer for part in module for layer in _in_order(part)] if type(module) is nn.Sequential else [module]
