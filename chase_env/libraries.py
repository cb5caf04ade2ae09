"""The large libraries that a light install leaves out, and the refusal of a job that needs one."""

from importlib.util import find_spec

from chase_env.errors import InputError

SB3_LIBRARIES = ("torch", "stable-baselines3")
MODULES = {"pygame-ce": "pygame", "stable-baselines3": "stable_baselines3"}  # Where pip's name is not Python's.


class MissingLibraryError(InputError, ModuleNotFoundError):
    """A library that the job needs is missing.

    A command shows this as one line, and a program can catch it as a failed import.
    """


def is_installed(library: str) -> bool:
    """Tell whether a library is installed, by pip's name for it and without importing it."""
    spec = find_spec(MODULES.get(library, library))
    return bool(spec and spec.origin)  # A user's folder of logs called tensorboard is found too, but has no origin.


def require_libraries(job: str, *libraries: str) -> None:
    """Refuse `job` unless all of `libraries` are installed."""
    if missing := [library for library in libraries if not is_installed(library)]:
        raise MissingLibraryError(f"{job} needs {' and '.join(missing)}; run: pip install {' '.join(missing)}")
