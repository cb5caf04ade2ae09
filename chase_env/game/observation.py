"""What a player sees: one flat float32 vector in [0, 1], with named slices and a decoder.

Slices about the whole table have one entry a seat. Entry 0 is the observer, entry 1 the seat
on their left, and so on; a seat that has dropped out keeps its place. A *thermometer* code
writes the number k as k ones followed by zeros. docs/environment.md has the table of slices.
"""

from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from chase_env.compiling.jit import inlined, unsigned
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game.engine import MAX_GIVEN, NO_CARD, Table
from chase_env.game.memory import MOST_COUNTED, Memory, check_memory, memory_slices
from chase_env.game.rules import KING, MAX_COUNTERS, MAX_PLAYERS

Observations = NDArray[np.float32]

# The observer's own cards come first. Of a card given away, what matters is mostly how the card
# in hand compares with it, and networks learn that faster from three flags than from its rank.
CARD = 0
GIVEN = CARD + KING
COMPARISON = GIVEN + MAX_GIVEN
PUBLIC = COMPARISON + 3

# Then these slices, each as long as the table has seats.
SEAT_SLICES = (
    "before",
    "after",
    "dealer",
    "alive",
    "two_counters",
    "three_counters",
    "counters",
    "passed",
    "traded",
    "drew",
    "refused",
    "refused_by_deck",
    "partner",
    "showed_king",
)
BEFORE, AFTER, DEALER, ALIVE, TWO_COUNTERS, THREE_COUNTERS, COUNTERS = range(7)
OUTCOMES = SEAT_SLICES.index("passed")  # One slice for each outcome of a turn, in the engine's order.
PARTNER = SEAT_SLICES.index("partner")
SHOWED_KING = SEAT_SLICES.index("showed_king")

# Copying an entry from a small table is quicker than working it out.
FLAGS = np.array([False, True], np.float32)
THERMOMETERS = np.tri(MAX_PLAYERS, k=-1, dtype=np.float32)  # [number, place]
RANK_FRACTIONS = (np.arange(KING + 1) / KING).astype(np.float32)
WAY_ROUND = np.array(  # [players, seats to the left]: as a fraction of the table, once round it at most.
    [np.arange(2 * MAX_PLAYERS) % players / players for players in np.maximum(range(MAX_PLAYERS + 1), 1)], np.float32
)
COMPARISONS = np.array(  # [card, lowest given, flag]
    [[(card < low, card == low > 0, card > low > 0) for low in range(KING + 1)] for card in range(KING + 1)], np.float32
)
COUNTER_ENTRIES = np.array(  # [counters, slice from ALIVE to COUNTERS]
    [(count >= 1, count >= 2, count >= 3, count / MAX_COUNTERS) for count in range(MAX_COUNTERS + 1)], np.float32
)


class Layout(NamedTuple):
    """What an observation's length tells."""

    players: int
    memory: Memory | None = None


def observation_size(players: int, memory: Memory | None = None) -> int:
    return PUBLIC + len(SEAT_SLICES) * players + sum(memory_slices(players, memory).values())


def observation_space(players: int, memory: Memory | None = None) -> spaces.Space[Any]:
    return spaces.Box(0.0, 1.0, (observation_size(players, memory),), np.float32)


LAYOUTS = {
    observation_size(players, memory): Layout(players, memory)
    for players in range(2, MAX_PLAYERS + 1)
    for memory in (None, "round", "game")
}


def layout_of(size: int) -> Layout:
    if size not in LAYOUTS:
        raise InputError(
            f"an observation without memory has {PUBLIC} + {len(SEAT_SLICES)} x players entries, got {size}"
        )
    return LAYOUTS[size]


def without_memory(observations: Observations) -> Observations:
    """Cut off the memory, which comes last in an observation."""
    return observations[..., : observation_size(layout_of(observations.shape[-1]).players)]


@cache
def _slices(players: int, memory: Memory | None = None) -> dict[str, slice]:
    private = {"card": GIVEN - CARD, "given": COMPARISON - GIVEN, "comparison": PUBLIC - COMPARISON}
    lengths = private | dict.fromkeys(SEAT_SLICES, players) | memory_slices(players, memory)
    ends = accumulate(lengths.values())
    return {name: slice(end - length, end) for (name, length), end in zip(lengths.items(), ends, strict=True)}


def observation_slices(players: int, memory: Memory | None = None) -> dict[str, slice]:
    """Say where each named part lies in an observation.

    Args:
        players: The number of seats at the table.
        memory: The environment's `memory`, whose slices come last.

    Returns:
        A dict from each part's name to its slice, in order.

    Example:
        >>> from chase_env import observation_slices
        >>> observation_slices(5)["card"]
        slice(0, 13, None)
    """
    return dict(_slices(players, check_memory(memory)))


@inlined
def entry(seat_slice: int, offset: int, players: int) -> int:
    """Return the index of one seat's entry in one of SEAT_SLICES."""
    return unsigned(PUBLIC + seat_slice * players + offset)


@inlined
def observe(table: Table, observer: int, out: Observations) -> None:
    """Write what `observer` knows into `out`. Most entries are copied to fixed places, without a branch."""
    players = engine.seat_count(table)
    me = table.seats[unsigned(observer)]
    card = me.card
    lowest = lowest_given(table, observer)
    for rank in range(KING):
        out[CARD + rank] = THERMOMETERS[card, rank]
    for slot in range(MAX_GIVEN):
        out[GIVEN + slot] = RANK_FRACTIONS[me.given[slot]]
    for flag in range(PUBLIC - COMPARISON):
        out[COMPARISON + flag] = COMPARISONS[card, lowest, flag]

    for index in range(entry(DEALER, 0, players), entry(len(SEAT_SLICES), 0, players)):
        out[index] = 0
    to_dealer = seats_between(observer, table.dealer, players)
    out[entry(DEALER, to_dealer, players)] = 1
    up_to_dealer = 0  # Survivors from the observer to the dealer, both included.
    for offset in range(players):
        seat = observer + offset
        seat = seat - players if seat >= players else seat
        player = table.seats[unsigned(seat)]
        counters = player.counters
        up_to_dealer += (counters > 0) & (offset <= to_dealer)
        # A player who is WAITING marks the slice before the outcomes, and the loop below writes over that.
        out[entry(OUTCOMES - engine.PASSED + player.outcome, offset, players)] = 1
        for part in range(OUTCOMES - ALIVE):
            out[entry(ALIVE + part, offset, players)] = COUNTER_ENTRIES[counters, part]
        out[entry(PARTNER, offset, players)] = WAY_ROUND[players, unsigned(player.partner - seat + players)]
        out[entry(SHOWED_KING, offset, players)] = FLAGS[unsigned(player.showed_king)]

    playing = card != NO_CARD
    before = unsigned((table.survivors - up_to_dealer) * playing)
    after = unsigned((up_to_dealer - 1) * playing)
    for count in range(players):
        out[entry(BEFORE, count, players)] = THERMOMETERS[before, count]
    for count in range(players):
        out[entry(AFTER, count, players)] = THERMOMETERS[after, count]


@inlined
def seats_between(seat: int, other: int, players: int) -> int:
    """Return how many seats to the left of `seat` the other one is."""
    return other - seat + players * (other < seat)


@inlined
def lowest_given(table: Table, seat: int) -> int:
    """Return the lowest card that this player has given away in this round, or NO_CARD."""
    player = table.seats[unsigned(seat)]
    lowest = player.given[0]
    if player.given_count > 1:
        for slot in range(1, MAX_GIVEN):
            lowest = engine.lower(lowest, player.given[slot])
    return lowest


@inlined
def read_thermometer(observation: Observations, start: int, length: int) -> int:
    value = 0
    for step in range(length):
        value += observation[start + step] > 0.5
    return value


class View:
    """An observation read back as whole numbers, which is what `decode` returns.

    For a batch, each attribute gains the batch's dimensions in front. `view["passed"]` gives one of the
    `observation_slices` as it is stored. An attribute with an entry for each seat starts with the observer, and goes
    on to the left. Views of equal observations are equal, so one can be a key of a dict.

    Args:
        observations: One float32 observation, or a batch of them.

    Attributes:
        players: The number of seats at the table.
        memory: "round" or "game" if the observation goes on with what the player remembers, and otherwise None.
    """

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self.players, self.memory = layout_of(observations.shape[-1])

    def __repr__(self) -> str:
        shown = "card", "lowest_given", "position", "survivors", "counters"
        parts = (f"{name}={np.array2string(getattr(self, name), separator=', ', threshold=60)}" for name in shown)
        return f"View({', '.join(parts)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @cached_property
    def _key(self) -> bytes:
        return self.observations.tobytes()

    def __getitem__(self, name: str) -> Observations:
        """Return a named slice, as it is stored."""
        if self.memory is None and name in memory_slices(self.players, "game"):
            raise InputError(
                f'this observation has no memory, and so no {name}; make the environment with memory="game", '
                'and score the agent as agents.as_policy(agent, memory="game")'
            )
        return self.observations[..., _slices(self.players, self.memory)[name]]

    @cached_property
    def card(self) -> NDArray[np.int64]:
        """The rank in hand, 1 to 13; 0 once the observer's game has ended."""
        return _count(self["card"])

    @cached_property
    def given(self) -> NDArray[np.int64]:
        """The ranks held earlier in this round, oldest first, padded with zeros to four entries."""
        return _whole(self["given"] * KING)

    @cached_property
    def lowest_given(self) -> NDArray[np.int64]:
        """The lowest of `given`, or 0 if the observer still holds the card that was dealt."""
        if self.observations.ndim == 1:
            return np.int64(round(KING * min(filter(None, self["given"].tolist()), default=0)))  # type: ignore[return-value]
        lowest = self.given[..., 0]
        for slot in range(1, MAX_GIVEN):
            later = self.given[..., slot]
            lowest = np.where((later > 0) & (later < lowest), later, lowest)
        return lowest

    @cached_property
    def position(self) -> NDArray[np.int64]:
        """How many players act before the observer in this round."""
        return _count(self["before"])

    @cached_property
    def after(self) -> NDArray[np.int64]:
        """How many players act after the observer in this round, which is 0 for the dealer."""
        return _count(self["after"])

    @cached_property
    def earlier_swaps(self) -> NDArray[np.int64]:
        """How many players have chosen to swap so far in this round, whether or not a King refused them."""
        return _count(self["traded"] + self["drew"] + self["refused"] + self["refused_by_deck"])

    @cached_property
    def survivors(self) -> NDArray[np.int64]:
        """How many players still have a counter."""
        return _count(self["alive"])

    @cached_property
    def dealer(self) -> NDArray[np.int64]:
        """How many seats to the observer's left the dealer sits."""
        return self["dealer"].argmax(axis=-1)

    @cached_property
    def counters(self) -> NDArray[np.int64]:
        """Each seat's counters, the observer's first."""
        return _whole(self["counters"] * MAX_COUNTERS)

    @cached_property
    def partner(self) -> NDArray[np.int64]:
        """For each seat, the index of the seat that accepted its offer of a swap, or -1."""
        distance = _whole(self["partner"] * self.players)
        return np.where(distance > 0, (np.arange(self.players) + distance) % self.players, -1)

    @cached_property
    def kept(self) -> NDArray[np.int64]:
        """With memory, `kept[seat, rank - 1]` is how often that seat was seen to pass with that rank, up to eight."""
        return self._counts("kept")

    @cached_property
    def swapped(self) -> NDArray[np.int64]:
        """With memory, `swapped[seat, rank - 1]` is how often it was seen to choose a swap with it, up to eight."""
        return self._counts("swapped")

    def _counts(self, name: str) -> NDArray[np.int64]:
        return _whole(self[name] * MOST_COUNTED).reshape(*self.observations.shape[:-1], self.players, KING)


def decode(observations: ArrayLike | dict[str, Any]) -> View:
    """Read an observation as a card, a position and counters.

    Args:
        observations: One observation or a batch of them, with or without an action mask.

    Returns:
        A `View`, with attributes such as `card`, `lowest_given`, `position` and `counters`.

    Raises:
        InputError: If no size of table has observations of this length.

    Example:
        >>> from chase_env import OneSeatEnv, decode
        >>> observation, info = OneSeatEnv().reset(seed=0)
        >>> print(decode(observation))
        View(card=13, lowest_given=0, position=0, survivors=5, counters=[3, 3, 3, 3, 3])
        >>> print(decode(observation).card <= 7)
        False
    """
    if isinstance(observations, dict):
        observations = observations["observation"]
    return View(np.array(observations, np.float32, copy=None, ndmin=1))


def is_observation(values: Any) -> bool:
    """Tell whether these could be a batch from our environments. Scaled, reordered or partly blanked ones could not."""
    view = decode(values)
    fractions = ("given", "counters", "partner")
    flags = np.concatenate([view[name] for name in _slices(view.players) if name not in fractions], axis=-1)
    if not np.isin(flags, (0, 1)).all():
        return False
    acted = sum(view[name].sum(axis=-1) for name in SEAT_SLICES[OUTCOMES:PARTNER])
    # Each is a player's turn, unless the batch has every seat of its tables, as a parallel wrapper gives them.
    is_turn = (view.card > 0) & (acted == view.position)
    are_turns = bool(is_turn.all())
    if not are_turns and np.size(acted) % view.players == 0:
        agree_by_table = not np.ptp(np.reshape(acted, (-1, view.players)), axis=1).any()
        turns_by_table = np.reshape(is_turn, (-1, view.players)).sum(axis=1)
        are_turns = agree_by_table and turns_by_table.max() == 1
    agree: list[Any] = [
        are_turns,
        np.diff(view["card"], axis=-1) <= 0,
        view.observations[..., observation_size(view.players) :] * MOST_COUNTED % 1 == 0,
        view["dealer"].sum(axis=-1) == 1,
        (view["alive"] > 0) == (view.counters > 0),
        (view["two_counters"] > 0) == (view.counters > 1),
        (view["three_counters"] > 0) == (view.counters > 2),
        view["comparison"].sum(axis=-1) == (view.lowest_given > 0),
        (view.partner >= 0) == (view["traded"] > 0),
        (view.partner == 0).any(axis=-1) <= (view.lowest_given > 0),
        (view.card == 0) | (view.position + view.after + 1 == view.survivors),
    ]
    return all(np.all(check) for check in agree)


def _count(thermometer: Observations) -> Any:
    if thermometer.ndim == 1:  # For one observation, plain Python takes a fifth of NumPy's time.
        return np.int64(round(sum(thermometer.tolist())))
    return _whole(np.einsum("...i->...", thermometer))


def _whole(values: Any) -> NDArray[np.int64]:
    return np.rint(values).astype(np.int64)
