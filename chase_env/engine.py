"""The rules of play, written once.

A table is one NumPy record (`TABLE`), and many tables are an array of them. Each function
here changes one table in place. A game is `start_game`, then `take_turn` until the dealer has
had theirs, then `finish_round`, and so on until the table `is_over`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env import chance
from chase_env.jit import compiled
from chase_env.rules import ACE, DECK_SIZE, KING, MAX_PLAYERS, SUITS, Rules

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

SEAT = np.dtype(
    [
        ("counters", np.int8),
        ("left", np.int8),  # The next survivor on the left.
        ("card", np.int8),
        ("given", np.int8, (MAX_GIVEN,)),  # Cards held earlier in this round, oldest first.
        ("given_count", np.int8),
        ("outcome", np.int8),
        ("partner", np.int8),  # The seat that accepted this player's offer.
        ("showed_king", np.bool_),
        ("shown", np.int8),  # The card at the latest showdown.
        ("lost", np.bool_),  # Whether that showdown cost a counter.
        ("padding", np.int8, (3,)),  # Seats of 16 bytes are quicker to find.
    ]
)

TABLE = [
    ("key", np.uint64),  # All chance in the game follows from it.
    ("shuffle_key", np.uint64),
    ("choice_key", np.uint64),  # For policies that play by probabilities.
    ("round", np.int32),
    ("turns", np.int32),
    ("players", np.int8),
    ("king_stops", np.bool_),
    ("past_dealer_keeps", np.bool_),
    ("past_dealer_wraps", np.bool_),
    ("deck_king_refuses", np.bool_),
    ("dealer_safe", np.bool_),
    ("last_tie_shares", np.bool_),
    ("staged", np.bool_),  # Whether this game plays the stacked decks.
    ("survivors", np.int8),
    ("dealer", np.int8),
    ("turn", np.int8),  # The seat to act; NOBODY once the dealer has.
    ("top", np.int8),  # Where in `deck` the next card lies.
    ("shuffled", np.int8),  # How many places of `deck` are settled.
    ("deck", np.int8, (DECK_SIZE,)),
]

# A record ends in its seats. Small tables get short records, which are far kinder to the processor's
# cache; each length costs one more compilation.
RECORDS = {seats: np.dtype([*TABLE, ("seats", SEAT, (seats,))], align=True) for seats in (8, MAX_PLAYERS)}

Table = Any  # One record, whose fields compiled code reads as attributes.
Tables = NDArray[np.void]
Decks = NDArray[np.int8]  # [round, place], top card first, NO_CARD below a short stack.

SORTED_DECK = np.repeat(np.arange(ACE, KING + 1, dtype=np.int8), SUITS)
NO_DECKS: Decks = np.zeros((0, DECK_SIZE), np.int8)

# The streams that a game's key gives rise to.
DEALER_STREAM, SHUFFLE_STREAM, CHOICE_STREAM, SEATING_STREAM, NEXT_GAME_STREAM = range(5)


def new_tables(rules: Rules, count: int) -> Tables:
    """`count` empty tables that play by `rules`."""
    tables = np.zeros(count, RECORDS[min(seats for seats in RECORDS if seats >= rules.players)])
    tables["players"] = rules.players
    tables["king_stops"] = rules.king == "stop"
    tables["past_dealer_keeps"] = rules.past_dealer == "keep"
    tables["past_dealer_wraps"] = rules.past_dealer == "wrap"
    tables["deck_king_refuses"] = rules.deck_king == "refuse"
    tables["dealer_safe"] = rules.ties == "dealer_safe"
    tables["last_tie_shares"] = rules.last_tie == "share"
    return tables


@compiled
def start_game(table: Table, key: np.uint64, dealer: int, counters: NDArray[np.int8], decks: Decks) -> None:
    """Hand out the counters and deal. If `dealer` is NOBODY, one is drawn."""
    table.key = key
    table.choice_key = chance.number(key, CHOICE_STREAM)
    table.round = 0
    table.turns = 0
    table.staged = len(decks) > 0
    table.dealer = chance.below(key, DEALER_STREAM, table.players) if dealer == NOBODY else dealer
    for seat in range(table.players):
        player = table.seats[seat]
        player.counters = counters[seat]
        player.shown = NO_CARD
        player.lost = False
    close_ranks(table)
    deal(table, decks)


@compiled
def start_next_game(table: Table, counters: NDArray[np.int8], decks: Decks) -> None:
    """Its deals do not depend on how the last game was played, and it is not staged."""
    start_game(table, chance.number(table.key, NEXT_GAME_STREAM), NOBODY, counters, decks[:0])


@compiled
def close_ranks(table: Table) -> None:
    """Count the survivors, and find each seat's next one on the left."""
    survivors = left = 0
    for seat in range(table.players - 1, -1, -1):
        left = seat if table.seats[seat].counters > 0 else left
    for seat in range(table.players - 1, -1, -1):
        table.seats[seat].left = left
        left = seat if table.seats[seat].counters > 0 else left
        survivors += table.seats[seat].counters > 0
    table.survivors = survivors


@compiled
def left_of(table: Table, seat: int) -> int:
    return table.seats[seat].left


@compiled
def deal(table: Table, decks: Decks) -> None:
    """Shuffle, and deal one card to each survivor from the dealer's left."""
    clear_hands(table)
    for place in range(DECK_SIZE):
        table.deck[place] = SORTED_DECK[place]
    table.top = 0
    table.shuffled = 0
    table.shuffle_key = chance.number(chance.number(table.key, SHUFFLE_STREAM), table.round)
    if table.staged and table.round < len(decks):
        stack_deck(table, decks[table.round])
    seat = table.dealer
    for _ in range(table.survivors):
        seat = left_of(table, seat)
        table.seats[seat].card = top_card(table)
        table.top += 1
    table.turn = left_of(table, table.dealer)


@compiled
def clear_hands(table: Table) -> None:
    for seat in range(table.players):
        player = table.seats[seat]
        player.card = NO_CARD
        for slot in range(MAX_GIVEN):
            player.given[slot] = NO_CARD
        player.given_count = 0
        player.outcome = WAITING
        player.partner = NOBODY
        player.showed_king = False


@compiled
def stack_deck(table: Table, ranks: NDArray[np.int8]) -> None:
    for rank in ranks:
        if rank == NO_CARD:
            break
        place = table.shuffled
        while table.deck[place] != rank:
            place += 1
        settle_next_place(table, place)


@compiled
def top_card(table: Table) -> int:
    """Look at the top card. A round sees few cards, so the shuffle settles each when it is needed."""
    if table.top == table.shuffled:
        settle_next_place(table, table.top + chance.below(table.shuffle_key, table.top, DECK_SIZE - table.top))
    return table.deck[table.top]


@compiled
def settle_next_place(table: Table, source: int) -> None:
    place = table.shuffled
    table.deck[place], table.deck[source] = table.deck[source], table.deck[place]
    table.shuffled += 1


@compiled
def take_turn(table: Table, swap: bool) -> None:
    """The player whose turn it is passes or swaps."""
    seat = table.turn
    table.seats[seat].outcome = offer(table, seat) if swap else PASSED
    table.turn = NOBODY if seat == table.dealer else left_of(table, seat)
    table.turns += 1


@compiled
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


@compiled
def find_partner(table: Table, seat: int) -> int:
    """Follow an offer round the table, showing each King that refuses it."""
    if seat == table.dealer:
        return THE_DECK
    asked = left_of(table, seat)
    while asked != seat:
        if table.seats[asked].card != KING:
            return asked
        table.seats[asked].showed_king = True
        if table.king_stops:
            return NOBODY
        if asked == table.dealer and not table.past_dealer_wraps:
            return NOBODY if table.past_dealer_keeps else THE_DECK
        asked = left_of(table, asked)
    return NOBODY


@compiled
def swap_with_deck(table: Table, seat: int) -> int:
    drawn = top_card(table)
    refused = drawn == KING and table.deck_king_refuses
    if not refused:
        table.deck[table.top] = exchange(table, seat, drawn)
    top_to_bottom(table)
    return REFUSED_BY_DECK if refused else DREW


@compiled
def top_to_bottom(table: Table) -> None:
    # The undealt cards form a ring, so moving on leaves the old top card at the bottom.
    table.top = table.top + 1 if table.top + 1 < DECK_SIZE else table.survivors


@compiled
def exchange(table: Table, seat: int, card: int) -> int:
    """Put `card` in a player's hand, and return the one they held."""
    player = table.seats[seat]
    held = player.card
    player.given[player.given_count] = held
    player.given_count += 1
    player.card = card
    return held


@compiled
def finish_round(table: Table, decks: Decks) -> None:
    """Hold the showdown, and deal again unless the game is over."""
    showdown(table)
    table.round += 1
    if is_over(table):
        clear_hands(table)
    else:
        pass_the_deal(table)
        deal(table, decks)


@compiled
def showdown(table: Table) -> None:
    """All show, and the losers pay. A round that would leave nobody is void, or shares the win."""
    find_losers(table)
    remaining = 0
    for seat in range(table.players):
        remaining += table.seats[seat].counters > table.seats[seat].lost
    void = remaining == 0 and not table.last_tie_shares
    for seat in range(table.players):
        player = table.seats[seat]
        player.shown = player.card
        player.lost &= not void
        player.counters -= player.lost
    if remaining < table.survivors and not void:
        close_ranks(table)


@compiled
def find_losers(table: Table) -> None:
    lowest = KING
    for seat in range(table.players):
        card = table.seats[seat].card
        lowest = min(lowest, KING if card == NO_CARD else card)
    losers = 0
    for seat in range(table.players):
        table.seats[seat].lost = table.seats[seat].card == lowest
        losers += table.seats[seat].lost
    if table.dealer_safe and losers > 1:
        table.seats[table.dealer].lost = False


@compiled
def pass_the_deal(table: Table) -> None:
    table.dealer = left_of(table, table.dealer)


@compiled
def is_over(table: Table) -> bool:
    return table.survivors <= 1


@compiled
def is_decided(table: Table, seat: int) -> bool:
    """Whether this player's game has ended, by dropping out or by winning."""
    return table.seats[seat].counters == 0 or is_over(table)


@compiled
def win_share(table: Table, seat: int) -> float:
    """1 for the winner, 1/k for each of k players who went out together last, else 0."""
    if table.survivors > 0:
        return 1.0 if table.survivors == 1 and table.seats[seat].counters > 0 else 0.0
    sharers = 0
    for other in range(table.players):
        sharers += table.seats[other].lost
    return table.seats[seat].lost / sharers
