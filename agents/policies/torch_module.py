"""A torch module as a policy."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import nn

from agents.policies.adapter import SAY_OUTPUTS, Adapter, Features, OutputReader, Outputs, RecurrentAdapter
from agents.policies.network import NetworkPolicy, TanhNetworkPolicy
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS, layout_of
from chase_env.players.policy import States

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


class RecurrentModuleAdapter(RecurrentAdapter):
    def forward(self, inputs: Any, states: States) -> Any:
        with evaluating(self.network):
            return self.network(as_input(inputs, self.network), as_input(states, self.network))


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
    module: nn.Module,
    name: str,
    outputs: Outputs | None,
    features: Features | None,
    batched: bool | None,
    state_size: int | None,
) -> OutputReader:
    """Make a policy of a module.

    It needs `outputs`, unless it is the user's own class, which may return a distribution.
    """
    if getattr(module.forward, "__func__", None) is nn.Module.forward:
        raise InputError(f"{name} has no forward method; {_advice_without_forward(module)}")
    if outputs is None and type(_in_order(module)[-1]).__module__.startswith("torch.nn."):
        raise InputError(f"{name} {SAY_OUTPUTS}")
    if outputs == "logits" and type(_in_order(module)[-1]) in (nn.Softmax, nn.Sigmoid):
        raise InputError(f'{name} ends in probabilities; write agents.as_policy(network, outputs="probability")')
    if batched is False:
        raise InputError(f"{name} is a torch module, which is always given a batch; leave out batched")
    if state_size is not None:
        return RecurrentModuleAdapter(name, module, outputs, features, state_size)
    return ModuleAdapter(name, module, outputs, features)


def _advice_without_forward(module: nn.Module) -> str:
    """Say how to score it. Parts are named only if they leave out no layer but a critic's."""
    if recurrent := [part for part in module.modules() if isinstance(part, nn.RNNBase | nn.RNNCellBase)]:
        return (
            "write forward(observations, states), which runs all its layers and returns the logits and the next "
            "states, with an LSTM's two vectors joined; then give its state_size, as in "
            f'agents.as_policy(agent, outputs="logits", state_size={sum(map(_state_size, recurrent))})'
        )
    parts = {name: part for name, part in module.named_children() if _widths(part)[1] != 1}  # A critic has one output.
    names = sorted(parts, key=lambda name: _widths(parts[name])[1] == 2)  # The actor comes last.
    if _is_a_whole_actor([parts[name] for name in names]) and not list(module.parameters(recurse=False)):
        listed = ", ".join(f"agent.{name}" for name in names)
        actor = f"torch.nn.Sequential({listed})" if len(names) > 1 else listed
        return f'give the part that scores the two actions, as in agents.as_policy({actor}, outputs="logits")'
    return (
        "write forward(observations), which runs all its layers and returns the two actions' logits, and then "
        'give agents.as_policy(agent, outputs="logits")'
    )


def _is_a_whole_actor(parts: list[nn.Module]) -> bool:
    """Tell whether these lead from an observation to two outputs: an actor, perhaps after an activated body."""
    if len(parts) not in (1, 2) or _widths(parts[0])[0] not in LAYOUTS or _widths(parts[-1])[1] != 2:
        return False
    body, actor = parts[0], parts[-1]
    return body is actor or (_widths(body)[1] == _widths(actor)[0] and not isinstance(_in_order(body)[-1], nn.Linear))


def _widths(part: nn.Module) -> tuple[int, int]:
    """Return the lengths of a part's input and output, as far as its Linear layers tell, or else zeros."""
    linear = [layer for layer in part.modules() if isinstance(layer, nn.Linear)]
    return (linear[0].in_features, linear[-1].out_features) if linear else (0, 0)


def _state_size(layer: Any) -> int:
    vectors = 2 if isinstance(layer, nn.LSTM | nn.LSTMCell) else 1
    return vectors * getattr(layer, "num_layers", 1) * layer.hidden_size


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
