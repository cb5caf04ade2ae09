"""Which files a user's Python file uses. They make up its fingerprint, and travel with it to another machine."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

NEVER_LOCAL = {*sys.stdlib_module_names, "agents", "chase_env", "__main__"}
LARGEST_DATA_FILE = 2**28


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
