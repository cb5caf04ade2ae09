"""What a player sees: one flat float32 vector in [0, 1], with named slices and a decoder.

Slices about the whole table have one entry a seat. Entry 0 is the observer, entry 1 the seat
on their left, and so on; a seat that has dropped out keeps its place. A *thermometer* code
writes the number k as k ones followed by zeros. docs/environment.md has the table of slices.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from chase_env import engine
from chase_env.engine import MAX_GIVEN, NO_CARD, NOBODY, Table
from chase_env.errors import InputError
from chase_env.jit import compiled
from chase_env.rules import KING, MAX_COUNTERS, MAX_PLAYERS

Observations = NDArray[np.float32]

# The observer's own cards come first. Of a card given away, what matters is mostly how the card
# in hand compares with it, and networks learn that faster from three flags than from its rank.
CARD = 0
GIVEN = CARD + KING
COMPARISON = GIVEN + MAX_GIVEN
PUBLIC = COMPARISON + 3

# Then these slices, each as long as the table has seats.
SEAT_SLICES = (
    *("before", "after", "dealer"),
    *("alive", "two_counters", "three_counters", "counters"),
    *("passed", "traded", "drew", "refused", "refused_by_deck", "partner", "showed_king"),
)
BEFORE, AFTER, DEALER, ALIVE, TWO_COUNTERS, THREE_COUNTERS, COUNTERS = range(7)
OUTCOMES = SEAT_SLICES.index("passed")  # One slice for each outcome of a turn, in the engine's order.
PARTNER = SEAT_SLICES.index("partner")
SHOWED_KING = SEAT_SLICES.index("showed_king")


def observation_size(players: int) -> int:
    return PUBLIC + len(SEAT_SLICES) * players


def observation_space(players: int) -> spaces.Space[Any]:
    return spaces.Box(0.0, 1.0, (observation_size(players),), np.float32)


def players_in(size: int) -> int:
    """The table size whose observations have this length."""
    players, rest = divmod(size - PUBLIC, len(SEAT_SLICES))
    if rest or not 2 <= players <= MAX_PLAYERS:
        raise InputError(f"an observation has {PUBLIC} + {len(SEAT_SLICES)} x players entries, got {size}")
    return players


@cache
def _slices(players: int) -> dict[str, slice]:
    own = {"card": slice(CARD, GIVEN), "given": slice(GIVEN, COMPARISON), "comparison": slice(COMPARISON, PUBLIC)}
    starts = range(PUBLIC, observation_size(players), players)
    return own | {name: slice(start, start + players) for name, start in zip(SEAT_SLICES, starts, strict=True)}


def observation_slices(players: int) -> dict[str, slice]:
    """Where each named part lies in an observation."""
    return dict(_slices(players))


@compiled
def entry(seat_slice: int, offset: int, players: int) -> np.uint64:
    """The index of one seat's entry in one of SEAT_SLICES. Unsigned, which spares Numba a check."""
    return np.uint64(PUBLIC + seat_slice * players + offset)


@compiled
def observe(table: Table, observer: int, out: Observations) -> None:
    """Write what `observer` knows into `out`. Every entry is written: that is quicker than choosing."""
    me = table.seats[observer]
    for rank in range(KING):
        out[CARD + rank] = rank < me.card
    for slot in range(MAX_GIVEN):
        out[GIVEN + slot] = me.given[slot] * (1 / KING)
    lowest = lowest_given(table, observer)
    out[COMPARISON] = me.card < lowest
    out[COMPARISON + 1] = (me.card == lowest) & (lowest != NO_CARD)
    out[COMPARISON + 2] = (me.card > lowest) & (lowest != NO_CARD)

    players = table.players
    to_dealer = seats_between(observer, table.dealer, players)
    up_to_dealer = 0  # Survivors from the observer to the dealer, both included.
    for seat in range(players):
        player = table.seats[seat]
        offset = seats_between(observer, seat, players)
        up_to_dealer += (player.counters > 0) & (offset <= to_dealer)
        out[entry(DEALER, offset, players)] = offset == to_dealer
        out[entry(ALIVE, offset, players)] = player.counters >= 1
        out[entry(TWO_COUNTERS, offset, players)] = player.counters >= 2
        out[entry(THREE_COUNTERS, offset, players)] = player.counters >= 3
        out[entry(COUNTERS, offset, players)] = player.counters * (1 / MAX_COUNTERS)
        for outcome in range(engine.PASSED, engine.REFUSED_BY_DECK + 1):
            out[entry(OUTCOMES + outcome - engine.PASSED, offset, players)] = player.outcome == outcome
        distance = seats_between(seat, player.partner, players) * (player.partner != NOBODY)
        out[entry(PARTNER, offset, players)] = distance / players
        out[entry(SHOWED_KING, offset, players)] = player.showed_king

    playing = me.card != NO_CARD
    before, after = (table.survivors - up_to_dealer) * playing, (up_to_dealer - 1) * playing
    for count in range(players):
        out[entry(BEFORE, count, players)] = count < before
        out[entry(AFTER, count, players)] = count < after


@compiled
def seats_between(seat: int, other: int, players: int) -> int:
    """How many seats to the left of `seat` the other one is."""
    return other - seat + players * (other < seat)


@compiled
def lowest_given(table: Table, seat: int) -> int:
    """The lowest card that this player has given away in this round, or NO_CARD."""
    player = table.seats[seat]
    lowest = player.given[0]
    for slot in range(1, player.given_count):
        lowest = min(lowest, player.given[slot])
    return lowest


@compiled
def read_thermometer(observation: Observations, start: int, length: int) -> int:
    value = 0
    for step in range(length):
        value += observation[start + step] > 0.5
    return value


@dataclass(frozen=True, eq=False)
class View:
    """Observations read back as numbers. Every attribute keeps the leading batch dimensions."""

    observations: Observations
    players: int

    def __getitem__(self, name: str) -> Observations:
        """A named slice, as it is stored."""
        return self.observations[..., _slices(self.players)[name]]

    @cached_property
    def card(self) -> NDArray[np.int64]:
        """The rank in hand, 1 to 13; 0 once the observer's game has ended."""
        return _count(self["card"])

    @cached_property
    def given(self) -> NDArray[np.int64]:
        """[..., 4]: the ranks held earlier in this round, oldest first, then zeros."""
        return _whole(self["given"] * KING)

    @cached_property
    def lowest_given(self) -> NDArray[np.int64]:
        """The lowest of `given`, or 0 if the observer still holds the card that was dealt."""
        lowest = self.given[..., 0]
        for slot in range(1, MAX_GIVEN):
            later = self.given[..., slot]
            lowest = np.where((later > 0) & (later < lowest), later, lowest)
        return lowest

    @cached_property
    def position(self) -> NDArray[np.int64]:
        """How many survivors act before the observer."""
        return _count(self["before"])

    @cached_property
    def after(self) -> NDArray[np.int64]:
        """How many survivors act after the observer: 0 for the dealer."""
        return _count(self["after"])

    @cached_property
    def survivors(self) -> NDArray[np.int64]:
        return _count(self["alive"])

    @cached_property
    def dealer(self) -> NDArray[np.int64]:
        """How many seats to the observer's left the dealer sits."""
        return self["dealer"].argmax(axis=-1)

    @cached_property
    def counters(self) -> NDArray[np.int64]:
        """[..., players], the observer's first."""
        return _whole(self["counters"] * MAX_COUNTERS)

    @cached_property
    def partner(self) -> NDArray[np.int64]:
        """[..., players]: the entry of the seat that accepted each seat's offer, or -1."""
        distance = _whole(self["partner"] * self.players)
        return np.where(distance > 0, (np.arange(self.players) + distance) % self.players, -1)


def decode(observations: ArrayLike | dict[str, Any]) -> View:
    """Read one observation, or a batch of them, with or without an action mask."""
    if isinstance(observations, dict):
        observations = observations["observation"]
    array = np.atleast_1d(np.asarray(observations, np.float32))
    return View(array, players_in(array.shape[-1]))


def is_observation(values: Any) -> bool:
    """Whether these could be a batch from our environments. Scaled, reordered or partly blanked ones could not."""
    view = decode(values)
    fractions = ("given", "counters", "partner")
    flags = np.concatenate([view[name] for name in _slices(view.players) if name not in fractions], axis=-1)
    if not np.isin(flags, (0, 1)).all():
        return False
    acted = sum(view[name].sum(axis=-1) for name in SEAT_SLICES[OUTCOMES:PARTNER])
    # Each is a player's turn, unless the batch has every seat of its tables, as a parallel wrapper gives them.
    is_turn = (view.card > 0) & (acted == view.position)
    by_table = np.size(acted) % view.players == 0 and not np.ptp(np.reshape(acted, (-1, view.players)), axis=1).any()
    agree = [
        is_turn.all() or (by_table and is_turn.any() and (np.reshape(is_turn, (-1, view.players)).sum(1) <= 1).all()),
        np.diff(view["card"], axis=-1) <= 0,
        view["dealer"].sum(axis=-1) == 1,
        (view["alive"] > 0) == (view.counters > 0),
        (view["two_counters"] > 0) == (view.counters > 1),
        view["comparison"].sum(axis=-1) == (view.lowest_given > 0),
        (view.partner >= 0) == (view["traded"] > 0),
        (view.partner == 0).any(axis=-1) <= (view.lowest_given > 0),
        (view.card == 0) | (view.position + view.after + 1 == view.survivors),
    ]
    return all(np.all(check) for check in agree)


def _count(thermometer: Observations) -> NDArray[np.int64]:
    return _whole(np.einsum("...i->...", thermometer))


def _whole(values: Any) -> NDArray[np.int64]:
    return np.rint(values).astype(np.int64)
