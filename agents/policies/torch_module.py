"""A torch module as a policy."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import nn

from agents.policies.adapter import SAY_OUTPUTS, Adapter, Features, Outputs
from agents.policies.network import NetworkPolicy, TanhNetworkPolicy
from chase_env import Policy
from chase_env.errors import InputError
from chase_env.game.observation import layout_of

IDLE_LAYERS = (nn.Dropout, nn.Flatten, nn.Identity)  # In evaluation mode, these leave each row as it is.
ACTIVATIONS = {nn.ReLU: NetworkPolicy, nn.Tanh: TanhNetworkPolicy}


class ModuleAdapter(Adapter):
    network: nn.Module

    @property
    def players(self) -> int | None:
        """The table size that a plain first layer was made for."""
        first = next((layer for layer in _in_order(self.network) if type(layer) not in IDLE_LAYERS), None)
        with suppress(ValueError):
            if type(first) is nn.Linear and not self.features:
                return layout_of(first.in_features).players
        return None

    def forward(self, inputs: Any) -> Any:
        with evaluating(self.network):
            return self.network(as_input(inputs, self.network))

    def as_network(self) -> NetworkPolicy | None:
        return None if self.features else plain_network(self.network, self.outputs)


def plain_network(module: nn.Module, outputs: Outputs | None) -> NetworkPolicy | None:
    """Copy the module as a NumPy network, if it is only Linear layers with ReLU, or with Tanh, between them."""
    layers = [layer for layer in _in_order(module) if type(layer) not in IDLE_LAYERS]
    if outputs == "probability" and layers and _is_squashing(layers[-1], layers[:-1]):
        layers = layers[:-1]
        outputs = "logits"
    if outputs not in ("logits", "values") or any(map(is_altered, module.modules())):
        return None
    for activation, kind in ACTIVATIONS.items():
        if [type(layer) for layer in layers] == [nn.Linear, activation] * (len(layers) // 2) + [nn.Linear]:
            fits = layers[-1].out_features == 2 or (layers[-1].out_features == 1 and outputs == "logits")
            with suppress(InputError):  # Its input is no observation.
                return network_of(layers, outputs == "values", kind) if fits else None
    return None


def _is_squashing(last: nn.Module, earlier: list[nn.Module]) -> bool:
    """Tell whether `last` turns the logits of the `earlier` layers into their probabilities."""
    logits = getattr(earlier[-1], "out_features", None) if earlier else None
    return (type(last), logits) == (nn.Sigmoid, 1) or ((type(last), logits) == (nn.Softmax, 2) and last.dim in (1, -1))


def is_altered(layer: nn.Module) -> bool:
    """Tell whether it may compute something else than its class does, or does so in less precision than our copy."""
    is_rough = any(weights.dtype not in (torch.float32, torch.float64) for weights in layer.parameters(recurse=False))
    return bool(is_rough or layer._forward_hooks or layer._forward_pre_hooks or "forward" in vars(layer))


def adapt(
    module: nn.Module, name: str, outputs: Outputs | None, features: Features | None, batched: bool | None
) -> Policy:
    """Make a policy of a module.

    It needs `outputs`, unless it is the user's own class, which may return a distribution.
    """
    if getattr(module.forward, "__func__", None) is nn.Module.forward:
        raise InputError(
            f"{name} has no forward method; give the part that scores the two actions, "
            f'as in agents.as_policy({_policy_part(module)}, outputs="logits")'
        )
    if outputs is None and type(_in_order(module)[-1]).__module__.startswith("torch.nn."):
        raise InputError(f"{name} {SAY_OUTPUTS}")
    if outputs == "logits" and type(_in_order(module)[-1]) in (nn.Softmax, nn.Sigmoid):
        raise InputError(f'{name} ends in probabilities; write agents.as_policy(network, outputs="probability")')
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


def network_of(modules: list[nn.Module], greedy: bool, kind: type[NetworkPolicy] = NetworkPolicy) -> NetworkPolicy:
    """Copy the Linear layers among `modules` as a NumPy network. A single output is the logit of a swap."""
    layers = []
    linear = [module for module in modules if isinstance(module, nn.Linear)]
    for layer in linear:
        bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        layers.append((layer.weight.detach().cpu().float().numpy().T, bias.detach().cpu().float().numpy()))
    weight, offset = layers[-1]
    if len(offset) == 1:
        layers[-1] = np.pad(weight, ((0, 0), (1, 0))), np.pad(offset, (1, 0))
    return kind(layers, greedy)


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Turn off gradients, dropout and changes to batch statistics. Afterwards each part has the mode that it had."""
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
    """Set the module's mode, unless it is exported or frozen and so has its mode built in."""
    with suppress(NotImplementedError):
        if hasattr(module, "training"):
            module.train(training)


def as_input(values: Any, module: nn.Module) -> Any:
    """Make tensors on the module's device, and in its precision. Whole numbers stay whole, for embeddings."""
    if isinstance(values, dict):
        return {key: as_input(part, module) for key, part in values.items()}
    tensor = values if isinstance(values, torch.Tensor) else torch.tensor(np.ascontiguousarray(values))
    like = next((weights for weights in module.parameters() if weights.is_floating_point()), torch.zeros(0))
    return tensor.to(like.device, like.dtype if tensor.is_floating_point() or tensor.dtype == torch.bool else None)


def _in_order(module: nn.Module) -> list[nn.Module]:
    return [layer for part in module for layer in _in_order(part)] if type(module) is nn.Sequential else [module]
