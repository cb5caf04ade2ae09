"""Between a network and the table: making its input, and reading its outputs as chances of a swap."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from chase_env import PASS, SWAP
from chase_env.game.observation import Observations
from chase_env.players.answers import (
    ROUNDING,
    SEE_THE_MANUAL,
    PolicyError,
    Probabilities,
    States,
    pair_from,
    require_numbers,
    to_numpy,
)
from chase_env.players.play import Step, WayToPlay

Outputs = Literal["logits", "values", "probability"]
Features = Callable[[Observations], Any]

SHAPES = {"logits": "(batch, 2) or (batch,)", "values": "(batch, 2)", "probability": "(batch,) or (batch, 2)"}
SAY_OUTPUTS = (
    "is a torch module, whose outputs could mean several things; "
    'say which with agents.as_policy(network, outputs="logits"), or "values" or "probability"'
)
MANY_ROWS = 32  # Logits may look like probabilities in a few rows by chance.
NEARLY_SURE = 0.95


def with_features(play: WayToPlay, features: Features) -> WayToPlay:
    """Pass each batch of observations through `features` first. The result may then work at any size of table."""
    return replace(play.then(partial(_step_on_features, play.step, features)), players=None)


def _step_on_features(step: Step, features: Features, observations: Observations, states: States) -> Any:
    return step(features(observations), states)


def reading(play: WayToPlay, outputs: Outputs | None) -> WayToPlay:
    """Turn a network's outputs into chances of a swap. If `outputs` is None, it must return a torch distribution."""
    return play.then(_Reader(play, outputs))


class _Reader:
    def __init__(self, play: WayToPlay, outputs: Outputs | None) -> None:
        self.name = play.name
        self.step = play.step
        self.outputs = outputs
        self._rows_like_probabilities: int | None = 0  # Since its first answer. None once a row has been a real logit.

    def __call__(self, inputs: Any, states: States) -> tuple[Probabilities, Any]:
        answer, after = pair_from(self.name, self.step(inputs, states))
        if hasattr(answer, "probs"):
            return to_numpy(answer), after
        if isinstance(answer, tuple | dict):
            raise PolicyError(
                f"policy {self.name} returns a {type(answer).__name__}, and must return its "
                f"{self.outputs or 'outputs'} alone, or with a state_size, those and its next states; "
                f"wrap it in a module or a function that picks them out; {SEE_THE_MANUAL}"
            )
        if self.outputs is None:
            raise PolicyError(f"{self.name} {SAY_OUTPUTS}")
        scores = to_numpy(answer)
        require_numbers(self.name, scores)
        return self._read(scores.astype(np.float64), len(states)), after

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
        """Refuse "logits" that sum to one, as a softmax's do, or that fill 0 to 1 and stay there, as a sigmoid's do."""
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


def are_distributions(pairs: NDArray[np.float64]) -> bool:
    """Tell whether each row could be the chances of a pass and of a swap, perhaps in half precision."""
    return bool(pairs.min() >= -ROUNDING and np.abs(pairs.sum(axis=1) - 1).max() <= 1e-2)


def _sigmoid(logits: NDArray[np.float64]) -> Probabilities:
    return 0.5 + 0.5 * np.tanh(logits / 2)
