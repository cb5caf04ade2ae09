"""A round's whole kernel against thresholds: for each situation and action, the chance of each showdown.

Thresholds act on a card's class alone. So the engine plays every string of classes once, for each position
and action of the one free player, and shows which cards that player sees and who ends with which. Ranks
matter only for the cards seen, and within the lowest class shown, where unseen cards are all alike.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.counter_states import can_happen
from agents.exact.counting.classes import ARRANGEMENTS, HIGH, LOW, MASKS, ROYAL, arrangements, class_of, swapped
from agents.exact.lines import FIRST_LABEL, MOST_DRAWS, VIEW, Integers, lay_out, shown_kings
from agents.exact.opposition import Kernel
from agents.exact.round import Floats
from agents.exact.situations import SituationExamples, example_cards
from chase_env import Rules
from chase_env.compiling.jit import compiled, inlined
from chase_env.compiling.threads import in_parallel
from chase_env.game import engine
from chase_env.game.engine import NO_CARD, Tables
from chase_env.game.rules import ACE, DECK_SIZE, KING, SUITS

CLASSES = np.array([LOW, HIGH, ROYAL], np.int8)
TURN_CODES = 11  # An outcome, or for a trade how far the offer went.


class Plays(NamedTuple):
    """The ways that a round can go, with one row for each string of classes and action."""

    classes: NDArray[np.int8]  # [play, slot]; 0 for the cards that stay in the deck.
    swaps: NDArray[np.bool_]  # [play, position]
    history: Integers  # A code for the turns before the player's, and for who has shown a King.
    views: NDArray[np.int8]  # [play, VIEW]: labels, KING or NO_CARD.
    hands: NDArray[np.int8]  # [play, position]


@lru_cache(maxsize=12)
def counted_kernel(rules: Rules, survivors: int, cutoff: int) -> Kernel:
    showdowns = np.flatnonzero(can_happen(np.arange(2**survivors)))
    table = replace(rules, players=survivors)
    parts = in_parallel(lambda position: _at_position(table, cutoff, position, showdowns), range(survivors))
    cards, swaps, ranks, chances = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    positions = np.repeat(np.arange(survivors), [len(part[0]) for part in parts])
    situations = SituationExamples(rules, positions, cards, swaps, ranks)
    return Kernel(situations=situations, which=np.arange(len(positions)), showdowns=showdowns, chances=chances)


def _at_position(
    rules: Rules, cutoff: int, position: int, showdowns: Integers
) -> tuple[Integers, NDArray[np.bool_], Integers, Floats]:
    """Return each situation's example deal and swaps, the ranks that it shows the player, and its chances."""
    ranks_of = {LOW: range(ACE, min(cutoff, KING - 1) + 1), HIGH: range(cutoff + 1, KING), ROYAL: [KING]}
    sizes = SUITS * np.array([len(ranks_of[card_class]) for card_class in CLASSES])
    plays = _play_all(rules, cutoff, position, sizes)
    seen = _classes_of(plays, plays.views)

    # A family is the situations that differ only in the ranks seen.
    looks = plays.history * MASKS**VIEW + seen @ MASKS ** np.arange(VIEW)
    _, examples, families = np.unique(looks, return_index=True, return_inverse=True)
    members = []  # For each family, every choice of ranks for the cards seen.
    for seen_classes in seen[examples].tolist():
        possible_ranks = [ranks_of.get(card_class, [NO_CARD]) for card_class in seen_classes]
        members.append(list(product(*possible_ranks)))
    starts = np.cumsum([0, *map(len, members)])
    ranks = np.array([view for family in members for view in family])

    merged_plays, weights = _merge(plays, families, position, _unseen_chances(plays, seen, sizes))
    sets = np.arange(2**rules.players)
    columns = np.searchsorted(showdowns, sets)
    set_sizes = np.bitwise_count(sets)
    chances = np.zeros((len(ranks), 2, len(showdowns)))
    undercut, matched = np.zeros((2, rules.players + 1))
    _add_ranks(
        merged_plays, weights, starts, ranks, cutoff, columns, set_sizes.astype(np.int64), undercut, matched, chances
    )

    example = np.repeat(examples, np.diff(starts))
    labels = np.where(plays.classes[example] == ROYAL, KING, FIRST_LABEL + np.arange(plays.classes.shape[1]))
    cards = example_cards(labels, plays.views[example].astype(np.int64), ranks)
    arises = chances.any(axis=(1, 2))
    return cards[arises], plays.swaps[example][arises], ranks[arises], chances[arises]


def _unseen_chances(plays: Plays, seen: Integers, sizes: Integers) -> Floats:
    """Return each play's chance. It leaves out the ways to deal the cards seen, which depend on their ranks."""
    dealt = (plays.classes[..., None] == CLASSES).sum(axis=1)
    looked_at = (seen[..., None] == CLASSES).sum(axis=1)
    return ARRANGEMENTS[sizes - looked_at, dealt - looked_at].prod(axis=1) / ARRANGEMENTS[DECK_SIZE, dealt.sum(axis=1)]


def _merge(plays: Plays, families: Integers, position: int, chances: Floats) -> tuple[Integers, Floats]:
    """Merge the plays in which the same positions hold the cards of the lowest class shown.

    A merged play is a row: the family, the action, that class, the positions with an unseen card of it as bits, and
    for each card seen, 1 + the position that shows it, or 0 if it cannot be lowest. Kings count as unseen.
    """
    players = plays.hands.shape[1]
    shown = _classes_of(plays, plays.hands)
    lowest = shown.min(axis=1)
    contends = shown == lowest[:, None]
    holds_seen = (plays.hands[:, None] == plays.views[..., None]) & (contends & (plays.hands != KING))[:, None]
    unseen = (contends & ~holds_seen.any(axis=1)) @ (1 << np.arange(players))
    holders = holds_seen @ np.arange(1, players + 1)
    parts: Any = (families, plays.swaps[:, position], lowest, unseen, *holders.T)
    shape = (families.max() + 1, 2, MASKS, 2**players, *[players + 1] * VIEW)
    merged, copies = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
    return np.stack(np.unravel_index(merged, shape), axis=1), np.bincount(copies, chances).astype(np.float64)


def _classes_of(plays: Plays, cards: NDArray[np.int8]) -> Integers:
    labelled = np.take_along_axis(plays.classes, np.maximum(cards - FIRST_LABEL, 0), axis=1)
    return np.where(cards >= FIRST_LABEL, labelled, ROYAL * (cards == KING)).astype(np.int64)


def _play_all(rules: Rules, cutoff: int, position: int, sizes: Integers) -> Plays:
    """Play the round for every string of classes. A card of the deck gets its class only in the plays that draw it."""
    players = rules.players
    classes = np.zeros((2, players + MOST_DRAWS), np.int8)
    actions = np.array([False, True])
    tables = engine.new_tables(rules, 1)
    finished = []
    for slot in range(players + MOST_DRAWS):
        classes = np.repeat(classes, len(CLASSES), axis=0)
        actions = np.repeat(actions, len(CLASSES))
        classes[:, slot] = np.tile(CLASSES, len(classes) // len(CLASSES))
        in_deck = ((classes[..., None] == CLASSES).sum(axis=1) <= sizes).all(axis=1)
        classes = classes[in_deck]
        actions = actions[in_deck]
        if slot < players - 1:
            continue
        count = len(classes)
        plays = Plays(
            classes=classes,
            swaps=np.zeros((count, players), np.bool_),
            history=np.zeros(count, np.int64),
            views=np.zeros((count, VIEW), np.int8),
            hands=np.zeros((count, players), np.int8),
        )
        used = np.zeros(count, np.int64)
        cards = np.zeros(classes.shape[1], np.int64)
        _play(tables, np.ones(players, np.int8), cutoff, position, actions, cards, *plays, used)
        done = used <= slot + 1
        finished.append([column[done] for column in plays])
        classes = classes[~done]
        actions = actions[~done]
    return Plays(*map(np.concatenate, zip(*finished, strict=True)))


@inlined
def turn_code(outcome: int, distance: int) -> int:
    return engine.REFUSED_BY_DECK + distance if outcome == engine.TRADED else outcome


@compiled
def _play(
    tables: Tables,
    counters: NDArray[np.int8],
    cutoff: int,
    me: int,
    actions: NDArray[np.bool_],
    cards: Integers,
    classes: NDArray[np.int8],
    swaps: NDArray[np.bool_],
    history: Integers,
    views: NDArray[np.int8],
    hands: NDArray[np.int8],
    used: Integers,
) -> None:
    table = tables[0]
    for play in range(len(classes)):
        for slot in range(len(cards)):
            cards[slot] = KING if classes[play, slot] == ROYAL else FIRST_LABEL + slot
        lay_out(table, counters, cards)
        for position in range(table.players):
            player = table.seats[position]
            held = ROYAL if player.card == KING else classes[play, player.card - FIRST_LABEL]
            swaps[play, position] = actions[play] if position == me else held & swapped(cutoff) != 0
            if position == me:
                views[play, 0], views[play, 1], views[play, 2] = player.card, player.given[0], player.given[1]
                history[play] = history[play] << table.players | shown_kings(table)
            engine.take_turn(table, swaps[play, position])
            if position < me:
                distance = (player.partner - position) % table.players
                history[play] = history[play] * TURN_CODES + turn_code(player.outcome, distance)
        for position in range(table.players):
            hands[play, position] = table.seats[position].card
        used[play] = table.top


@compiled
def _add_ranks(
    merged_plays: Integers,
    weights: Floats,
    starts: Integers,
    ranks: Integers,
    cutoff: int,
    columns: Integers,
    sizes_of_sets: Integers,
    undercut: Floats,
    matched: Floats,
    chances: Floats,
) -> None:
    """Spread each merged play's chance over the showdowns, in each situation of its family."""
    for index in range(len(merged_plays)):
        play = merged_plays[index]
        family = play[0]
        action = play[1]
        lowest_class = play[2]
        unseen = play[3]
        for situation in range(starts[family], starts[family + 1]):
            seen = ranks[situation]
            weight = weights[index]
            lowest_seen = KING + 1
            holders = 0
            for slot in range(VIEW):
                if seen[slot] != NO_CARD:
                    weight *= _left(seen, slot, seen[slot])
                if play[4 + slot] and seen[slot] <= lowest_seen:
                    holders = holders * (seen[slot] == lowest_seen) | 1 << (play[4 + slot] - 1)
                    lowest_seen = seen[slot]
            if lowest_class == ROYAL:
                chances[situation, action, columns[unseen]] += weight
                continue
            _tie_chances(seen, cutoff, lowest_class, lowest_seen, sizes_of_sets[unseen], undercut, matched)
            tied = unseen
            while True:  # Through every subset of the unseen.
                count = sizes_of_sets[tied]
                if undercut[count]:
                    chances[situation, action, columns[tied]] += weight * undercut[count]
                if matched[count]:
                    chances[situation, action, columns[tied | holders]] += weight * matched[count]
                if not tied:
                    break
                tied = (tied - 1) & unseen


@inlined
def _tie_chances(
    seen: Integers, cutoff: int, in_class: int, lowest_seen: int, unseen: int, undercut: Floats, matched: Floats
) -> None:
    """Fill in, for each k, the chance that a given k unseen cards tie for lowest, under `lowest_seen` or at it."""
    above = 0
    for rank in range(ACE, KING):
        above += _left(seen, VIEW, rank) * (class_of(rank, cutoff) == in_class)
    every_way = arrangements(above, unseen)
    for count in range(unseen + 1):
        undercut[count] = matched[count] = 0.0
    for rank in range(ACE, min(lowest_seen, KING - 1) + 1):
        if class_of(rank, cutoff) == in_class:
            equal = _left(seen, VIEW, rank)
            above -= equal
            for count in range(min(equal, unseen) + 1):
                chance = arrangements(equal, count) * arrangements(above, unseen - count) / every_way
                if rank == lowest_seen:
                    matched[count] = chance
                elif count:
                    undercut[count] += chance


@inlined
def _left(seen: Integers, slots: int, rank: int) -> int:
    """Return how many cards of this rank are not among the first so many seen."""
    left = SUITS
    for slot in range(slots):
        left -= seen[slot] == rank
    return left
