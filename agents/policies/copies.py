"""A policy as it plays at one moment, while its owner goes on training it."""

import io
import pickle
from contextlib import suppress
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from agents.policies.lineups import Lineup, map_lineup
from agents.policies.probe import sample_answers, try_out, unpadded
from agents.policies.user_file import UserPolicy
from chase_env import Policy, Rules
from chase_env.players.policy import Probabilities, chart_of

LARGEST_COPY = 2**26  # Bytes. Past this the policy drags a replay buffer along, and copying would slow the loop.
SAME = 1e-5


def answers_as(policy: Policy, rules: Rules, answers: Probabilities) -> bool:
    return np.allclose(sample_answers(policy, rules), answers, rtol=0, atol=SAME)


def frozen_lineup(lineup: Lineup, rules: Rules) -> Lineup:
    return map_lineup(lambda policy: _frozen(policy, rules), lineup)


def _frozen(policy: Policy, rules: Rules) -> Policy:
    """A copy that later changes do not reach; or the policy itself, if it is solved or cannot be copied."""
    if hasattr(unpadded(policy), "is_solved") or type(unpadded(policy)) is UserPolicy:
        return policy
    if chart_of(policy) is not None:
        return Copy(policy).load()
    answers = try_out(policy, rules)
    with suppress(Exception):  # Copying runs the user's code, and so can raise anything.
        if answers_as(copy := Copy(policy).load(), rules, answers):
            return copy
    return policy


class Copy:
    """Like deepcopy, but it takes along what a function closes over, and tensors that are part of a graph.

    It never leaves memory. Classes are shared, because cloudpickle would rewrite the user's own on loading.
    """

    def __init__(self, value: Any) -> None:
        self._shared: list[Any] = []
        self._bytes = io.BytesIO()
        copy = self

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, part: Any) -> int | None:
                if not isinstance(part, type | ModuleType):
                    return None
                copy._shared.append(part)
                return len(copy._shared) - 1

        try:
            Pickler(self).dump(value)
        except Exception:
            self._bytes.truncate(0)

    def write(self, data: Any) -> None:
        if self._bytes.tell() + memoryview(data).nbytes > LARGEST_COPY:
            raise OverflowError
        self._bytes.write(data)

    def load(self) -> Any:
        shared = self._shared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return shared[number]

        return Unpickler(io.BytesIO(self._bytes.getvalue())).load()
