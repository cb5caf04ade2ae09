"""The decorators for compiled code: `compiled` for what Python calls, and `inlined` for what that is made of."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

from chase_env.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
OUR_FOLDERS = [marker.parent for marker in Path(__file__).parents[1].glob("*/__init__.py")]

# Compiled code here allocates nothing: callers hand it arrays to fill. So it runs without Numba's
# reference counting (_nrt), which would otherwise tax every call that passes an array.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def inlined(function: Function) -> Function:
    """Compile a function into its callers. It gets no way in from Python, which would take as long again to compile."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


@inlined
def unsigned(index: int) -> Any:
    """Cast an index, to spare Numba its check for one that counts from the end."""
    return np.uint32(index)


def compiled(function: Function, holds_gil: bool = False) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, _refuse_to_interpret)
    # Numba notices edits to a function's own file, but not to the functions it calls: after
    # a change to the engine, its callers would play the old rules. It names a cache entry
    # after the function, so the name carries a digest of all that the function can call.
    folders = frozenset({*OUR_FOLDERS, *_packages_around(Path(inspect.getfile(function)))})
    function.__qualname__ += f"_{_digest_of_sources(folders)}"
    dispatcher = numba.njit(nogil=not holds_gil, **OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # Neither the install nor the user's cache folder is writable.
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


def direct(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """Return a compiled function's machine code for arguments like these, which is called in a third of the time.

    Nothing checks that later arguments are alike, so they must never come from a user.
    """
    if function is _refuse_to_interpret:
        return function
    return cast(Any, function).compile(tuple(map(numba.typeof, examples)))


def _refuse_to_interpret(*_: Any) -> NoReturn:
    """Stand in for a compiled function. Those read records' fields as attributes, which plain NumPy does not allow."""
    raise InputError("the game runs only when Numba compiles it; unset the environment variable NUMBA_DISABLE_JIT")


class _ForgivingCache(FunctionCache):
    """The cache that `cache=True` sets up, except that a damaged file or a full disk only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._use_files_for(signature, context.codegen())
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled_code: Any) -> None:
        self._use_files_for(signature, compiled_code.codegen)
        with suppress(Exception):
            super().save_overload(signature, compiled_code)

    def _use_files_for(self, signature: Any, codegen: Any) -> None:
        """Name the cache's files by signature.

        Numba only numbers them, so two processes could give one number to different code.
        """
        digest = hashlib.sha256(repr(self._index_key(signature, codegen)).encode()).hexdigest()[:12]
        name = f"{self._impl.filename_base}-{digest}"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)


def _packages_around(file: Path) -> list[Path]:
    """List the file's folder, and the one above if that too is inside a package."""
    above = file.parent.parent
    return [file.parent, above] if (above.parent / "__init__.py").exists() else [file.parent]


@cache
def _digest_of_sources(folders: frozenset[Path]) -> str:
    """Digest every module in the folders, because constants are compiled in from any of them."""
    sources = []
    for folder in folders:
        sources += [path.read_bytes() for path in folder.glob("*.py") if path.stem.isidentifier() and path.is_file()]
    return hashlib.sha256(b"".join(sorted(sources))).hexdigest()[:8]
