"""A torch module as a policy."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from agents.policies.adapter import SAY_OUTPUTS, Outputs
from agents.policies.global_state import without_compiling
from agents.policies.network import NetworkPolicy, TanhNetworkPolicy
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS
from chase_env.players.answers import SEE_THE_MANUAL, States
from chase_env.players.play import WayToPlay, play_with_needs_of

IDLE_LAYERS = (nn.Dropout, nn.Flatten, nn.Identity)  # In evaluation mode, these leave each row as it is.
SQUASHING_LAYERS = (nn.Softmax, nn.Sigmoid)
ACTIVATIONS = {nn.ReLU: NetworkPolicy, nn.Tanh: TanhNetworkPolicy}


def module_play(module: nn.Module, name: str, outputs: Outputs | None, state_size: int) -> WayToPlay:
    """Make the play that returns what `forward` does. Only a class of the user's own may return a distribution."""
    layers = _active_layers(module)
    if hasattr(module, "in_keys") and hasattr(module, "out_keys"):
        raise InputError(
            f"{name} is a TensorDict module, which takes and returns tensors by name; give as_policy the plain network "
            'that you built it from, as in agents.as_policy(network, outputs="logits"), or "values" for a Q-network'
        )
    if getattr(module.forward, "__func__", None) is nn.Module.forward:
        raise InputError(
            f"{name} has no forward method, so we cannot tell how it plays; "
            f"write one, or score a function that plays as your own loop does; {SEE_THE_MANUAL}"
        )
    if outputs is None and type(layers[-1]).__module__.startswith("torch.nn."):
        raise InputError(f"{name} {SAY_OUTPUTS}")
    if outputs == "logits" and type(layers[-1]) in SQUASHING_LAYERS:
        raise InputError(f'{name} ends in probabilities; write agents.as_policy(network, outputs="probability")')
    layout = LAYOUTS.get(layers[0].in_features) if type(layers[0]) is nn.Linear else None
    play = play_with_needs_of(module, name, partial(_forward, module), state_size)
    return replace(play, players=layout.players if layout else None)


def _forward(module: nn.Module, inputs: Any, states: States) -> Any:
    with evaluating(module):
        if states.shape[1]:
            return module(as_input(inputs, module), as_input(states, module))
        return module(as_input(inputs, module)), states


def plain_network(module: nn.Module) -> NetworkPolicy | None:
    """Copy the module as a NumPy network, if it is only Linear layers with ReLU, or with Tanh, between them."""
    layers = _active_layers(module)
    if type(layers[-1]) in SQUASHING_LAYERS:
        layers.pop()
    for activation, kind in ACTIVATIONS.items():
        if [type(layer) for layer in layers] == [nn.Linear, activation] * (len(layers) // 2) + [nn.Linear]:
            return network_of(layers, greedy=False, kind=kind)
    return None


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
        with torch.no_grad(), without_compiling():
            yield
    finally:
        _set_mode(module, training=bool(modes and modes[0][1]))
        for part, training in modes:
            if part.training != training:  # Setting an attribute of a module is slow.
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
    if tensor.is_floating_point() or tensor.dtype == torch.bool:
        return tensor.to(like.device, like.dtype)
    return tensor.to(like.device)


def _active_layers(module: nn.Module) -> list[Any]:
    """List a Sequential's layers in order, without those that do nothing. Any other module is one layer."""
    if type(module) is not nn.Sequential or not len(module):
        return [module]
    layers = []
    for part in module:
        if type(part) not in IDLE_LAYERS:
            layers += _active_layers(part)
    return layers or [module]
