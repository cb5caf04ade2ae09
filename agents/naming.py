"""Errors name what the user typed: an argument in Python, and a flag in a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_in_a_command = ContextVar("in_a_command", default=False)


@contextmanager
def naming_flags() -> Iterator[None]:
    token = _in_a_command.set(True)
    try:
        yield
    finally:
        _in_a_command.reset(token)


def either(in_python: str, in_a_command: str) -> str:
    return in_a_command if _in_a_command.get() else in_python


def option(name: str) -> str:
    """Name a setting as the user types it: n_steps in Python, and --n-steps in a command."""
    return either(name, "--" + name.replace("_", "-"))


def setting_text(name: str, value: object) -> str:
    """Write a setting as the user would type it: hidden=(64, 64) in Python, and --hidden 64 64 in a command."""
    words = " ".join(map(str, value)) if isinstance(value, tuple) else value
    return either(f"{name}={value!r}", f"{option(name)} {words}")
