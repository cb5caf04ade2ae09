"""Errors that are the caller's to mend. A command shows these as one line, and any other with its traceback."""

import os
import sysconfig
import traceback
from pathlib import Path


class InputError(ValueError):
    """Bad input, such as impossible rules or a policy that fails. The message names the cause and the fix."""


class UnknownArgumentError(InputError, TypeError):
    """An InputError that is also a TypeError, which is how TorchRL finds out what arguments an environment takes."""


def is_users_file(path: str) -> bool:
    """Tell whether this source file is neither ours, nor Python's, nor an installed library's."""
    ours = (f"{Path(__file__).parents[1] / package}{os.sep}" for package in ("chase_env", "agents"))
    is_installed = "site-packages" in path or "dist-packages" in path
    return not is_installed and not path.startswith((*ours, sysconfig.get_path("stdlib"), "<"))


def describe_error(error: BaseException) -> str:
    """Put an error from a user's code in one line, with the last and the first line of theirs that led to it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_file(frame.filename)]
    lines = dict.fromkeys(f"{Path(frame.filename).name}, line {frame.lineno}" for frame in frames[-1:] + frames[:1])
    where = f" ({', called from '.join(lines)})" if lines else ""
    if isinstance(error, KeyError) and len(str(error)) > 200:
        return f"KeyError: its table has no entry for some observation{where}; give a default, as in Q.get(key, [0, 0])"
    if isinstance(error, NameError) and error.name == "get_ipython":
        return f"it calls get_ipython(), which only a notebook has{where}; delete the lines that do"
    return f"{type(error).__name__}: {error}{where}"
