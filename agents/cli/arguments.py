"""Putting a command line in order before tyro reads it, which would keep only the last of a repeated flag."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from chase_env.errors import InputError
from chase_env.game.rules import one_of

Arity = Literal["none", "one", "several"]

ALIASES = {"--seed": "--seeds", "--algos": "--algo"}  # For a command that has only the second.
ONE_VALUE_IN_PARTS = ("--hidden", "--value-hidden")


def in_order(flags: Any, arguments: Sequence[str]) -> list[str]:
    """Specs first, from wherever they stood, and each flag once. A list adds up, and anything else must agree."""
    kinds = dict(_kinds(flags))
    arities = {name: _arity(kind) for name, kind in kinds.items()}
    specs: list[str] = []
    given: list[tuple[str, list[str]]] = []
    words = iter(arguments)
    for word in words:
        if word in ("-h", "--help"):
            return ["--help"]
        if word == "--":
            specs += words
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            given.append((_known(name.replace("_", "-"), arities), [value] if equals else []))
        elif given and (arities[given[-1][0]] == "several" or (arities[given[-1][0]] == "one" and not given[-1][1])):
            given[-1][1].append(word)
        else:
            specs.append(word)

    merged: dict[str, list[str]] = {}
    for name, values in given:
        if name in merged and arities[name] == "several" and name not in ONE_VALUE_IN_PARTS:
            values = merged[name] + values
        elif merged.get(name, values) != values:
            raise InputError(f"{name} is given twice, as {' '.join(merged[name])} and as {' '.join(values)}; keep one")
        if arities[name] == "one" and not values:
            raise InputError(f"{name} needs a value")
        for value in values:
            _check(name, value, kinds[name])
        merged[name] = values
    return [*specs, *(word for name, values in merged.items() for word in (name, *values))]


def _known(name: str, arities: dict[str, Arity]) -> str:
    for flag in (name, ALIASES.get(name)):
        if flag in arities:
            return flag
    close = difflib.get_close_matches(name, arities, 1)
    raise InputError(f"there is no flag {name}; {f'did you mean {close[0]}?' if close else '--help lists them'}")


def _check(name: str, value: str, kind: Any) -> None:
    """Tyro would refuse it too, but in a box of many lines."""
    kind = get_args(kind)[0] if get_origin(kind) is tuple else kind
    if get_origin(kind) is Literal:
        one_of(name, value, get_args(kind))
    elif kind in (int, float):
        try:
            kind(value)
        except ValueError:
            raise InputError(f"{name} must be a {'whole ' * (kind is int)}number, got {value!r}") from None


def _arity(kind: Any) -> Arity:
    return "none" if kind is bool else "several" if get_origin(kind) is tuple else "one"


def _kinds(flags: Any) -> Iterator[tuple[str, Any]]:
    hints = get_type_hints(flags)
    for field in fields(flags):
        kind = hints[field.name]
        while get_origin(kind) in (Annotated, Union, UnionType):
            kind = get_args(kind)[0]
        if is_dataclass(kind):
            yield from _kinds(kind)
        elif field.name not in ("agents", "files"):  # Those are the specs.
            yield "--" + field.name.replace("_", "-"), kind
