"""The other seats: all alike, one by one from the player's left, or drawn from a field for each game.

These functions serve loaded policies and whatever users hold alike.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from agents.naming import either, option
from chase_env import Field, Policy
from chase_env.errors import InputError
from chase_env.players.policy import name_of

Lineup = Policy | Field | list[Policy]
Kind = Literal["alike", "seats", "field"]


def kind_of_lineup(lineup: Any) -> Kind:
    return "field" if isinstance(lineup, Field) else "seats" if isinstance(lineup, list | tuple) else "alike"


def members(lineup: Any) -> list[Any]:
    return list(
        lineup.policies if isinstance(lineup, Field) else lineup if isinstance(lineup, list | tuple) else [lineup]
    )


def make_lineup(kind: str, listed: Sequence[Any]) -> Any:
    return Field(listed) if kind == "field" else list(listed) if kind == "seats" else listed[0]


def map_lineup(change: Callable[[Any], Any], lineup: Any) -> Any:
    """A member that comes twice is changed once, so that its seats are known to be alike."""
    names = [one if isinstance(one, str) else id(one) for one in members(lineup)]
    changed = {name: change(one) for name, one in dict(zip(names, members(lineup), strict=True)).items()}
    return make_lineup(kind_of_lineup(lineup), [changed[name] for name in names])


def check_seats(lineup: Any, players: int) -> None:
    if kind_of_lineup(lineup) == "seats" and len(lineup) != players - 1:
        fix = f", or set {option('players')} to {len(lineup) + 1}" if lineup else ""
        raise InputError(
            f"a table of {players} has {players - 1} other seats, and {either('the list of seats', '--seats')} "
            f"names {len(lineup)}; name one for each{fix}"
        )


def one_for_each_seat(lineup: Lineup, players: int) -> list[Policy]:
    """A field's first member stands in every seat."""
    check_seats(lineup, players)
    return members(lineup) if kind_of_lineup(lineup) == "seats" else members(lineup)[:1] * (players - 1)


def join_names(kind: str, names: Sequence[str]) -> str:
    return f"{kind}({' '.join(names)})" if kind in ("seats", "field") else names[0]


def lineup_name(lineup: Lineup) -> str:
    return join_names(kind_of_lineup(lineup), [name_of(policy) for policy in members(lineup)])
