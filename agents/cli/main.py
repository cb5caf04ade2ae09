"""Choosing the subcommand, and turning bad input into one line and a status."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from agents.naming import naming_flags
from agents.progress import WIDTH
from agents.text import printable

# Each module has `add_flags(parser)` and `run(flags)`, and its docstring is its help. Only the one in use is imported.
COMMANDS = {
    "train": ("train", "train an agent into a run folder"),
    "eval": ("evaluate", "score agents, exactly where the table is small enough"),
    "explain": ("explain", "name the few habits that cost an agent most"),
    "solve": ("solve", "find an equilibrium, and measure how exploitable it is"),
    "tournament": ("tournament", "play each agent against a table of each other, or all at one table"),
    "sweep": ("sweep", "train and score over seeds, algorithms, table sizes and opponents"),
    "suite": ("suite", "tell learning methods apart on six fixed tasks"),
    "report": ("report", "write a page of learning curves, strategy maps and mistakes"),
    "grade": ("grade", "score a class's submissions, each in a process of its own"),
    "advise": ("advise", "tell a family how to play, in a few lines that fit on a card"),
    "play": ("play", "take a seat at the table, or watch"),
}

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def usage() -> str:
    commands = "\n".join(f"  {name:<12}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: chase COMMAND [FLAGS]\n\nChase the Ace for reinforcement learning.\n\n"
        f"commands:\n{commands}\n\nchase COMMAND --help lists a command's flags, and chase --version tells the release."
    )


def launch(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run `main` as a whole process. It collects garbage seldom, and not at exit, which shortens a quick command."""
    gc.set_threshold(100_000)
    closed = [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]
    # Reopen closed streams in order. Otherwise a file that we write would get their number, and our output with it.
    for name in closed:
        setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: PTH123, SIM115
    if "stdout" in closed:
        print("chase: standard output is closed, so results are not shown", file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the terminal cannot show is no error.
    status = main(arguments)
    try:
        sys.stdout.flush()
    except OSError:  # `main` has reported it. Python would flush again on exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its status."""
    if arguments is None:
        arguments = sys.argv[1:]
    command, *rest = arguments or ["--help"]
    if command in ("-h", "--help"):
        print(usage())
        return 0
    if command == "--version":
        print(f"chase {import_module('agents').__version__}")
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
        with naming_flags():
            module, flags = read_command(command, rest)
            status = module.run(flags)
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
    except ModuleNotFoundError as error:  # Our own message has no `name`, and already says what to install.
        fix = "; install it, or run pip install . in the clone" if error.name else ""
        return _fail(name, f"{error}{fix}")
    except ValueError as error:
        from chase_env.errors import InputError  # Imported late, so that `chase --help` stays quick.

        if not isinstance(error, InputError):
            raise  # A fault of ours, whose traceback is needed.
        return _fail(name, str(error))
    finally:
        logger.removeHandler(warnings)
        logger.setLevel(level)


def read_command(command: str, arguments: Sequence[str]) -> tuple[Any, Any]:
    """Return a subcommand's module, and its flags."""
    from agents.cli.flags import name_statistics
    from agents.cli.parser import Parser

    module = import_module(f"agents.cli.{COMMANDS[command][0]}")
    parser = Parser(f"chase {command}", module.__doc__, getattr(module, "SPECS", None))
    module.add_flags(parser)
    flags = parser.read(arguments)
    if getattr(flags, "statistics", None) is not None:
        name_statistics(flags)
    return module, flags


def _fail(name: str, message: str) -> int:
    print(f"{name}: {printable(' '.join(line.strip() for line in message.splitlines()))}", file=sys.stderr)
    return BAD_INPUT


class _Warnings(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.command = name

    def emit(self, record: logging.LogRecord) -> None:
        line = f"{self.command}: {printable(record.getMessage())}"
        print(line.ljust(WIDTH) if sys.stderr.isatty() else line, file=sys.stderr)  # It covers the progress line.
