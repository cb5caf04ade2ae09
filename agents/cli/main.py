"""Choosing the subcommand, and turning bad input into one line and a status."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from agents.naming import naming_flags
from agents.text import printable

# Each module has a dataclass `Flags` and a function `run(flags)`. Only the one in use is imported.
COMMANDS = {
    "train": ("train", "train an agent into a run folder"),
    "eval": ("evaluate", "score agents, exactly where the table is small enough"),
    "solve": ("solve", "find an equilibrium, and measure how exploitable it is"),
    "tournament": ("tournament", "play each agent against a table of each other, or all at one table"),
    "sweep": ("sweep", "train and score over seeds, algorithms, table sizes and opponents"),
    "report": ("report", "write a page of learning curves, strategy maps and mistakes"),
    "grade": ("grade", "score a class's submissions, each in a process of its own"),
    "play": ("play", "take a seat at the table, or watch"),
}

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def usage() -> str:
    commands = "\n".join(f"  {name:<12}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: chase COMMAND [FLAGS]\n\nChase the Ace for reinforcement learning.\n\n"
        f"commands:\n{commands}\n\nchase COMMAND --help lists a command's flags."
    )


def launch(arguments: Sequence[str] | None = None) -> NoReturn:
    """`main`, as a whole process. Collecting garbage seldom, and not at exit, shortens a quick command."""
    gc.set_threshold(100_000)
    closed = [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]
    for name in closed:  # In this order, so that each takes its own number, and no file that we write does.
        setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: PTH123, SIM115
    if "stdout" in closed:
        print("chase: standard output is closed, so results are not shown", file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the terminal cannot show is no error.
    status = main(arguments)
    try:
        sys.stdout.flush()
    except OSError:  # `main` has said so. Python would flush once more on exit, and fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help"):
        print(usage())
        return 0
    if command not in COMMANDS:
        return _fail("chase", f"unknown command {command!r}; the commands are {', '.join(COMMANDS)}")
    name = f"chase {command}"
    warnings = _Warnings(name)
    logger = logging.getLogger("agents")
    logger.addHandler(warnings)
    level = logger.level
    logger.setLevel(logging.INFO)
    try:
        from agents.cli.flags import parse_flags

        module = import_module(f"agents.cli.{COMMANDS[command][0]}")
        with naming_flags():
            status = module.run(parse_flags(module.Flags, name, rest))
        sys.stdout.flush()
        return status or 0
    except KeyboardInterrupt as stop:
        print(f"\n{name}: stopped. {printable(stop)}".rstrip(), file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except OSError as error:
        return _fail(name, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail(name, "out of memory; use fewer players or tables, or sample with --games")
    except ValueError as error:
        from chase_env.errors import InputError  # Not above: `chase --help` loads no environment.

        if not isinstance(error, InputError):
            raise  # A fault of ours, whose traceback is needed.
        return _fail(name, str(error))
    finally:
        logger.removeHandler(warnings)
        logger.setLevel(level)


def _fail(name: str, message: str) -> int:
    print(f"{name}: {printable(' '.join(line.strip() for line in message.splitlines()))}", file=sys.stderr)
    return BAD_INPUT


class _Warnings(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.command = name

    def emit(self, record: logging.LogRecord) -> None:
        print(f"{self.command}: {printable(record.getMessage())}", file=sys.stderr)
