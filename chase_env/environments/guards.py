"""Guards against uses of an environment that would be ignored, or would spoil its games."""

from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from threading import RLock
from typing import Any, TypeVar, cast

from chase_env.errors import InputError
from chase_env.game.rules import Rules

Method = TypeVar("Method", bound=Callable[..., Any])

RESET_NEEDED = "reset() needs to be called before step(), and again after a call that was interrupted."


class FixedRules:
    """A base for every environment. Its tables are built for its rules, so those are set once."""

    _rules: Rules

    @property
    def rules(self) -> Rules:
        """The table's `Rules`. They cannot be changed, so make a new environment for other rules."""
        return self._rules

    @rules.setter
    def rules(self, rules: Rules) -> None:
        if getattr(self, "_rules", rules) != rules:
            raise InputError("an environment's rules cannot be changed; make a new one with the rules that you want")
        self._rules = rules


class OneCallAtATime(FixedRules):
    """A base for a batch of tables, which would be corrupted if two threads played it, or one copied it, at once."""

    _lock: RLock
    _is_ready = False  # False before the first reset, during a call, and after a call that was interrupted.

    def _policies(self) -> list[Any]:
        return []

    def __getstate__(self) -> dict[str, Any]:
        """Copy the games between two calls. Pickling goes on after this returns, when the lock is no longer held."""
        with self._lock:
            state = {name: value for name, value in vars(self).items() if name != "_lock"}
            return deepcopy(state, {id(policy): policy for policy in self._policies()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())


def locked(method: Method) -> Method:
    @wraps(method)
    def call(env: OneCallAtATime, *arguments: Any, **options: Any) -> Any:
        with env._lock:
            return method(env, *arguments, **options)

    return cast(Method, call)
