"""The large libraries that a light install leaves out, and the refusal of a job that needs one."""

from importlib.util import find_spec

from chase_env.errors import InputError

SB3_LIBRARIES = ("torch", "stable-baselines3")
MODULES = {"pygame-ce": "pygame", "stable-baselines3": "stable_baselines3"}  # Where pip's name is not Python's.


class MissingLibraryError(InputError, ModuleNotFoundError):
    """A command shows it as one line, and a program can catch it as any failed import."""


def require_libraries(job: str, *libraries: str) -> None:
    """Refuse `job` unless all of `libraries`, by pip's names, are installed. None of them is imported."""
    if missing := [name for name in libraries if not find_spec(MODULES.get(name, name))]:
        raise MissingLibraryError(f"{job} needs {' and '.join(missing)}; run: pip install {' '.join(missing)}")
