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

from agents.loading.file_policy import FilePolicy
from agents.loading.objects import is_a, is_an_sb3_model
from agents.loading.python_file import FileProcess
from agents.policies.agent import Agent
from agents.policies.trial import trials_at_any_table
from agents.scoring.checking import is_ours
from chase_env.errors import InputError, is_users_file
from chase_env.players.play import chart_of

FOR_TRAINING = ("env", "_logger", "replay_buffer", "rollout_buffer")  # Of a Stable-Baselines3 model.

_registering = Lock()  # Cloudpickle's list of modules to copy belongs to the whole process.


def snapshot_of(agent: Agent) -> Agent:
    """Copy an agent by pickling it. A user's functions and classes are copied too, with the globals that they read.

    Raises InputError if the agent holds something that cannot be copied, such as a lock, or the copy plays otherwise.
    """
    bare = replace(agent, trial=None)
    try:
        try:
            pickler = _Pickler(bare, deep_copies_modules=False)
        except (RuntimeError, TypeError, pickle.PickleError):  # As for a scripted or parametrized torch module.
            pickler = _Pickler(bare, deep_copies_modules=True)
        copy = _Unpickler(pickler).load()
    except Exception as error:  # Copying runs the user's code, and so can raise anything.
        raise InputError(f"{agent.name} cannot be copied ({type(error).__name__}: {error})") from error
    if agent.is_player or is_ours(agent):  # To ask a player would disturb the game that its owner is playing.
        return copy
    if agent.trial:
        trials = [agent.trial]
    else:
        trials = trials_at_any_table(agent.play, make_spare=lambda: _Unpickler(pickler).load().play)
    if not trials:  # A copy that answers at no table shows nothing, unless the original answers at one.
        trials = trials_at_any_table(agent.play)
    if any(trial.rules_out(copy.play) for trial in trials):
        raise InputError(f"a copy of {agent.name} plays otherwise, so it reads something that cannot be copied")
    return replace(copy, trial=agent.trial)


def copy_if_possible(agent: Agent) -> Agent:
    """Copy an agent that its owner could change, which is a chart or a user's code. Return any other as it is."""
    with suppress(InputError):
        if agent.trial or chart_of(agent.play) is not None:
            return snapshot_of(agent)
    return agent


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that shares libraries' classes and modules, and a file's process, with the copy."""

    def __init__(self, agent: Agent, deep_copies_modules: bool) -> None:
        self.buffer = io.BytesIO()
        self.shared: list[Any] = []
        self._deep_copies_modules = deep_copies_modules
        self._users_modules: set[ModuleType] = set()
        super().__init__(self.buffer)
        with _registering:
            try:
                self.dump(agent)
            finally:
                for module in self._users_modules:
                    cloudpickle.unregister_pickle_by_value(module)

    def persistent_id(self, part: Any) -> int | None:
        if isinstance(part, type | ModuleType | FunctionType):
            if self._is_users(part) or isinstance(part, FunctionType):
                return None
        elif self._deep_copies_modules and is_a(part, "torch.nn", "Module"):
            part = deepcopy(part)
        elif not isinstance(part, FilePolicy | FileProcess):
            return None
        self.shared.append(part)
        return len(self.shared) - 1

    def reducer_override(self, part: Any) -> Any:
        """Leave out what a model needs only for training, and make a copied class a class of its own.

        Cloudpickle marks each class with an id. With that id, loading the copy would overwrite the user's own class.
        """
        if is_an_sb3_model(part):  # What only its training needs is large, and may hold files or processes.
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
