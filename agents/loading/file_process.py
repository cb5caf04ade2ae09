"""Inside a file's own process: run the file as its author did, and answer observations with its agent."""

import json
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from agents.isolation.process import adopt_orphans, limit_ram, take_pipes, wait_for_the_watchdog
from agents.loading import messages
from agents.loading.load import load_agent
from agents.loading.objects import load_object, looks_playable
from agents.loading.python_file import USUAL_NAME, UndefinedError
from agents.loading.watching import Watcher
from agents.naming import naming_flags
from agents.policies.agent import Agent, Spec
from agents.text import shortened
from chase_env.errors import InputError, describe_error
from chase_env.players.play import chart_of

MODULE = "__mp_main__"  # The file's `__name__`. The workers of multiprocessing know a main program by it.
LONGEST_ERROR = 2000
PREPARED = ("torch", "cloudpickle", "joblib.externals.cloudpickle")


def serve(form: Any, path: str, name: str, statistics: str, shown: str, most_bytes: str) -> None:
    """Answer requests until told to exit. The arguments are text, because they come from the command line.

    `shown` is the agent's name in messages. `most_bytes` limits the RAM, unless it is "0". The other arguments are the
    fields of the agent's `Spec`.
    """
    adopt_orphans()
    channel = messages.Channel(*take_pipes(), Path(tempfile.gettempdir()))
    limit_ram(int(most_bytes))
    # A file that tosses coins, or never trained its network, must get the same score each time.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    # Pickles look for classes in __main__.
    sys.modules["__main__"] = sys.modules[MODULE] = ModuleType(MODULE)
    sys.meta_path.insert(0, _PrepareLibraries())
    served = _Served(Spec(form=form, text=shown, path=Path(path), name=name, statistics=statistics or None))
    with suppress(EOFError, BrokenPipeError), naming_flags():
        while True:
            subject, content, rows = channel.receive()
            if subject == messages.EXIT:
                return
            try:
                reply = served.reply(subject, content, rows)
            except InputError as error:
                subject = messages.UNDEFINED if isinstance(error, UndefinedError) else messages.FAILED
                reply = shortened(str(error), LONGEST_ERROR).encode(errors="replace")
            except MemoryError:
                subject = messages.FAILED
                reply = f"{shown} ran out of memory".encode(errors="replace")
            channel.send(subject, reply)
    wait_for_the_watchdog()


class _Served:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._agent: Agent | None = None
        self._chosen = ""
        self._watcher = Watcher()

    def reply(self, subject: int, content: memoryview, rows: int) -> bytes:
        if self._agent is None:
            if self._spec.form == "file":
                self._chosen, self._agent = run_file(self._spec)
            else:
                self._agent = load_agent(self._spec)
        agent = self._agent
        if subject == messages.ANSWER:
            sent = np.frombuffer(content, np.float32).reshape(rows, -1)
            width = sent.shape[1] - agent.play.state_size
            observations, states = sent[:, :width], sent[:, width:]
            chances, states = agent.play.ask(np.ascontiguousarray(observations), np.ascontiguousarray(states))
            return chances.tobytes() + states.tobytes()
        if subject == messages.RESET:
            agent.start_game()
            return b""
        chart = chart_of(agent.play)
        description = {
            "chosen": self._chosen,
            "players": agent.play.players,
            "why_a_player": agent.why_a_player,
            "memory": agent.play.memory,
            "state_size": agent.play.state_size,
            "chart": None if chart is None else chart.tolist(),
            "files": self._watcher.read_in(self._spec.path.parent),
            "used_solver": self._watcher.solver_was_used,
        }
        return json.dumps(description).encode()


def run_file(spec: Spec) -> tuple[str, Agent]:
    """Run the file, and return its agent's name and the agent. A class is made without arguments."""
    module = sys.modules[MODULE]
    module.__file__ = str(spec.path)
    sys.argv = [spec.path.name]
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(spec.path.resolve().parent))
    with _own_module_called_agents(spec.path.resolve().parent):
        try:
            exec(compile(spec.path.read_bytes(), spec.path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            raise InputError(f"{_file_in(spec)} failed to load: {describe_error(error)}") from error
        chosen = _choose(spec, vars(module))
        found = vars(module)[chosen]
        try:
            if isinstance(found, type):
                found = found()
        except BaseException as error:
            raise InputError(f"{spec.text} could not be made without arguments: {describe_error(error)}") from error
    if not callable(found) and not looks_playable(found):
        raise InputError(
            f"{spec.text} is not a policy: {chosen} is of type {type(found).__name__}, and must be a function, or have "
            "a method swap_probability or act, or state_size and step"
        )
    return chosen, load_object(found, name=spec.text)


def _choose(spec: Spec, names: dict[str, Any]) -> str:
    """Return the name that the spec gives, in any letter case, or else exactly `policy`."""
    wanted = spec.name or USUAL_NAME
    if wanted in names:
        return wanted
    matches = [name for name in names if name.casefold() == spec.name.casefold()]
    if len(matches) == 1:
        return matches[0]
    candidates = [name for name, value in names.items() if looks_playable(value) or _is_defined_here(value)]
    if candidates:
        fix = f"it has {', '.join(candidates)}: call your agent {wanted}, or name it after a colon, as in file.py:Name"
    else:
        fix = f"write def {wanted}(obs), which returns 0 to pass or 1 to swap"
    raise UndefinedError(f"{_file_in(spec)} defines no {wanted!r}; {fix}")


def _is_defined_here(value: Any) -> bool:
    return callable(value) and getattr(value, "__module__", None) == MODULE


def _file_in(spec: Spec) -> str:
    return spec.text.removesuffix(f":{spec.name}")


@contextmanager
def _own_module_called_agents(folder: Path) -> Iterator[None]:
    """Let a user's agents.py hide our package of that name while the file runs, as it did for its author."""
    theirs = PathFinder.find_spec("agents", [str(folder)])
    is_hidden = theirs and theirs.origin and Path(theirs.origin) != Path(__file__).parents[1] / "__init__.py"
    hidden = {}
    if is_hidden:
        ours = [name for name in sys.modules if name.partition(".")[0] == "agents"]
        hidden = {name: sys.modules.pop(name) for name in ours}
    yield
    sys.modules.update(hidden)


class _PrepareLibraries:
    """Sets up two libraries as they are imported. Importing them beforehand would cost every file seconds."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in PREPARED else None
        if spec is None or spec.loader is None:
            return None
        run_module = spec.loader.exec_module

        def run_and_prepare(module: ModuleType) -> None:
            run_module(module)
            if hasattr(module, "manual_seed"):
                module.manual_seed(0)
            # The workers of joblib cannot import the file, so its functions must be sent to them whole.
            if hasattr(module, "register_pickle_by_value"):
                module.register_pickle_by_value(sys.modules[MODULE])

        spec.loader.exec_module = run_and_prepare
        return spec
