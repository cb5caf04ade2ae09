"""What a user's file does in its process: which files it reads, and whether it takes the solver's choices."""

import os
import sys
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from chase_env.errors import is_users_file

WRITING = os.O_WRONLY | os.O_APPEND | os.O_TRUNC
SOLVER_USED = "agents.solver_used"


def note_solver_use() -> None:
    """Tell any `Watcher` in this process that the solver's choices have been handed out."""
    sys.audit(SOLVER_USED)


class Watcher:
    """Listens to Python's audit events from now on."""

    def __init__(self) -> None:
        self.solver_was_used = False
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def read_in(self, folder: Path) -> list[str]:
        """List the files in this folder that have been read, by relative path. Libraries and outputs are left out."""
        names = set()
        for opened in filter(is_users_file, self._read - self._written):
            for root in (folder, folder.resolve()):
                with suppress(ValueError):  # It is in another folder.
                    path = Path(source_from_cache(opened) if opened.endswith(".pyc") else opened)
                    names.add(path.relative_to(root).as_posix())
        return sorted(names)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == SOLVER_USED:
            self.solver_was_used = True
        elif event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            opened = self._written if flags & WRITING else self._read
            opened.add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100
