"""argparse, with our conventions: one-line errors, specs anywhere among the flags, and no flag silently dropped."""

import argparse
import difflib
import re
import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal, NoReturn, get_args, get_origin

from agents.spreadsheets import read_text
from agents.storage import user_path
from chase_env.errors import InputError
from chase_env.game.rules import one_of

Flags = argparse.Namespace  # Each flag's value under its name, and the command's `specs`.
# A flag takes one value, a list of values, a list each time that it is given, or one value in several parts.
Repeats = Literal["one", "list", "lists", "parts"]
UNLISTED = argparse.SUPPRESS  # As a flag's help, this leaves the flag out of --help.
FORMATS = ("json", "csv", "latex", "markdown")

COMMENT_OR_WORD = re.compile(r"""#.*|(?P<word>(?:"[^"]*"|'[^']*'|\S)+)""")


class Parser(argparse.ArgumentParser):
    """One command's flags. `specs` describes the words that are no flag's value, if the command takes any."""

    def __init__(self, name: str, description: str | None, specs: str | None) -> None:
        usage = f"{name} [FLAGS] [@FILE]"
        if specs:
            usage = f"{name} [SPECS] [FLAGS] [@FILE]"
            description = f"{description} SPECS: {specs}"
        super().__init__(name, usage, description, allow_abbrev=False)
        self._takes_specs = bool(specs)

    def flag(self, names: str, kind: Any, about: str, default: Any = None, takes: Repeats = "one") -> None:
        """Add a flag. `names` is its name and any aliases. `kind` is a type, or a Literal of its choices."""
        if kind is bool:
            self.add_argument(names, action="store_true", help=about)
            return
        if default is not None:
            shown_default = default if takes == "one" else " ".join(map(str, default))
            about += f" ({shown_default})"
        shown = "|".join(get_args(kind)) or {int: "N", float: "X"}.get(kind)
        self.add_argument(
            *names.split(), action=_Value, kind=kind, takes=takes, default=default, help=about, metavar=shown
        )

    def read(self, arguments: Sequence[str]) -> Flags:
        """Parse the arguments. @FILE stands for the flags in that file, and every word after -- is a spec."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        flags = Flags()
        specs = []
        # Each file is read apart from the words around it, so that a list at its end does not take the next word.
        for are_files, words in groupby(arguments[:end], lambda word: word.startswith("@")):
            if are_files:
                for file in words:
                    specs += self._read_part(_words_in(file), flags)
            else:
                specs += self._read_part(list(words), flags)
        self._read_part([], flags)  # This sets the defaults, if there were no words at all.
        formats = [f"--{name}" for name in FORMATS if getattr(flags, name, False)]
        if len(formats) > 1:
            raise InputError(f"give one of {formats[0]} and {formats[1]}, not both")
        flags.specs = specs + list(arguments[end + 1 :])
        return flags

    def _read_part(self, arguments: Sequence[str], flags: Flags) -> list[str]:
        """Fill in `flags`, and return the specs. A flag may be written --n_steps=3 as well as --n-steps 3."""
        words = []
        for word in arguments:
            if word.startswith("--"):
                name, equals, value = word.partition("=")
                words.append(name.replace("_", "-"))
                if equals:
                    words.append(value)
            else:
                words.append(word)
        _, specs = self.parse_known_args(words, flags)
        for word in specs:
            if word.startswith("--") or not self._takes_specs:
                close = difflib.get_close_matches(word, self._option_string_actions, 1)
                fix = f"did you mean {close[0]}?" if close else "--help lists them"
                raise InputError(f"there is no flag {word}; {fix}")
        return specs

    def error(self, message: str) -> NoReturn:
        raise InputError(re.sub(r"argument ([\w-]+)\S*: expected one argument", r"\1 needs a value", message))


def _words_in(argument: str) -> list[str]:
    """Split a file of flags as a shell would. A backslash stays, for Windows's paths."""
    path = user_path(argument.removeprefix("@"))
    if not path.is_file():
        raise InputError(f"there is no file of flags {path}; check the path, or for an agent write ./{argument}")
    text = "\n".join(read_text(path).splitlines())
    words = shlex.shlex(COMMENT_OR_WORD.sub(r"\g<word>", text), posix=True)
    words.whitespace_split = True
    words.escape = words.commenters = ""  # To shlex, a # in the middle of a word would start a comment.
    try:
        return list(words)
    except ValueError as error:
        raise InputError(f"{path} has a quotation mark that is not closed") from error


class _Value(argparse.Action):
    """Stores a flag's value. A repeated list grows. Any other flag is refused if it comes again with another value."""

    def __init__(self, kind: Any, takes: Repeats, **options: Any) -> None:
        super().__init__(nargs=None if takes == "one" else "*", **options)
        self._kind = kind
        self._takes = takes
        self._earlier: list[str] = []

    def __call__(self, parser: Any, flags: Flags, values: Any, name: str | None = None) -> None:
        words = [values] if self._takes == "one" else values
        if self._takes == "list":
            words = self._earlier + words
        if self._takes in ("one", "parts") and self._earlier not in ([], words):
            raise InputError(f"{name} is given twice, as {' '.join(self._earlier)} and as {' '.join(words)}; keep one")
        self._earlier = words
        read = tuple(self._convert(word, str(name)) for word in words)
        if self._takes == "one":
            setattr(flags, self.dest, read[0])
        elif self._takes == "lists":
            earlier_lists = getattr(flags, self.dest) or ()
            setattr(flags, self.dest, (*earlier_lists, read))
        else:
            setattr(flags, self.dest, read)

    def _convert(self, word: str, name: str) -> Any:
        if get_origin(self._kind) is Literal:
            one_of(name, word, get_args(self._kind))
            return word
        try:
            return self._kind(word)
        except ValueError:
            number = "a whole number" if self._kind is int else "a number"
            raise InputError(f"{name} must be {number}, got {word!r}") from None
