"""The checks on what a policy answers. Each error names the policy."""

import reprlib
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.errors import InputError

Probabilities = NDArray[np.float64]
States = NDArray[np.float32]  # [row, entry]
ROUNDING = 1e-6  # A mean of probabilities can land this far outside [0, 1].
SEE_THE_MANUAL = 'see "What counts as an agent" in docs/own-learner.md'


class PolicyError(InputError):
    """An error from one of our own policies, whose message already names the policy and the cause."""


def to_numpy(answer: Any) -> NDArray[Any]:
    """Read an array, a torch tensor on any device, or a Categorical or a Bernoulli as its chance of a swap."""
    if hasattr(answer, "probs"):
        chances = to_numpy(answer.probs)
        return chances[..., -1] if chances.ndim > 1 or "Categorical" in type(answer).__name__ else chances
    if type(answer) is tuple:
        return np.array([to_numpy(part) for part in answer])
    return np.asarray(answer.detach().cpu().double() if hasattr(answer, "detach") else answer)


def pair_from(name: str, result: Any) -> tuple[Any, Any]:
    """Split what a step returned into its answers and its states."""
    if not isinstance(result, tuple | list) or len(result) != 2 or isinstance(result[1], tuple):
        raise PolicyError(
            f"policy {name} must return two things, its outputs and its next states; if the states are several "
            "arrays, as an LSTM's are, join them into one of shape (rows, state_size)"
        )
    return result[0], result[1]


def require_numbers(name: str, answer: NDArray[Any]) -> None:
    if answer.dtype.kind in "fiub":
        return
    values = answer.ravel().tolist()
    if any(value is None for value in values):
        raise PolicyError(
            f"policy {name} returned None, as Python does when a function ends without a return; "
            "return an answer on every path, such as 0 to pass or 1 to swap"
        )
    wrong = next((value for value in values if not isinstance(value, Real) or value not in (0, 1)), answer)
    raise PolicyError(f"policy {name} must return numbers in [0, 1], got {reprlib.repr(wrong)}")


def checked_chances(name: str, answer: NDArray[Any], rows: int) -> Probabilities:
    require_numbers(name, answer)
    if answer.shape == () and rows == 1:  # As squeeze() leaves a batch of one.
        answer = answer[None]
    if answer.shape != (rows,):
        pairs = (
            ". If it returns a pair such as (action, log_prob), return the action alone; for a number for each action, "
            'use agents.as_policy(function, outputs="logits"), or "values" or "probability"'
        )
        raise PolicyError(
            f"policy {name} must return shape ({rows},), "
            f"one probability for each observation, got {answer.shape}{pairs if 2 in answer.shape else ''}"
        )
    return in_range(name, answer.astype(np.float64))


def checked_states(name: str, states: NDArray[Any], shape: tuple[int, ...]) -> States:
    if states.shape != shape or states.dtype.kind not in "fiub":
        raise PolicyError(
            f"policy {name} must return states that are numbers of shape {shape}, "
            f"got {states.dtype} values of shape {states.shape}"
        )
    if np.isnan(states).any():
        raise PolicyError(f"policy {name} has NaN in its states; has its training diverged?")
    return states.astype(np.float32, copy=False)


def in_range(name: str, probabilities: Probabilities) -> Probabilities:
    valid = np.abs(probabilities - 0.5) <= 0.5 + ROUNDING
    if not valid.all():
        wrong = probabilities[~valid][0]
        raise PolicyError(
            f"policy {name} must return probabilities in [0, 1], got {'NaN' if np.isnan(wrong) else wrong}"
        )
    return np.minimum(np.maximum(probabilities, 0), 1)
