"""A user's own policy, named as file.py:Name, or as file.py if it is called `policy` or is the only one."""

import ast
import inspect
import logging
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from numpy.typing import ArrayLike

from agents.loading.local_imports import LocalImports, files_used_by
from agents.loading.objects import has_only_act, is_a, load_object
from agents.policies.agent import Agent, Spec
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.players.policy import describe_error

MODULE = "chase_user_policy"
USUAL_NAME = "policy"

logger = logging.getLogger(__name__)


class FilePolicy:
    """A policy from a file, which runs with that file's own imports. It is pickled as its source, which runs again."""

    def __init__(self, path: Path, name: str, spec: str, sources: dict[str, bytes], at_home: bool = True) -> None:
        """`at_home` if the file's own folder is the working folder while its code runs."""
        self.name = spec
        self._path = path.absolute()
        self._at_home = at_home
        self._imports = LocalImports(path.resolve().parent, sources)
        module = self._imports.modules[MODULE] = ModuleType(MODULE)  # Dataclasses look for it.
        module.__file__ = str(self._path)
        with self._running():
            source = self._imports.read(str(self._path))
            try:
                exec(compile(source, self._path, "exec", dont_inherit=True), vars(module))
            except (Exception, SystemExit) as error:
                raise InputError(f"{path} failed to load: {describe_error(error)}") from error
            self._chosen = _choose(path, source, name, vars(module))
            self.agent = _make(vars(module)[self._chosen], spec)
        self.players = getattr(self.agent.policy, "players", None)

    def swap_probability(self, observations: Observations) -> ArrayLike:
        with self._running():
            return self.agent.policy.swap_probability(observations)

    def reset(self) -> None:
        with self._running():
            if self.agent.reset:
                self.agent.reset()

    @contextmanager
    def _running(self) -> Iterator[None]:
        home = self._path.parent
        with self._imports.in_use(), chdir(home) if self._at_home and home.is_dir() else nullcontext():
            yield

    def contents(self) -> list[bytes]:
        """What its fingerprint covers: the name in the file, the file, and the files that it uses."""
        return [self._chosen.encode(), *sorted(files_used_by(self._path).values())]

    def __reduce__(self) -> tuple[Any, ...]:
        return FilePolicy, (self._path, self._chosen, self.name, dict(self._imports.sources), self._at_home)

    def __deepcopy__(self, copied: object) -> "FilePolicy":
        return self


def load_file(spec: Spec) -> Agent:
    """The name in the file may be anything that can be scored, or a class that needs no arguments."""
    try:
        loaded = FilePolicy(spec.path, spec.name, spec.text, {})
    except InputError as error:
        loaded = _from_the_working_folder(spec, error)
    if loaded.agent.kind == "chart":  # It needs none of the file's code to play.
        return loaded.agent
    if loaded.agent.kind == "sequential":
        return replace(loaded.agent, policy=loaded, rules=None, reset=loaded.reset)
    return Agent(spec.text, "external", loaded)


def _from_the_working_folder(spec: Spec, error: InputError) -> FilePolicy:
    """A file whose paths start from the working folder, and not from its own, keeps working."""
    if isinstance(error.__cause__, OSError | ImportError | InputError) and spec.path.resolve().parent != Path.cwd():
        with suppress(InputError):
            loaded = FilePolicy(spec.path, spec.name, spec.text, {}, at_home=False)
            logger.warning("%s fails in its own folder, and so runs in the working folder.", spec.path)
            return loaded
    raise error


def _choose(path: Path, source: bytes, name: str, names: dict[str, Any]) -> str:
    own = [key for key, value in names.items() if _looks_playable(value)]
    if not name:
        return _only_policy(path, source, {key: names[key] for key in own}, names.get(USUAL_NAME))
    matches = [name] if name in names else [key for key in own if key.casefold() == name.casefold()]
    if len(matches) != 1:
        raise InputError(f"{path} defines no {name!r}; it has {', '.join(own) or 'no policy'}")
    return matches[0]


def _make(found: Any, spec: str) -> Agent:
    if isinstance(found, type):
        try:
            found = found()
        except (Exception, SystemExit) as error:
            raise InputError(f"{spec} could not be made without arguments: {describe_error(error)}") from error
    if not callable(found) and not _looks_playable(found):
        raise InputError(f"{spec} is not a policy: it must be a function, or have a method swap_probability or act")
    return load_object(found, name=spec)


def _looks_playable(value: Any) -> bool:
    if callable(value):
        return getattr(value, "__module__", None) == MODULE
    return any(hasattr(value, name) for name in ("swap_probability", "get_vec_normalize_env")) or has_only_act(value)


def _only_policy(path: Path, source: bytes, defined: dict[str, Any], usual: Any) -> str:
    """The `usual` one. Failing that, the one thing that could be a policy, and that no other is built on."""
    public = {name: value for name, value in defined.items() if not name.startswith("_")}
    actors = {name: value for name, value in public.items() if has_only_act(value)}
    others = {name: value for name, value in public.items() if name not in actors and _could_play(value)}
    candidates = others or actors  # Beside a function or a policy, a class with `act` is taken for its helper.
    parts = _used_by(set(candidates), source)
    whole = {name: value for name, value in candidates.items() if name not in parts}
    sure = [name for name, value in whole.items() if not _is_doubtful(value)]
    is_helper = sure and USUAL_NAME in parts and (_is_doubtful(usual) or is_a(usual, "torch.nn", "Module"))
    if (callable(usual) or _looks_playable(usual)) and (_could_play(usual) or has_only_act(usual)) and not is_helper:
        return USUAL_NAME
    likely = sure or list(whole)
    if len(likely) == 1:
        return likely[0]
    if likely:
        raise InputError(
            f"{path} could mean {' or '.join(likely)}; name one, as in {path}:{likely[0]}, or call it {USUAL_NAME}"
        )
    raise InputError(
        f"{path} defines no policy; it needs a function of an observation, a class with the method "
        "swap_probability or act, or a network that has been through agents.as_policy"
    )


def _could_play(value: Any) -> bool:
    if not inspect.isfunction(value):
        return hasattr(value, "swap_probability") or not isinstance(value, type)
    try:
        inspect.signature(value).bind("observations")
    except TypeError:
        return False
    return True


def _is_doubtful(value: Any) -> bool:
    """Whether a function's argument is not named like an observation. A helper such as train(steps) takes one too."""
    return inspect.isfunction(value) and not next(iter(inspect.signature(value).parameters)).startswith("obs")


def _used_by(candidates: set[str], source: bytes) -> set[str]:
    """The names that the candidates' bodies use. A base class does not count, since it is a policy in its own right."""
    used: set[str] = set()
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            defines, body = {statement.name}, statement.body
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            defines, body = _names([statement], ast.Store), [statement]
        else:
            continue
        if defines & candidates:
            used |= _names(body, ast.Load) - defines
    return used


def _names(statements: list[ast.stmt], use: type[ast.expr_context]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}
