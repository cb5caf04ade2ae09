"""An agent as it plays at one moment, kept while its owner goes on training it."""

import io
import pickle
import sys
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from threading import Lock
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from agents.loading.objects import is_a, is_a_model
from agents.loading.python_file import FileProcess
from agents.policies.agent import Agent
from chase_env import CardRule
from chase_env.errors import InputError, is_users_file

FOR_TRAINING = ("env", "_logger", "replay_buffer", "rollout_buffer")  # Of a Stable-Baselines3 model.

_registering = Lock()  # Cloudpickle's list of modules to copy belongs to the whole process.


class Snapshot:
    """Pickles how an agent plays. A user's functions and classes are copied too, with the globals that they read.

    Raises InputError if the agent holds something that cannot be copied, such as a lock or an open file.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        try:
            try:
                self._pickler = _Pickler((agent.plays, agent.reset), deep_copies_modules=False)
            except (RuntimeError, TypeError, pickle.PickleError):  # As for a scripted or parametrized torch module.
                self._pickler = _Pickler((agent.plays, agent.reset), deep_copies_modules=True)
        except Exception as error:  # Copying runs the user's code, and so can raise anything.
            raise InputError(f"{agent.name} cannot be copied ({type(error).__name__}: {error})") from error

    def recall(self) -> Agent:
        """Make a new copy of the agent as it was.

        Raise InputError unless that gives the answers of the agent's trial.
        """
        agent = self._agent
        try:
            plays, reset = _Unpickler(self._pickler).load()
        except Exception as error:
            raise InputError(f"{agent.name} cannot be copied ({type(error).__name__}: {error})") from error
        if agent.trial and not agent.trial.holds_for(plays):
            raise InputError(f"a copy of {agent.name} plays otherwise, so it reads something that cannot be copied")
        return replace(agent, plays=plays, reset=reset)


def copy_if_possible(agent: Agent) -> Agent:
    """Copy an agent that its owner could change, which is a chart or a user's code. Return any other as it is."""
    with suppress(InputError):
        if agent.trial or type(agent.plays) is CardRule:
            return Snapshot(agent).recall()
    return agent


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that shares libraries' classes and modules, and a file's process, with the copy."""

    def __init__(self, plays: Any, deep_copies_modules: bool) -> None:
        self.buffer = io.BytesIO()
        self.shared: list[Any] = []
        self._deep_copies_modules = deep_copies_modules
        self._users_modules: set[ModuleType] = set()
        super().__init__(self.buffer)
        with _registering:
            try:
                self.dump(plays)
            finally:
                for module in self._users_modules:
                    cloudpickle.unregister_pickle_by_value(module)

    def persistent_id(self, part: Any) -> int | None:
        if isinstance(part, type | ModuleType | FunctionType):
            if self._is_users(part) or isinstance(part, FunctionType):
                return None
        elif self._deep_copies_modules and is_a(part, "torch.nn", "Module"):
            part = deepcopy(part)
        elif not isinstance(part, FileProcess):
            return None
        self.shared.append(part)
        return len(self.shared) - 1

    def reducer_override(self, part: Any) -> Any:
        """Slim a model down. Take cloudpickle's id off a class, or loading the copy would rewrite the user's own."""
        if is_a_model(part):  # What only its training needs is large, and may hold files or processes.
            return object.__new__, (type(part),), vars(part) | dict.fromkeys(FOR_TRAINING)
        reduced = super().reducer_override(part)
        if not isinstance(part, type) or reduced is NotImplemented:
            return reduced
        make, (*arguments, _mark, extra), *rest = reduced
        return make, (*arguments, None, extra), *rest

    def _is_users(self, part: Any) -> bool:
        """Tell whether the part is from a user's module.

        If so, have cloudpickle copy it, and not refer to it by name.
        """
        name = part.__name__ if isinstance(part, ModuleType) else getattr(part, "__module__", None)
        if name == "__main__":
            return not isinstance(part, ModuleType)
        module = sys.modules.get(str(name))
        file = str(getattr(module, "__file__", ""))
        if module is None or not file.endswith(".py") or not is_users_file(file):
            return False
        if name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._users_modules.add(module)
        return True


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickler: _Pickler) -> None:
        super().__init__(io.BytesIO(pickler.buffer.getbuffer()))
        self._shared = pickler.shared

    def persistent_load(self, number: int) -> Any:
        return self._shared[number]
