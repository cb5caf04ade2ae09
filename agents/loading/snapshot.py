"""An agent as it plays at one moment, kept while its owner goes on training it."""

import io
import pickle
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from types import ModuleType
from typing import Any

import cloudpickle

from agents.loading.objects import is_a
from agents.loading.python_file import FilePolicy
from agents.policies.agent import Agent
from agents.policies.probe import Probe
from chase_env import Rules

LARGEST_COPY = 2**26  # Bytes. A larger policy drags a replay buffer along, and copying it would slow the user's loop.
SAME = 1e-5  # A copy's answers may differ from the original's by this much.


class Snapshot:
    """Pickles the policy in memory. Unlike deepcopy, cloudpickle takes along what a function closes over."""

    def __init__(self, agent: Agent, rules: Rules) -> None:
        self.agent = agent
        self.probe = Probe(agent, rules)
        self._pickler: Any = None
        if agent.kind in ("chart", "external", "sequential"):  # Our other policies never change.
            with suppress(Exception):  # Copying runs the user's code, and so can raise anything.
                self._pickler = _pickled((agent.policy, agent.reset))

    def recall(self) -> Agent:
        """The agent as it was; or as it is now, if it could not be copied or the copy reads a global that changed."""
        with suppress(Exception):  # Also if there is no pickle.
            policy, reset = _Unpickler(self._pickler).load()
            if self.probe.agrees(policy, SAME):
                return replace(self.agent, policy=policy, reset=reset)
        return self.agent


def _pickled(policy: Any) -> "_Pickler":
    """Pickle refuses scripted and parametrized torch modules, and deepcopy refuses some others, so try each."""
    try:
        return _Pickler(policy, deep_copies_modules=False)
    except (RuntimeError, TypeError, pickle.PickleError):
        return _Pickler(policy, deep_copies_modules=True)


class _Buffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > LARGEST_COPY:
            raise OverflowError
        return super().write(data)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Some parts are shared with the copy: loading would rewrite a user's class, or run a user's file again."""

    def __init__(self, policy: Any, deep_copies_modules: bool) -> None:
        self.buffer = _Buffer()
        self.shared: list[Any] = []
        self._deep_copies_modules = deep_copies_modules
        super().__init__(self.buffer)
        self.dump(policy)

    def persistent_id(self, part: Any) -> int | None:
        if self._deep_copies_modules and is_a(part, "torch.nn", "Module"):
            part = deepcopy(part)
        elif not isinstance(part, type | ModuleType | FilePolicy):
            return None
        self.shared.append(part)
        return len(self.shared) - 1


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickler: _Pickler) -> None:
        super().__init__(io.BytesIO(pickler.buffer.getvalue()))
        self._shared = pickler.shared

    def persistent_load(self, number: int) -> Any:
        return self._shared[number]
