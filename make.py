"""The everyday commands, for any system. Each first installs what it needs into .venv.

python make.py install   the package, with its commands
python make.py demo      train PPO, score it and write a report
python make.py test      ruff, mypy and pytest
python make.py test-all  the same, with the tests that repeat others at a larger size
python make.py docs      the manual as a site, in build/site
python make.py format    format the code
"""

import os
import subprocess
import sys
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(command: str) -> None:
    """Run one of the environment's programs, and stop if it fails."""
    print(command, flush=True)
    program, *arguments = command.split()
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(status)


def install(extra: str = "") -> None:
    """Install the package and one of its extras, unless that has been done since the requirements last changed."""
    if not any(PROGRAMS.glob("pip*")):
        if sys.version_info < (3, 11):  # noqa: UP036  # This file is run before anything has checked that.
            sys.exit(f"Python 3.11 or newer is needed, and this is {sys.version.split()[0]}: try python3.11 make.py")
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    stamp = VENV / f"installed-{extra}".rstrip("-")
    changed = max((ROOT / name).stat().st_mtime for name in ("pyproject.toml", "constraints.txt"))
    if not stamp.exists() or stamp.stat().st_mtime < changed:
        package = f".[{extra}]" if extra else "."
        run(f"python -m pip install --quiet --constraint constraints.txt --editable {package}")
        stamp.touch()
        (VENV / "installed").touch()


def demo() -> None:
    install()
    name = time.strftime("demo-%Y%m%d-%H%M%S")
    run(f"python train.py --out runs/{name}")
    run(f"python eval.py runs/{name} threshold:7 informed:7 best")
    run(f"chase report runs/{name} --out reports/{name}")


def test(flags: str = "") -> None:
    install("dev")
    run("ruff check .")
    run("ruff format --check .")
    run("mypy")
    os.environ["OMP_NUM_THREADS"] = "1"  # The test processes already fill the cores, and spare threads would only spin.
    run(f"pytest --numprocesses 2 --dist worksteal {flags}".strip())


def docs() -> None:
    install("docs")
    run("sphinx-build --fail-on-warning --fresh-env --quiet docs build/site")
    print(f"Open {ROOT / 'build' / 'site' / 'index.html'}")


def format_code() -> None:
    install("dev")
    run("ruff check --fix-only .")
    run("ruff format .")


COMMANDS = {
    "install": install,
    "install-peers": lambda: install("peers"),  # For the benchmarks.
    "demo": demo,
    "test": test,
    "test-all": lambda: test("--all"),
    "docs": docs,
    "format": format_code,
}

if __name__ == "__main__":
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(COMMANDS):
        sys.exit(__doc__)
    try:
        for command in sys.argv[1:]:
            COMMANDS[command]()
    except KeyboardInterrupt:
        sys.exit(130)
