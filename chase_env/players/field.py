"""A pool of opponents, from which the seats are drawn anew for each game."""

import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NoReturn, get_args

from chase_env.errors import InputError
from chase_env.game.rules import one_of

Draw = Literal["seat", "table"]


@dataclass(init=False, repr=False)  # So that Gymnasium can write it as JSON, in an environment's spec.
class Field:
    """A pool of opponents. For each game, who sits where is drawn at random and stays hidden.

    It cannot be changed. For a league, make a new one each time, and give it to an environment's `set_opponents`.

    Args:
        policies: The members, which may be names such as "threshold:4".
        weights: How often each is drawn, in proportion. By default they are equal.
        draw: With "seat", each seat draws for itself. With "table", one draw fills every seat.

    Raises:
        InputError: If `policies` is not a list or is empty, or the weights or the draw are impossible.

    Example:
        >>> import agents
        >>> from chase_env import Field, Rules
        >>> field = Field(["threshold:4", "threshold:8"], weights=[9, 1])
        >>> round(agents.evaluate("informed:7", vs=field, rules=Rules(players=3, counters=2)).win_rate, 5)
        0.39873
    """

    policies: tuple[Any, ...]
    weights: tuple[float, ...]
    draw: Draw

    def __init__(self, policies: Sequence[Any], weights: Sequence[float] | None = None, draw: Draw = "seat") -> None:
        if not _is_in_order(policies):
            raise InputError(
                f"a Field takes a list of policies, got {reprlib.repr(policies)}; "
                "write Field([first, second]), or with weights Field([first, second], weights=[9, 1])"
            )
        one_of("draw", draw, get_args(Draw))
        members = tuple(policies)
        if not members:
            raise InputError("a Field needs at least one policy")
        odds = (1.0,) * len(members) if weights is None else _checked(weights, len(members))
        vars(self).update(policies=members, weights=odds, draw=draw)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise InputError(
            f"a Field's {name} cannot be changed; make a new Field, and give it to the environment's set_opponents"
        )


def _is_in_order(values: Any) -> bool:
    is_a_number = getattr(values, "ndim", None) == 0
    return isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set) and not is_a_number


def _checked(weights: Any, members: int) -> tuple[float, ...]:
    wanted = f"weights must be a list of {members} numbers, one for each member, of 0 or more and not all 0"
    listed: list[Any] = []
    if _is_in_order(weights):
        listed = weights.tolist() if hasattr(weights, "tolist") else list(weights)
    are_numbers = all(isinstance(weight, Real) and not isinstance(weight, bool) for weight in listed)
    if len(listed) != members or not are_numbers or not all(weight >= 0 for weight in listed) or not any(listed):
        raise InputError(f"{wanted}, got {reprlib.repr(weights)}")
    if max(listed) > sys.float_info.max / members:
        raise InputError("weights are too large to add up; only their proportions count, so give smaller numbers")
    return tuple(map(float, listed))
