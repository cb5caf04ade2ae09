"""A plain function as a policy."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from chase_env.errors import describe_error
from chase_env.game.observation import Observations
from chase_env.players.answers import PolicyError, to_numpy

TRIAL_ROWS = (23, 3)  # No observation, slice of one, or pair of outputs has both these lengths.


class FunctionPolicy:
    """A function of a batch of observations, or with `batched=False` of one. With None, its first use tells which."""

    def __init__(self, name: str, function: Callable[[Observations], Any], batched: bool | None = True) -> None:
        self.name = name
        self.function = function
        self.batched = batched

    def swap_probability(self, inputs: Any) -> Any:
        """Answer observations, or features that were made of them, which are an array or a dict of arrays."""
        if self.batched is None:
            self.batched = self._takes_batches(inputs)
        if self.batched:
            return _action_in(self.function(inputs))
        by_row = [_plain(_action_in(self.function(row))) for row in _rows(inputs)]
        if any(answer is None for answer in by_row):
            return None  # The caller explains that.
        answers = np.array(by_row)
        return answers.reshape(len(answers)) if answers.size == len(answers) else answers

    def _takes_batches(self, inputs: Any) -> bool:
        """Try the function on batches, and see if each row gets an answer. If it fails on one row too, raise.

        Batches come first, so a function that answers them is never given a bare row. That can break a model for
        good, as it does a Keras model on JAX.
        """
        on_a_batch = None
        try:
            if all(_answers_each(self.function(_repeated(inputs, rows)), rows) for rows in TRIAL_ROWS):
                return True
        except Exception as error:
            on_a_batch = describe_error(error)
        with suppress(Exception):  # A function that keeps its last input still holds a batch, which this replaces.
            self.function(_first_row(inputs))
        try:
            self.function(_first_row(inputs))
        except Exception as error:
            if on_a_batch is None:
                return True  # The caller explains what is wrong with its answers.
            raise self._failed_both_ways(describe_error(error), on_a_batch) from error
        return False

    def _failed_both_ways(self, on_one: str, on_a_batch: str) -> PolicyError:
        if on_one == on_a_batch:
            return PolicyError(f"policy {self.name} failed: {on_one}")
        return PolicyError(
            f"policy {self.name} failed: {on_one} on one observation, and on a batch: {on_a_batch}. If it must never "
            "be tried on a batch, start afresh and say so with agents.as_policy(function, batched=False)"
        )


def _first_row(inputs: Any) -> Any:
    """Return a copy of the first row, since the function may write to it."""
    return next(_rows(_repeated(inputs, 1)))


def _rows(inputs: Any) -> Iterator[Any]:
    if isinstance(inputs, dict):
        return (dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True))
    return iter(inputs)


def _repeated(inputs: Any, rows: int) -> Any:
    """Make a new batch with so many rows, by repeating these."""
    if isinstance(inputs, dict):
        return {key: _repeated(part, rows) for key, part in inputs.items()}
    numbers = np.arange(rows) % len(inputs)
    return [inputs[number] for number in numbers] if isinstance(inputs, list) else inputs[numbers]


def _answers_each(answer: Any, rows: int) -> bool:
    answer = _action_in(answer)
    if isinstance(answer, dict):
        return True  # It is refused later, for what it is.
    return to_numpy(answer[0] if isinstance(answer, tuple) else answer).shape[:1] == (rows,)


def _action_in(answer: Any) -> Any:
    """Take the action from the pair that Stable-Baselines3's `predict` returns. Leave any other answer as it is."""
    is_prediction = type(answer) is tuple and len(answer) == 2 and isinstance(answer[1], tuple | None)
    return answer[0] if is_prediction else answer


def _plain(answer: Any) -> Any:
    return answer if isinstance(answer, int | float | np.generic | None) else to_numpy(answer)
