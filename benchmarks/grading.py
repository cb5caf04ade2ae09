"""Grading a class that has all handed in the homework's network, beside importing torch once for each student."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import CHASE, output_of, print_table

STUDENTS = 60
HOMEWORK = Path("examples/homework")


def seconds(command: list[str]) -> float:
    began = time.perf_counter()
    output_of(command)
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        homework = shutil.copytree(HOMEWORK, Path(folder, "handed-in"))
        subprocess.run([sys.executable, "policy.py"], cwd=homework, check=True)  # It saves the weights.
        for student in range(STUDENTS):
            shutil.copytree(homework, Path(folder, "class", str(student)))
        flags = [f"@{HOMEWORK / 'homework.args'}", "--feedback", f"{folder}/pages"]
        ours = seconds([*CHASE, "grade", f"{folder}/class", *flags])
    torch = min(seconds([sys.executable, "-c", "import torch"]) for _ in range(3))
    print_table(["students", "seconds", "imports of torch"], [[str(STUDENTS), f"{ours:.0f}", f"{ours / torch:.0f}"]])
