"""What a turn's observation tells of the other cards, when everyone else plays a threshold.

Each card starts as ANY. A pass, an offer, a refusal or a trade narrows its mask, and masks move with the
cards. All that is kept is how many cards have each mask, so many turns share one past.
"""

import numpy as np
from numpy.typing import NDArray

from agents.exact.counting.classes import ANY, MASKS, PLAIN, ROYAL, class_of, swapped
from agents.exact.lines import VIEW, Integers
from agents.exact.reading import is_turn, read_given, read_order, read_outcome, read_partner
from chase_env import Rules
from chase_env.compiling.jit import compiled, inlined
from chase_env.game import chance, engine
from chase_env.game import observation as layout
from chase_env.game.observation import Observations, read_thermometer
from chase_env.game.rules import DECK_SIZE, KING, SUITS

Pasts = NDArray[np.int8]  # [turn, column]; all zeros if thresholds never bring that turn about.

# The columns. Those before RANKS decide how the round can go on.
CUTOFF, OWN_CLASS, UNTOUCHED, TOP, QUEUE = range(5)  # The queue is Kings, and the one card that got past them.
RANKS = QUEUE + SUITS  # The card in hand, then those given away.
SHOWN = RANKS + VIEW  # By mask: the cards of those who have acted, but for the ones that the player has seen.
BURIED = SHOWN + MASKS
SURVIVORS = BURIED + MASKS
COLUMNS = SURVIVORS + 1

SEEN = MASKS  # In place of a mask, for a card that the player has seen.


def read_pasts(observations: Observations, rules: Rules, cutoffs: tuple[int, ...]) -> tuple[Pasts, NDArray[np.uint64]]:
    """Return each turn's past, and a 64-bit digest of it."""
    pasts = np.zeros((len(observations), COLUMNS), np.int8)
    digests = np.zeros(len(observations), np.uint64)
    house = rules.king == "stop", rules.past_dealer == "keep", rules.deck_king == "refuse"
    offsets, positions, masks = np.zeros((3, rules.players + 1), np.int64)
    _read_all(observations, rules.players, np.array(cutoffs), house, offsets, positions, masks, pasts, digests)
    return pasts, digests


@compiled
def _read_all(
    observations: Observations,
    players: int,
    cutoffs: Integers,
    house: tuple[bool, bool, bool],
    offsets: Integers,
    positions: Integers,
    masks: Integers,
    pasts: Pasts,
    digests: NDArray[np.uint64],
) -> None:
    for row in range(len(observations)):
        seen = observations[row]
        past = pasts[row]
        survivors = read_order(seen, players, offsets, positions)
        past[CUTOFF] = cutoffs[survivors]
        past[SURVIVORS] = survivors
        possible = is_turn(seen, players, offsets, positions[0], survivors)
        possible = possible and _replay(seen, players, house, offsets, positions, masks, past)
        digest = np.uint64(0)
        for column in range(COLUMNS):
            past[column] *= possible
            digest = chance.number(digest, past[column])
        digests[row] = digest


@inlined
def _replay(
    seen: Observations,
    players: int,
    house: tuple[bool, bool, bool],
    offsets: Integers,
    positions: Integers,
    masks: Integers,
    past: Pasts,
) -> bool:
    """Fill in `past`, and return whether it is possible."""
    stops, keeps, refuses = house
    me = positions[0]
    survivors = past[SURVIVORS]
    cutoff = past[CUTOFF]
    for position in range(survivors):
        masks[position] = ANY
    touched = me
    given = 0
    for position in range(me):
        outcome = read_outcome(seen, players, offsets[position])
        masks[position] &= ~swapped(cutoff) if outcome == engine.PASSED else swapped(cutoff)
        if outcome == engine.PASSED:
            continue
        partner = position + 2 if stops else survivors  # The offer got as far as the one before.
        if outcome == engine.TRADED:
            partner = positions[read_partner(seen, players, offsets[position])]
            if not position < partner < (position + 2 if stops else survivors):
                return False
        elif (outcome == engine.REFUSED) != (stops or keeps):
            return False
        for refuser in range(position + 1, partner):
            masks[refuser] &= ROYAL
        touched = max(touched, partner - (outcome != engine.TRADED))

        offered = masks[position]
        if outcome == engine.TRADED:
            masks[position], masks[partner] = masks[partner] & PLAIN, offered
            if partner == me:
                rank = read_given(seen, given)
                if given == VIEW - 1 or not rank or not class_of(rank, cutoff) & masks[position]:
                    return False
                given += 1
                masks[position] = SEEN
                past[RANKS + given] = rank
        elif outcome != engine.REFUSED:
            if outcome == engine.DREW:
                masks[position] = PLAIN if refuses else ANY
            put_back = offered if outcome == engine.DREW else ROYAL
            if survivors + 1 == DECK_SIZE:
                past[TOP] = put_back
            else:
                past[BURIED + put_back] += 1
            if not offered or (outcome == engine.REFUSED_BY_DECK and not refuses):
                return False

    past[RANKS] = read_thermometer(seen, layout.CARD, KING)
    past[OWN_CLASS] = class_of(past[RANKS], cutoff)
    past[UNTOUCHED] = survivors - 1 - touched
    if not past[OWN_CLASS] & masks[me] or touched - me > SUITS:
        return False
    for position in range(touched + 1):
        if not masks[position]:
            return False
        if position > me:
            past[QUEUE + position - me - 1] = masks[position]
        elif position < me and masks[position] != SEEN:
            past[SHOWN + masks[position]] += 1
    return True
