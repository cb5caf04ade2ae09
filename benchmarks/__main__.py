"""Measure ours beside each peer, in one run, and print Markdown tables."""

import argparse
import platform
from importlib import import_module

from chase_env.compiling.threads import usable_cores

USUAL = ("environments", "training", "recording", "recurrent", "startup", "grading", "solver", "scaling")
SLOW = ("learning", "tuning")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "parts", nargs="*", default=USUAL, help=f"any of {', '.join(USUAL)} (the default), or {' or '.join(SLOW)} (slow)"
)
parts = parser.parse_args().parts
for unknown in set(parts) - {*USUAL, *SLOW}:
    parser.error(f"there is no part {unknown!r}")

print(f"{platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}")
for part in parts:
    print(f"\n## {part}\n")
    try:
        import_module(f"benchmarks.{part}").main()
    except ModuleNotFoundError as error:
        parser.error(f"{error.name} is missing; `make bench` installs the peers")
