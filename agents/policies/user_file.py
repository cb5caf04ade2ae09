"""A user's own policy, named as file.py:Name, or as file.py if the file defines just one."""

import ast
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from agents.policies.live import live_policy
from chase_env import Policy
from chase_env.policy import FunctionPolicy, chart_of, describe_error


def load_user_policy(path: Path, name: str, spec: str) -> Policy:
    """`name` may be anything that can be scored, or a class that needs no arguments."""
    names = _run(path)
    own = [key for key, value in names.items() if _looks_playable(value, names["__name__"])]
    if not name:
        name = _only_policy(path, {key: names[key] for key in own})
    matches = [name] if name in names else [key for key in own if key.casefold() == name.casefold()]
    if len(matches) != 1:
        raise ValueError(f"{path} defines no {name!r}; it has {', '.join(own) or 'no policy'}")
    found = names[matches[0]]
    if isinstance(found, type):
        try:
            found = found()
        except Exception as error:
            raise ValueError(f"{spec} could not be made without arguments: {describe_error(error)}") from error
    policy = live_policy(found, name=spec)
    if not callable(getattr(policy, "swap_probability", None)):
        raise ValueError(f"{spec} is not a policy: it needs a method swap_probability(observations)")
    if chart_of(policy) is not None:
        policy.name = spec  # type: ignore[attr-defined]
        return policy
    return FunctionPolicy(spec, policy.swap_probability, getattr(policy, "players", None))


def _run(path: Path) -> dict[str, Any]:
    module = ModuleType("chase_user_policy")
    module.__file__ = str(path)
    # While it runs, dataclasses look for the module and imports look beside it. Once it is out
    # of sys.modules again, its classes travel to subprocesses by value.
    folder = str(path.resolve().parent)
    sys.modules[module.__name__] = module
    sys.path.insert(0, folder)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"{path} failed to load: {describe_error(error)}") from error
    finally:
        sys.modules.pop(module.__name__, None)
        sys.path.remove(folder)
    return vars(module)


def _looks_playable(value: Any, module: str) -> bool:
    if callable(value):
        return getattr(value, "__module__", None) == module
    return hasattr(value, "swap_probability") or hasattr(value, "get_vec_normalize_env")


def _only_policy(path: Path, defined: dict[str, Any]) -> str:
    """The one thing in the file that could be a policy, and that no other is built on."""
    candidates = {name: value for name, value in defined.items() if not name.startswith("_") and _could_play(value)}
    parts = _used_by(set(candidates), path)
    whole = {name: value for name, value in candidates.items() if name not in parts}
    likely = [name for name, value in whole.items() if not _is_doubtful(value)] or list(whole)
    if len(likely) == 1:
        return likely[0]
    if likely:
        raise ValueError(f"{path} could mean {' or '.join(likely)}; name one, as in {path}:{likely[0]}")
    raise ValueError(
        f"{path} defines no policy; it needs a function of the observations, a class with the method "
        "swap_probability(observations), or a network that has been through agents.as_policy"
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
    """A function such as train(steps) takes one argument too."""
    return inspect.isfunction(value) and not next(iter(inspect.signature(value).parameters)).startswith("obs")


def _used_by(candidates: set[str], path: Path) -> set[str]:
    """The names that the candidates' definitions use. A base class is a policy in its own right."""
    used: set[str] = set()
    for statement in ast.parse(path.read_bytes()).body:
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
