"""What people hold while they train, as policies: functions, torch modules and Stable-Baselines3 models.

Each is a view, which follows the thing as it learns. Nothing here loads torch: whoever holds a module already has.
"""

import sys
from collections.abc import Callable
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from chase_env import PASS, SWAP, Policy
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.game.rules import one_of
from chase_env.players.policy import PolicyError, Probabilities, name_of, plain_policy, to_numpy

Outputs = Literal["logits", "values", "probability"]
Features = Callable[[Observations], Any]

SHAPES = {"logits": "(batch, 2) or (batch,)", "values": "(batch, 2)", "probability": "(batch,) or (batch, 2)"}


class View:
    """Reads the outputs of `network`, a function of arrays, as chances of a swap."""

    def __init__(self, name: str, network: Any, outputs: Outputs, features: Features | None) -> None:
        self.name = name
        self.network = network
        self.outputs = outputs
        self.features = features

    def swap_probability(self, observations: Observations) -> Probabilities:
        answer = self.forward(self.features(observations) if self.features else observations)
        if isinstance(answer, tuple | dict):
            raise PolicyError(
                f"policy {self.name} returns a {type(answer).__name__}, and must return its {self.outputs} alone; "
                "give as_policy the part of the network that computes them"
            )
        return self._read(to_numpy(answer).astype(np.float64), len(observations))

    def forward(self, inputs: Any) -> Any:
        return self.network(inputs)

    def _read(self, scores: NDArray[np.float64], batch: int) -> Probabilities:
        if np.isnan(scores).any():  # A greedy choice would hide it.
            raise PolicyError(f"policy {self.name} has NaN among its outputs; has its training diverged?")
        if batch == 1 and scores.ndim < 2:  # As squeeze() leaves a batch of one.
            scores = scores.reshape(1, -1)
        if scores.shape == (batch, 2):
            if self.outputs == "values":
                return (scores[:, SWAP] > scores[:, PASS]).astype(np.float64)
            if self.outputs == "logits":
                return _sigmoid(scores[:, SWAP] - scores[:, PASS])
            if not np.allclose(scores.sum(axis=1), 1, atol=1e-2):
                raise PolicyError(
                    f"policy {self.name} returns pairs that do not sum to 1, so they are not probabilities; "
                    'give as_policy outputs="logits" or "values"'
                )
            return scores[:, SWAP]
        if scores.shape in ((batch,), (batch, 1)) and self.outputs != "values":
            return _sigmoid(scores.ravel()) if self.outputs == "logits" else scores.ravel()
        raise PolicyError(
            f'policy {self.name} must return shape {SHAPES[self.outputs]} for outputs="{self.outputs}", '
            f"got {scores.shape} for a batch of {batch}"
        )


def _sigmoid(logits: NDArray[np.float64]) -> Probabilities:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def live_policy(
    held: Any, outputs: Outputs | None = None, features: Features | None = None, name: str | None = None
) -> Policy:
    """What is none of the three comes back as it is, for `check_policy` to judge."""
    if outputs is not None:
        one_of("outputs", outputs, get_args(Outputs))
    if features is not None and not callable(features):
        raise InputError(f"features must be a function of the observations, got {features!r}")
    name = name or str(getattr(held, "__name__", name_of(held)))
    if _is_a(held, "stable_baselines3.common.base_class", "BaseAlgorithm"):
        from agents.policies.sb3_model import live_model

        if outputs is not None:
            raise InputError("a Stable-Baselines3 model knows its own outputs; leave out outputs")
        return live_model(held, name, features)
    is_policy = hasattr(held, "swap_probability")
    if _is_a(held, "torch.nn", "Module") and (outputs or not is_policy):
        from agents.policies.torch_module import ModuleView

        if _is_a(held, "stable_baselines3.common.policies", "BasePolicy"):
            raise InputError(f"a {name} does not know how its observations were scaled; give the whole model")
        if outputs is None:
            raise InputError(
                f"{name} is a torch module, whose outputs could mean several things; "
                'say which with agents.as_policy(network, outputs="logits"), or "values" or "probability"'
            )
        return ModuleView(name, held, outputs, features)
    policy = plain_policy(held)
    if (outputs or features) and hasattr(policy, "swap_probability") and not isinstance(held, type):
        return View(name, policy.swap_probability, outputs or "probability", features)
    return policy


def _is_a(held: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(held, getattr(sys.modules[module], name))
