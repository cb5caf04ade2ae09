"""Whole commands, beside importing torch. Compilation is cached, but for the first command after an install."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import CHASE, output_of, print_table, rates

PEER = 'python -c "import torch"'
COMMANDS = {
    PEER: [sys.executable, "-c", "import torch"],
    "chase --help": [*CHASE, "--help"],
    "chase train --help": [*CHASE, "train", "--help"],
    "python eval.py threshold:7": [sys.executable, "eval.py", "threshold:7"],
}


FILES = 17


def once(command: list[str], **environment: str) -> int:
    output_of(command, **environment)
    return 1


def first_command() -> int:
    with tempfile.TemporaryDirectory() as empty:
        return once(COMMANDS["python eval.py threshold:7"], NUMBA_CACHE_DIR=empty)


def main() -> None:
    jobs = {f"`{name}`": partial(once, command) for name, command in COMMANDS.items()}
    jobs["the same, as the first command after an install"] = first_command
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"player_{seat}.py") for seat in range(FILES)]
        for seat, file in enumerate(files):
            file.write_text(f"from chase_env import decode\ndef policy(obs): return decode(obs).card <= {seat % 9}\n")
        tournament = [*CHASE, "tournament", "--table", *map(str, files), "--games", "20000"]
        jobs[f"`chase tournament --table` of {FILES} files, 20,000 games"] = partial(once, tournament)
        rate = rates(jobs)
    rows = [(name, f"{1 / rate[name]:.2f}", f"{rate[f'`{PEER}`'] / rate[name]:.2f}") for name in jobs]
    print_table(["command", "seconds", "ratio"], rows)
