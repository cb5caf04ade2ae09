"""Errors that are the caller's to mend. A command shows these as one line, and any other with its traceback."""

import os
import sysconfig
import traceback
from pathlib import Path
from types import CodeType

PLAIN_OBSERVATIONS = (
    "an agent is given plain arrays, and not the dicts of action_mask=True. To give it those, write "
    'agents.as_policy(agent, features=lambda obs: {"observation": obs, "action_mask": np.ones((len(obs), 2), np.int8)})'
)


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
    users_frames = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_users_file(frame.f_code.co_filename):
            users_frames.append((frame.f_code, line))
    ends = users_frames[-1:] + users_frames[:1]
    places = dict.fromkeys(f"{Path(code.co_filename).name}, line {line}" for code, line in ends)
    where = f" ({', called from '.join(places)})" if places else ""

    message = str(error).strip()
    if "Traceback of TorchScript" in message:
        message = message.splitlines()[-1]  # The cause comes last, after pages of torch's own source.
    if isinstance(error, KeyError) and len(message) > 200:
        return f"KeyError: its table has no entry for some observation{where}; give a default, as in Q.get(key, [0, 0])"
    if isinstance(error, NameError) and error.name == "get_ipython":
        return f"it calls get_ipython(), which only a notebook has{where}; delete the lines that do"
    described = f"{type(error).__name__}: {message}{where}"
    if isinstance(error, IndexError | AttributeError) and any(_names_masked_keys(code) for code, _ in ends):
        return f"{described}; {PLAIN_OBSERVATIONS}"
    return described


def _names_masked_keys(code: CodeType) -> bool:
    """Tell whether a function names the keys of the dict that an environment gives with `action_mask=True`."""
    return "observation" in code.co_consts or "action_mask" in code.co_consts
