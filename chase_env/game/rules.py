"""The rules of a table: its size, its counters and its house rules."""

from dataclasses import asdict, dataclass, field, fields
from numbers import Integral
from typing import Any, Literal, get_args

from chase_env.errors import InputError, UnknownArgumentError

ACE = 1
KING = 13
SUITS = 4
DECK_SIZE = KING * SUITS
MAX_PLAYERS = DECK_SIZE - 1  # The dealer needs a card to draw.
MAX_COUNTERS = 20

PASS = 0
SWAP = 1

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "cuckoo": {"king": "stop", "deck_king": "refuse"},
    "le_her": {"players": 2, "counters": 1, "king": "stop", "deck_king": "refuse", "ties": "dealer_safe"},
    "screw_your_neighbor": {"king": "stop", "deck_king": "refuse", "ties": "first", "dealt_king": "shown"},
}


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int, or raise an InputError that says what would work."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, got {value!r}")
    if not low <= int(value) <= high:
        raise InputError(f"{name} must be {low:,} to {high:,}, got {value}")
    return int(value)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    """Raise an InputError that lists `choices`, unless `value` is among them."""
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, got {value!r}")


def _rule(default: Any, about: str) -> Any:
    """Declare a field of `Rules`. `about` is the help of its flag."""
    return field(default=default, metadata={"about": about})


@dataclass(frozen=True)
class Rules:
    """The size of a table, and its house rules. The defaults are the family game.

    Args:
        players: The number of seats, from 2 to 51.
        counters: Each player's counters, or lives, from 1 to 20.
        king: What a King does when offered a swap. "skip" sends the offer on to the next player, "stop" ends it, and
            with "accept" a King is traded like any other card.
        past_dealer: Where an offer goes after the dealer's King. "deck" swaps with the deck, "keep" ends the offer,
            and "wrap" sends it on round the table.
        deck_king: Whether a player must "take" a King from the deck, or must "refuse" it and keep their card.
        ties: Who loses in a tie for lowest: "all" who tie, all but the dealer ("dealer_safe"), or only the "first"
            from the dealer's left.
        last_tie: What happens if a round would leave nobody. "replay" voids it, and with "share" the win is split.
        dealt_king: Whether a King stays "hidden" until it refuses an offer, or is "shown" as it is dealt.

    Raises:
        InputError: If a value is impossible.

    Example:
        >>> from chase_env import Rules
        >>> print(Rules(players=7, king="stop"))
        7 players, 3 counters, king=stop
    """

    players: int = _rule(5, f"Seats at the table, 2 to {MAX_PLAYERS}")
    counters: int = _rule(3, f"Each player's counters, 1 to {MAX_COUNTERS}")
    king: Literal["skip", "stop", "accept"] = _rule("skip", "What a King does to an offer")
    past_dealer: Literal["deck", "keep", "wrap"] = _rule("deck", "Where an offer goes after the dealer's King")
    deck_king: Literal["take", "refuse"] = _rule("take", "Whether a King from the deck is taken")
    ties: Literal["all", "dealer_safe", "first"] = _rule("all", "Who loses in a tie for lowest")
    last_tie: Literal["replay", "share"] = _rule("replay", "What a round that would leave nobody means")
    dealt_king: Literal["hidden", "shown"] = _rule("hidden", "Whether a King is shown as it is dealt")

    def __post_init__(self) -> None:
        # Stored as plain ints, so that NumPy integers hash and serialise alike.
        object.__setattr__(self, "players", whole_number("players", self.players, 2, MAX_PLAYERS))
        object.__setattr__(self, "counters", whole_number("counters", self.counters, 1, MAX_COUNTERS))
        for name, choices in HOUSE_RULES.items():
            one_of(name, getattr(self, name), choices)

    @classmethod
    def from_preset(cls, preset: str = "standard", **overrides: Any) -> "Rules":
        """Make the rules of a named variant of the game.

        Args:
            preset: "standard", "cuckoo", "le_her" or "screw_your_neighbor".
            **overrides: Any field of `Rules`, in place of the preset's value.

        Returns:
            The `Rules`.

        Raises:
            InputError: If there is no such preset or field, or a value is impossible.

        Example:
            >>> from chase_env import Rules
            >>> print(Rules.from_preset("cuckoo", players=7))
            7 players, 3 counters, king=stop, deck_king=refuse
        """
        one_of("preset", preset, tuple(PRESETS))
        names = [rule.name for rule in fields(cls)]
        for name in overrides:
            if name not in names:
                raise UnknownArgumentError(
                    f"got an unexpected keyword argument {name!r}: there is no rule called {name!r}; "
                    f"the rules are {', '.join(names)}"
                )
        return cls(**(PRESETS[preset] | overrides))

    def __deepcopy__(self, copied: object) -> "Rules":
        return self  # It cannot change, and a step count follows this very object through Gymnasium's copies.

    def __str__(self) -> str:
        size = f"{self.players} players, {self.counters} {'counters' if self.counters > 1 else 'counter'}"
        changed = [name for name, choices in HOUSE_RULES.items() if getattr(self, name) != choices[0]]
        return ", ".join([size, *(f"{name}={getattr(self, name)}" for name in changed)])


HOUSE_RULES: dict[str, tuple[str, ...]] = {
    rule.name: get_args(rule.type) for rule in fields(Rules) if get_args(rule.type)
}


def resolve_rules(rules: Rules | None, preset: str | None, overrides: dict[str, Any]) -> Rules:
    """Return the rules that an environment's `rules=`, `preset=` and field arguments add up to."""
    if rules is None:
        return Rules.from_preset("standard" if preset is None else preset, **overrides)
    if not isinstance(rules, Rules | dict):  # An environment's spec that has been through JSON has a dict.
        raise InputError(f"rules must be a chase_env.Rules, got {rules!r}")
    if preset is not None:
        raise InputError("give rules or preset, not both")
    given = rules if isinstance(rules, dict) else asdict(rules)
    return Rules.from_preset(**(given | overrides))
