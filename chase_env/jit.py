"""The one decorator for compiled code."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code here allocates nothing: callers hand it arrays to fill. So it runs without Numba's
# reference counting (_nrt), which would otherwise tax every call that passes an array.
OPTIONS: dict[str, Any] = {"nogil": True, "forceinline": True, "error_model": "numpy", "_nrt": False}


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    # Numba notices edits to a function's own file, but not to the functions it calls: after
    # a change to the engine, its callers would play the old rules. It names a cache entry
    # after the function, so the name carries a digest of all that the function can call.
    folders = frozenset({Path(__file__).parent, *_packages_around(Path(inspect.getfile(function)))})
    function.__qualname__ += f"_{_digest_of_compiled_sources(folders)}"
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return cast(Function, numba.njit(**OPTIONS)(function))


def _packages_around(file: Path) -> list[Path]:
    """Its own folder, and those above it in the package: a function may call any of theirs."""
    return [file.parent, *(folder for folder in file.parents[1:3] if (folder / "__init__.py").exists())]


@cache
def _digest_of_compiled_sources(folders: frozenset[Path]) -> str:
    sources = sorted(path.read_bytes() for folder in folders for path in folder.glob("*.py"))
    return hashlib.sha256(b"".join(source for source in sources if b"@compiled" in source)).hexdigest()[:8]
