"""The rules of play, written once.

A table is one NumPy record (`TABLE`), and many tables are an array of them. Each function
here changes one table in place. A game is `start_game`, then `take_turn` until the dealer has
had theirs, then `finish_round`, and so on until the table `is_over`.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.compiling.jit import inlined, unsigned
from chase_env.game import chance
from chase_env.game.rules import ACE, DECK_SIZE, KING, MAX_PLAYERS, SUITS, Rules

NO_CARD = 0
NOBODY = -1
THE_DECK = -2

# What came of a player's turn.
WAITING = 0
PASSED = 1
TRADED = 2
DREW = 3  # Swapped with the deck.
REFUSED = 4  # Kings left the offer nowhere to go.
REFUSED_BY_DECK = 5

# Two trades before one's turn, one's own, and one more when an offer wraps round the table.
MAX_GIVEN = 4

# Fields that serve as indices are unsigned, which spares Numba a check for negative ones.
SEAT = np.dtype(
    [
        ("given", np.uint8, (MAX_GIVEN,)),  # Cards held earlier in this round, oldest first.
        ("given_count", np.uint8),
        ("outcome", np.uint8),
        ("partner", np.uint8),  # The seat that accepted this player's offer; their own if none has.
        ("showed_king", np.bool_),
        ("card", np.uint8),
        ("counters", np.uint8),
        ("left", np.uint8),  # The next survivor on the left.
        ("shown", np.uint8),  # The card at the latest showdown.
        ("lost", np.bool_),  # Whether that showdown cost a counter.
        # Only for `memory.trace_cards`. They also make a seat 16 bytes, which is quicker to find.
        ("holds", np.uint8),
        ("decided_on", np.uint8),
        ("is_unseen", np.bool_),
    ]
)

# The house rules, as a table holds them: each switch is on if that field of `Rules` has that value.
SWITCHES = {
    "king_stops": ("king", "stop"),
    "king_accepts": ("king", "accept"),
    "past_dealer_keeps": ("past_dealer", "keep"),
    "past_dealer_wraps": ("past_dealer", "wrap"),
    "deck_king_refuses": ("deck_king", "refuse"),
    "dealer_safe": ("ties", "dealer_safe"),
    "only_first_loses": ("ties", "first"),
    "last_tie_shares": ("last_tie", "share"),
    "dealt_kings_shown": ("dealt_king", "shown"),
}

TABLE = [
    ("key", np.uint64),  # All chance in the game follows from it.
    ("shuffles_key", np.uint64),  # Gives each round its `shuffle_key`.
    ("shuffle_key", np.uint64),
    ("choice_key", np.uint64),  # For policies that play by probabilities.
    ("round", np.int32),
    ("turns", np.int32),
    ("players", np.uint8),
    *((switch, np.bool_) for switch in SWITCHES),
    ("staged", np.bool_),  # Whether this game plays the stacked decks.
    ("survivors", np.uint8),
    ("dealer", np.uint8),
    ("turn", np.int8),  # The seat to act; NOBODY once the dealer has.
    ("top", np.uint8),  # Where in `deck` the next card lies.
    ("shuffled", np.uint8),  # How many places of `deck` are settled.
    ("deck", np.uint8, (DECK_SIZE,)),
]

# A record ends in its seats, and each length of record costs a few seconds of compilation. Two lengths serve
# all tables, but busy small tables get records that fit exactly, and run faster: see `seat_count`.
ROOMY_RECORDS = (8, MAX_PLAYERS)

Table = Any  # One record, whose fields compiled code reads as attributes.
Tables = NDArray[np.void]
Decks = NDArray[np.int8]  # [round, place], top card first, NO_CARD below a short stack.

SORTED_DECK = np.repeat(np.arange(ACE, KING + 1, dtype=np.uint8), SUITS)
NO_DECKS: Decks = np.zeros((0, DECK_SIZE), np.int8)

# The streams that a game's key gives rise to.
DEALER_STREAM, SHUFFLE_STREAM, CHOICE_STREAM, SEATING_STREAM, NEXT_GAME_STREAM = range(5)


@cache
def _record(seats: int) -> np.dtype[np.void]:
    return np.dtype([*TABLE, ("seats", SEAT, (seats,))], align=True)


def new_tables(rules: Rules, count: int, busy: bool = False) -> Tables:
    """Make `count` empty tables that play by `rules`. `busy` ones will see enough games to repay a compilation."""
    if busy and rules.players < ROOMY_RECORDS[0]:
        seats = rules.players
    else:
        seats = min(room for room in ROOMY_RECORDS if room >= rules.players)
    tables = np.zeros(count, _record(seats))
    tables["players"] = rules.players
    for switch, (rule, value) in SWITCHES.items():
        tables[switch] = getattr(rules, rule) == value
    return tables


@inlined
def seat_count(table: Table) -> Any:
    """Count the seats.

    If the record was made for this size, that is known when compiling, and loops over them unroll.
    """
    return len(table.seats) if len(table.seats) < ROOMY_RECORDS[0] else np.int64(table.players)


@inlined
def start_game(table: Table, key: np.uint64, dealer: int, counters: NDArray[np.int8], decks: Decks) -> None:
    """Hand out the counters and deal. If `dealer` is NOBODY, one is drawn."""
    table.key = key
    table.shuffles_key = chance.number(key, SHUFFLE_STREAM)
    table.choice_key = chance.number(key, CHOICE_STREAM)
    table.round = 0
    table.turns = 0
    table.staged = len(decks) > 0
    table.dealer = chance.below(key, DEALER_STREAM, seat_count(table)) if dealer == NOBODY else dealer
    for seat in range(seat_count(table)):
        player = table.seats[seat]
        player.counters = counters[seat]
        player.shown = NO_CARD
        player.lost = False
    close_ranks(table)
    deal(table, decks)


@inlined
def start_next_game(table: Table, counters: NDArray[np.int8], decks: Decks) -> None:
    """Start the table's next game. Its deals do not depend on how the last game was played, and it is not staged."""
    start_game(table, chance.number(table.key, NEXT_GAME_STREAM), NOBODY, counters, decks[:0])


@inlined
def close_ranks(table: Table) -> None:
    """Count the survivors, and find each seat's next one on the left."""
    survivors = left = 0
    for seat in range(seat_count(table) - 1, -1, -1):
        left = seat if table.seats[seat].counters > 0 else left
    for seat in range(seat_count(table) - 1, -1, -1):
        table.seats[seat].left = left
        left = seat if table.seats[seat].counters > 0 else left
        survivors += table.seats[seat].counters > 0
    table.survivors = survivors


@inlined
def left_of(table: Table, seat: int) -> int:
    return table.seats[seat].left


@inlined
def deal(table: Table, decks: Decks) -> None:
    """Start a round with the whole deck."""
    for place in range(DECK_SIZE):
        table.deck[place] = SORTED_DECK[place]
    hand_out(table, stack_deck(table, decks[table.round]) if table.staged and table.round < len(decks) else 0)


@inlined
def hand_out(table: Table, stacked: int) -> None:
    """Give one card to each survivor, from the dealer's left. All but the first `stacked` cards are shuffled."""
    clear_hands(table)
    table.shuffle_key = chance.number(table.shuffles_key, table.round)
    seat = table.dealer
    for place in range(table.survivors):
        if place >= stacked:
            shuffle_into(table, place)
        seat = left_of(table, seat)
        table.seats[seat].card = table.deck[place]
    if table.dealt_kings_shown:
        show_kings(table)
    table.top = table.survivors
    table.shuffled = max(stacked, table.survivors)
    table.turn = left_of(table, table.dealer)


@inlined
def show_kings(table: Table) -> None:
    for seat in range(seat_count(table)):
        table.seats[seat].showed_king = table.seats[seat].card == KING


@inlined
def clear_hands(table: Table) -> None:
    for seat in range(seat_count(table)):
        player = table.seats[seat]
        player.card = NO_CARD
        for slot in range(MAX_GIVEN):
            player.given[slot] = NO_CARD
        player.given_count = 0
        player.outcome = WAITING
        player.partner = seat
        player.showed_king = False


@inlined
def stack_deck(table: Table, ranks: NDArray[np.int8]) -> int:
    """Bring these ranks to the top, and return how many they are."""
    place = 0
    while place < DECK_SIZE and ranks[place] != NO_CARD:
        source = place
        while table.deck[source] != ranks[place]:
            source += 1
        table.deck[place], table.deck[source] = table.deck[source], table.deck[place]
        place += 1
    return place


@inlined
def shuffle_into(table: Table, place: int) -> None:
    """Do one step of the Fisher-Yates shuffle. A round sees few cards, so each is settled only when it is needed."""
    source = place + chance.below(table.shuffle_key, place, DECK_SIZE - place)
    table.deck[place], table.deck[source] = table.deck[source], table.deck[place]


@inlined
def top_card(table: Table) -> int:
    if table.top == table.shuffled:
        shuffle_into(table, table.top)
        table.shuffled += 1
    return table.deck[table.top]


@inlined
def take_turn(table: Table, swap: bool) -> None:
    """Let the player whose turn it is pass or swap."""
    seat = unsigned(table.turn)
    table.seats[seat].outcome = offer(table, seat) if swap else PASSED
    table.turn = NOBODY if seat == table.dealer else left_of(table, seat)
    table.turns += 1


@inlined
def offer(table: Table, seat: int) -> int:
    """Offer a swap, and return what came of it."""
    partner = find_partner(table, seat)
    if partner == NOBODY:
        return REFUSED
    if partner == THE_DECK:
        return swap_with_deck(table, seat)
    offered = exchange(table, seat, table.seats[partner].card)
    exchange(table, partner, offered)
    table.seats[seat].partner = partner
    return TRADED


@inlined
def find_partner(table: Table, seat: int) -> int:
    """Follow an offer round the table, showing each King that refuses it."""
    if seat == table.dealer:
        return THE_DECK
    asked = left_of(table, seat)
    while asked != seat:
        if table.seats[asked].card != KING or table.king_accepts:
            return asked
        table.seats[asked].showed_king = True
        if table.king_stops:
            return NOBODY
        if asked == table.dealer and not table.past_dealer_wraps:
            return NOBODY if table.past_dealer_keeps else THE_DECK
        asked = left_of(table, asked)
    return NOBODY


@inlined
def swap_with_deck(table: Table, seat: int) -> int:
    drawn = top_card(table)
    refused = drawn == KING and table.deck_king_refuses
    if not refused:
        table.deck[table.top] = exchange(table, seat, drawn)
    top_to_bottom(table)
    return REFUSED_BY_DECK if refused else DREW


@inlined
def top_to_bottom(table: Table) -> None:
    # The undealt cards form a ring, so moving on leaves the old top card at the bottom.
    table.top = table.top + 1 if table.top + 1 < DECK_SIZE else table.survivors


@inlined
def exchange(table: Table, seat: int, card: int) -> int:
    """Put `card` in a player's hand, and return the one they held."""
    player = table.seats[seat]
    held = player.card
    player.given[player.given_count] = held
    player.given_count += 1
    player.card = card
    return held


@inlined
def finish_round(table: Table, decks: Decks) -> None:
    """Hold the showdown, and deal again unless the game is over."""
    showdown(table)
    table.round += 1
    if is_over(table):
        clear_hands(table)
    else:
        pass_the_deal(table)
        deal(table, decks)


@inlined
def showdown(table: Table) -> None:
    """Show all cards, and make the losers pay. A round that would leave nobody is void, or shares the win."""
    find_losers(table)
    falling = 0
    for seat in range(seat_count(table)):
        player = table.seats[seat]
        player.shown = player.card
        player.counters -= player.lost
        falling += player.lost & (player.counters == 0)
    if falling == table.survivors and not table.last_tie_shares:
        for seat in range(seat_count(table)):
            player = table.seats[seat]
            player.counters += player.lost
            player.lost = False
    elif falling:
        close_ranks(table)


@inlined
def find_losers(table: Table) -> None:
    lowest = np.uint8(KING)
    for seat in range(seat_count(table)):
        lowest = lower(lowest, table.seats[seat].card)
    for seat in range(seat_count(table)):
        table.seats[seat].lost = table.seats[seat].card == lowest
    if table.dealer_safe and count_losers(table) > 1:
        table.seats[table.dealer].lost = False
    if table.only_first_loses:
        first = left_of(table, table.dealer)
        while not table.seats[first].lost:
            first = left_of(table, first)
        for seat in range(seat_count(table)):
            table.seats[seat].lost = seat == first


@inlined
def lower(card: Any, other: Any) -> Any:
    """Return the lower of two cards. NO_CARD does not count: one less than it is 255, as a byte."""
    return np.uint8(min(np.uint8(card - 1), np.uint8(other - 1)) + 1)


@inlined
def count_losers(table: Table) -> int:
    losers = 0
    for seat in range(seat_count(table)):
        losers += table.seats[seat].lost
    return losers


@inlined
def pass_the_deal(table: Table) -> None:
    table.dealer = left_of(table, table.dealer)


@inlined
def is_over(table: Table) -> bool:
    return table.survivors <= 1


@inlined
def is_decided(table: Table, seat: int) -> bool:
    """Tell whether this player's game has ended, by dropping out or by winning."""
    return table.seats[seat].counters == 0 or is_over(table)


@inlined
def win_share(table: Table, seat: int) -> float:
    """Return 1 for the winner, 1/k for each of k players who went out together last, and else 0."""
    if table.survivors > 0:
        return 1.0 if table.survivors == 1 and table.seats[seat].counters > 0 else 0.0
    return table.seats[seat].lost / count_losers(table)
