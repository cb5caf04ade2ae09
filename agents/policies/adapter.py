"""Reading a network's outputs as chances of a swap. An adapter follows the network as it learns."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from agents.policies.network import NetworkPolicy
from chase_env import PASS, SWAP
from chase_env.game.memory import Memory
from chase_env.game.observation import Observations
from chase_env.game.rules import whole_number
from chase_env.players.policy import (
    MOST_STATE,
    ROUNDING,
    PolicyError,
    Probabilities,
    States,
    pair_from,
    require_numbers,
    to_numpy,
)

Outputs = Literal["logits", "values", "probability"]
Features = Callable[[Observations], Any]

SHAPES = {"logits": "(batch, 2) or (batch,)", "values": "(batch, 2)", "probability": "(batch,) or (batch, 2)"}
SAY_OUTPUTS = (
    "is a torch module, whose outputs could mean several things; "
    'say which with agents.as_policy(network, outputs="logits"), or "values" or "probability"'
)
MANY_ROWS = 32  # Logits may look like probabilities in a few rows by chance.
NEARLY_SURE = 0.95


class OutputReader:
    """Reads the outputs of `network`, a function of arrays, as chances of a swap."""

    memory: Memory | None = None

    def __init__(self, name: str, network: Any, outputs: Outputs | None, features: Features | None) -> None:
        self.name = name
        self.network = network
        self.outputs = outputs
        self.features = features
        self._rows_like_probabilities: int | None = 0  # Since its first answer. None once a row has been a real logit.

    def contents(self) -> list[bytes]:
        """Return what its fingerprint covers beside its answers."""
        return []

    def _inputs(self, observations: Observations) -> Any:
        return self.features(observations) if self.features else observations

    def _chances(self, answer: Any, batch: int) -> Probabilities:
        if hasattr(answer, "probs"):  # A distribution says itself what its outputs are.
            return to_numpy(answer)
        if self.outputs is None:
            raise PolicyError(f"{self.name} {SAY_OUTPUTS}")
        if isinstance(answer, tuple | dict):
            raise PolicyError(
                f"policy {self.name} returns a {type(answer).__name__}, and must return its {self.outputs} alone; "
                f"give as_policy the part that computes them, such as lambda obs: network(torch.as_tensor(obs))[0]. "
                "If it returns a recurrent state too, give as_policy its state_size"
            )
        scores = to_numpy(answer)
        require_numbers(self, scores)
        return self._read(scores.astype(np.float64), batch)

    def _read(self, scores: NDArray[np.float64], batch: int) -> Probabilities:
        if np.isnan(scores).any():  # A greedy choice would hide it.
            raise PolicyError(f"policy {self.name} has NaN among its outputs; has its training diverged?")
        if batch == 1 and scores.ndim < 2:  # As squeeze() leaves a batch of one.
            scores = scores.reshape(1, -1)
        if self.outputs == "logits" and self._rows_like_probabilities is not None:
            self._refuse_probabilities(scores)
        if scores.shape == (batch, 2):
            if self.outputs == "values":
                return (scores[:, SWAP] > scores[:, PASS]).astype(np.float64)
            if self.outputs == "logits":
                return _sigmoid(scores[:, SWAP] - scores[:, PASS])
            if not are_distributions(scores):
                raise PolicyError(
                    f"policy {self.name} returns pairs that do not sum to 1, so they are not probabilities; "
                    'give as_policy outputs="logits" or "values"'
                )
            return scores[:, SWAP]
        if scores.shape in ((batch,), (batch, 1)) and self.outputs != "values":
            return _sigmoid(scores.ravel()) if self.outputs == "logits" else scores.ravel()
        raise PolicyError(
            f'policy {self.name} must return shape {SHAPES[str(self.outputs)]} for outputs="{self.outputs}", '
            f"got {scores.shape} for a batch of {batch}"
        )

    def _refuse_probabilities(self, logits: NDArray[np.float64]) -> None:
        """Refuse "logits" that sum to one, as a softmax's do, or that near both 0 and 1 and never pass them, as a
        sigmoid's do.
        """
        are_pairs = logits.shape[1:] == (2,)
        if logits.min() < 0 or logits.max() > 1 or (are_pairs and not are_distributions(logits)):
            self._rows_like_probabilities = None
            return
        self._rows_like_probabilities = (self._rows_like_probabilities or 0) + len(logits)
        spans_both_ends = logits.min() < 1 - NEARLY_SURE and logits.max() > NEARLY_SURE
        if self._rows_like_probabilities >= MANY_ROWS and (are_pairs or spans_both_ends):
            raise PolicyError(
                f'the "logits" of {self.name} look like probabilities, as from a softmax or a sigmoid; '
                'if they are, write agents.as_policy(network, outputs="probability")'
            )


class Adapter(OutputReader):
    """A `Policy` from a network of the observations."""

    def swap_probability(self, observations: Observations) -> Probabilities:
        return self._chances(self.forward(self._inputs(observations)), len(observations))

    def forward(self, inputs: Any) -> Any:
        return self.network(inputs)

    def as_network(self) -> NetworkPolicy | None:
        """Copy the weights, if the network is plain Linear layers with ReLU or Tanh between them."""


class RecurrentAdapter(OutputReader):
    """A `RecurrentPolicy` from a network of the observations and the states, which returns outputs and states."""

    def __init__(
        self, name: str, network: Any, outputs: Outputs | None, features: Features | None, state_size: int
    ) -> None:
        super().__init__(name, network, outputs, features)
        self.state_size = whole_number("state_size", state_size, 1, MOST_STATE)

    def step(self, observations: Observations, states: States) -> tuple[Probabilities, Any]:
        answer, states = pair_from(self, self.forward(self._inputs(observations), states))
        return self._chances(answer, len(observations)), states

    def forward(self, inputs: Any, states: States) -> Any:
        return self.network(inputs, states)


def are_distributions(pairs: NDArray[np.float64]) -> bool:
    """Tell whether each row could be the chances of a pass and of a swap, perhaps in half precision."""
    return bool(pairs.min() >= -ROUNDING and np.abs(pairs.sum(axis=1) - 1).max() <= 1e-2)


def _sigmoid(logits: NDArray[np.float64]) -> Probabilities:
    return 0.5 + 0.5 * np.tanh(logits / 2)
