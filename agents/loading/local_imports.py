"""The modules beside a user's file, kept apart from every other file's.

Python has one table of modules for the whole process, so two files that each import their own `config`
would share one. Here a file's modules are in that table only while its code runs.
"""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from agents.policies.global_state import PROCESS_STATE

NEVER_LOCAL = {*sys.stdlib_module_names, "agents", "chase_env", "__main__"}
LARGEST_DATA_FILE = 2**28


class LocalImports:
    """One file's modules. While it is `in_use`, Python asks its `find_spec` first for every import.

    Each source is read from disk once and kept in `sources`, so that a pickled copy plays the same code.
    """

    def __init__(self, folder: Path, sources: dict[str, bytes]) -> None:
        self.sources = sources
        self.modules: dict[str, ModuleType] = {}
        self._folder = str(folder)
        self._added: list[str] = []  # What the user's code put on sys.path.
        self._usual_path: list[str] = []
        self._found: set[str] = set()
        self._names: set[str] = set()  # Of the modules that its folders may hold.
        self._list(self._folder)

    def read(self, path: str) -> bytes:
        if path not in self.sources:
            self.sources[path] = Path(path).read_bytes()
        return self.sources[path]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with PROCESS_STATE:
            clashes = {name for name in self._names | self.modules.keys() if _is_local(sys.modules.get(name))}
            names = [name for name in list(sys.modules) if name.partition(".")[0] in clashes] if clashes else []
            hidden = {name: sys.modules.pop(name) for name in names}
            self._found.update(self.modules)
            sys.modules.update(self.modules)
            self._usual_path, sys.path[:0] = list(sys.path), self._added
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                added, self._added = set(self._own_path()) - set(self._added), self._own_path()
                for folder in added:
                    self._list(folder)
                sys.path[:] = [entry for entry in sys.path if entry not in self._added]
                self.modules = {name: sys.modules.pop(name) for name in self._found if name in sys.modules}
                sys.modules.update(hidden)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top in NEVER_LOCAL or (path is not None and top not in self._found):
            return None
        spec = PathFinder.find_spec(name, path or [*self._own_path(), self._folder])
        if spec is None or (spec.loader is None and path is None and PathFinder.find_spec(name)):
            return None  # A plain folder does not hide a library of its name.
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.loader.path, self)
        self._found.add(name)
        return spec

    def _list(self, folder: str) -> None:
        sys.path_importer_cache.pop(folder, None)  # Python's own listing may be stale.
        with suppress(OSError):
            self._names |= {entry.name.partition(".")[0] for entry in os.scandir(folder)} - NEVER_LOCAL

    def _own_path(self) -> list[str]:
        return [entry for entry in sys.path if entry not in self._usual_path and not _is_installed(str(entry))]


class _SourceLoader(SourceFileLoader):
    """Compiles the source each time, because Python's cached bytecode misses an edit made within the same second."""

    def __init__(self, name: str, path: str, imports: LocalImports) -> None:
        super().__init__(name, path)
        self._imports = imports

    def get_code(self, name: str) -> CodeType:
        return compile(self._imports.read(self.path), self.path, "exec", dont_inherit=True)


def _is_local(module: ModuleType | None) -> bool:
    return module is not None and not _is_installed(
        str(getattr(module, "__file__", "") or getattr(module, "__path__", ""))
    )


def _is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def files_used_by(file: Path) -> dict[str, bytes]:
    """The file, and whatever in its folder it imports or names in a string, and so on. By relative path."""
    folder, waiting = file.parent, [file]
    found: dict[str, bytes] = {}
    while waiting:
        path = waiting.pop()
        if (name := path.relative_to(folder).as_posix()) not in found:
            found[name] = path.read_bytes()
            for word in _words_in(found[name]) if path.suffix.lower() == ".py" else ():
                with suppress(OSError, ValueError):  # Most strings are no file's name.
                    waiting += _files_called(word, folder)
    return dict(sorted(found.items()))


def _words_in(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _files_called(word: str, folder: Path) -> list[Path]:
    files, top = [], word.partition(".")[0]
    if top.isidentifier() and top not in NEVER_LOCAL:
        files += [folder / f"{top}.py", *(folder / top).rglob("*.py")]
    if ".." not in Path(word).parts and not Path(word).is_absolute():
        files.append(folder / word)
    return [path for path in files if path.is_file() and path.stat().st_size <= LARGEST_DATA_FILE]
