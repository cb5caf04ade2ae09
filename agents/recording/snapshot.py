"""A policy as it played at one moment, while its owner goes on training it."""

import io
import pickle
from contextlib import suppress
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from agents.policies.probe import sample_turns, try_out
from agents.runs.weights import kind_of
from chase_env import Policy, Rules
from chase_env.policy import ask

LARGEST_COPY = 2**26  # Bytes. Past this the policy drags a replay buffer along, and copying would slow the loop.
SAME = 1e-5


class Snapshot:
    """`storable` is a kind of policy that a run folder holds as it is, if there is one that plays alike."""

    def __init__(self, policy: Policy, rules: Rules) -> None:
        self._rules = rules
        self._answers = try_out(policy, rules)
        self._live = policy
        network = policy.as_network() if hasattr(policy, "as_network") else None
        self.storable: Any = policy if kind_of(policy) else network if network and self._agrees(network) else None
        self._copy = _Copy(self.storable or policy)

    def recall(self) -> tuple[Policy, bool]:
        """The policy, and whether it is as it was. What a copy cannot reach, such as a global, may have moved on."""
        with suppress(Exception):  # Copying runs the user's code, and so can raise anything.
            if self._agrees(copy := self._copy.load()):
                return copy, True
        return self._live, self._agrees(self._live)

    def _agrees(self, policy: Policy) -> bool:
        return np.allclose(ask(policy, sample_turns(self._rules).copy()), self._answers, rtol=0, atol=SAME)


class _Copy:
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
