"""The exact chance of losing a round against thresholds, at a table of any size.

A player who ends with rank x loses if no other card shown is under x. The past and an ending together say
how many cards of each mask are shown, so that chance is a count of the ways to deal them from the cards
that are not under x. It is divided by the ways to deal the past alone.
"""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from agents.exact.counting import endings as ending
from agents.exact.counting import past as known
from agents.exact.counting.classes import ANY, HIGH, LOW, MASKS, PLAIN, ROYAL, arrangements, class_of
from agents.exact.counting.endings import Endings, Futures
from agents.exact.counting.past import Pasts, read_pasts
from agents.exact.lines import MOST_DRAWS, VIEW, Integers
from agents.exact.round import Floats
from chase_env import Rules
from chase_env.compiling.jit import compiled, inlined
from chase_env.game.observation import Observations
from chase_env.game.rules import ACE, DECK_SIZE, HOUSE_RULES, KING, SUITS

# A rule or a value that is missing here is not counted, until `endings` and `past` have learned it.
COUNTED = {
    "king": ("skip", "stop"),
    "past_dealer": ("deck", "keep"),
    "deck_king": ("take", "refuse"),
    "ties": ("all", "dealer_safe"),
    "last_tie": ("replay", "share"),
}
MOST_REMEMBERED = 2_000_000


def why_not_counted(rules: Rules, cutoffs: tuple[int, ...]) -> str | None:
    """Name the rule or the opponents that `Risks` cannot count, or return None if it can count this table."""
    chosen = asdict(rules) | ({"past_dealer": "deck"} if rules.king == "stop" else {})  # No offer gets that far.
    for name, choices in HOUSE_RULES.items():
        if chosen[name] not in COUNTED.get(name, choices[:1]):
            return f"under {name}={chosen[name]}"
    if rules.king == "skip" and rules.past_dealer == "deck" and KING in cutoffs[DECK_SIZE - MOST_DRAWS + 1 :]:
        return f"against players who swap Kings, at more than {DECK_SIZE - MOST_DRAWS} seats"  # They exhaust the deck.
    return None


class Risks:
    """Counts the risk of losing a round against thresholds, whose `cutoffs` are by the number of survivors."""

    def __init__(self, rules: Rules, cutoffs: tuple[int, ...]) -> None:
        self._rules = rules
        self._cutoffs = cutoffs
        self._futures = {cutoff: Futures(rules, cutoff) for cutoff in set(cutoffs)}
        self._endings: dict[bytes, tuple[Endings, Endings]] = {}
        self._remembered: tuple[NDArray[np.uint64], Floats] = np.zeros(0, np.uint64), np.zeros((0, 2))

    def __call__(self, observations: Observations) -> Floats:
        """Return for each observation the risk after a pass, and what a swap adds to it.

        Both are NaN if it never arises.
        """
        pasts, digests = read_pasts(observations, self._rules, self._cutoffs)
        distinct, first, copies = np.unique(digests, return_index=True, return_inverse=True)
        keys, risks = self._remembered
        if len(keys) > MOST_REMEMBERED:
            keys = keys[:0]
            risks = risks[:0]
        places = np.searchsorted(keys, distinct)
        new = keys.take(places, mode="clip") != distinct if len(keys) else np.ones(len(distinct), np.bool_)
        if new.any():
            risks = np.insert(risks, places[new], self._count(pasts[first[new]]), axis=0)
            keys = np.insert(keys, places[new], distinct[new])
            self._remembered = keys, risks
        return np.diff(risks[np.searchsorted(keys, distinct)], prepend=0)[copies]

    def _count(self, pasts: Pasts) -> Floats:
        risks = np.full((len(pasts), 2), np.nan)
        outlooks = np.ascontiguousarray(pasts[:, : known.RANKS]).view(f"V{known.RANKS}").ravel()
        order = np.argsort(outlooks)
        scratch = np.zeros(KING + 1, np.int64), np.zeros(2 * MASKS, np.int64)
        for rows in np.split(order, np.flatnonzero(outlooks[order][1:] != outlooks[order][:-1]) + 1):
            if pasts[rows[0], known.SURVIVORS]:
                for action, endings in enumerate(self._endings_of(pasts[rows[0], : known.RANKS])):
                    _count_risks(pasts, rows, endings, self._rules.ties == "dealer_safe", *scratch, risks, action)
        return risks

    def _endings_of(self, outlook: Pasts) -> tuple[Endings, Endings]:
        if outlook.tobytes() not in self._endings:
            cutoff, card, untouched, top, *queue = outlook.tolist()
            futures = self._futures[cutoff]
            ahead = (tuple(filter(None, queue)), untouched, top)
            self._endings[outlook.tobytes()] = futures.after_pass(*ahead), futures.after_swap(card, *ahead)
        return self._endings[outlook.tobytes()]


@compiled
def _count_risks(
    pasts: Pasts,
    rows: Integers,
    endings: Endings,
    dealer_safe: bool,
    deck: Integers,
    counts: Integers,
    risks: Floats,
    action: int,
) -> None:
    for row in rows:
        past = pasts[row]
        cutoff = past[known.CUTOFF]
        held = past[known.RANKS]
        lowest_given = KING + 1
        for rank in range(KING + 1):
            deck[rank] = SUITS
        for slot in range(VIEW):
            deck[past[known.RANKS + slot]] -= 1
            if slot and past[known.RANKS + slot]:
                lowest_given = min(lowest_given, past[known.RANKS + slot])
        evidence = _chance_of_past(past, deck, counts)
        if evidence <= 0:
            continue
        wins_ties = dealer_safe and not past[known.UNTOUCHED] and not past[known.QUEUE]
        risk = 0.0
        for rank in range(ACE, KING + 1):
            floor = rank + wins_ties  # The player loses with `rank` if all the others show this or more.
            if floor > min(lowest_given, KING) or SUITS * (floor - 1) > DECK_SIZE - past[known.SURVIVORS] + 1:
                break
            keeping = _pools(deck, cutoff, floor)
            deck[rank] -= 1
            taking = _pools(deck, cutoff, floor)
            deck[rank] += 1
            for end in endings:
                if end[ending.TAKEN] & class_of(rank, cutoff) and (held >= floor or not end[ending.OWN_SHOWN]):
                    weight = deck[rank] / keeping[4]
                    pools = taking
                elif not end[ending.TAKEN] and rank == held:
                    weight = 1.0
                    pools = keeping
                else:
                    continue
                for column in range(2 * MASKS):
                    counts[column] = past[known.SHOWN + column] + end[column]
                risk += end[ending.TIMES] * weight * _chance(counts, pools)
        risks[row, action] = min(max(risk / evidence, 0.0), 1.0)


@inlined
def _chance_of_past(past: Pasts, deck: Integers, counts: Integers) -> float:
    for column in range(2 * MASKS):
        counts[column] = past[known.SHOWN + column]
    for place in range(known.QUEUE, known.RANKS):
        counts[ending.SHOWN + past[place]] += 1
    counts[ending.BURIED + past[known.TOP]] += 1
    return _chance(counts, _pools(deck, past[known.CUTOFF], ACE))


@inlined
def _pools(deck: Integers, cutoff: int, floor: int) -> tuple[int, int, int, int, int]:
    """Count five kinds of unseen card: the low, the high and the Kings from `floor` up; the low under it; and all."""
    low = high = under = everything = 0
    for rank in range(ACE, KING):
        low += deck[rank] * (floor <= rank <= cutoff)
        high += deck[rank] * (rank >= floor and rank > cutoff)
        under += deck[rank] * (rank < floor and rank <= cutoff)
        everything += deck[rank]
    return low, high, deck[KING], under, everything + deck[KING]


@inlined
def _chance(counts: Integers, pools: tuple[int, int, int, int, int]) -> float:
    """Return the chance that so many cards have each mask, and that those which are shown all come from the floor up.

    Narrow masks are dealt first, so that it is known how many cards they leave for the wider ones.
    """
    low, high, kings, under, everything = pools
    passed = counts[ending.SHOWN + (HIGH | ROYAL)]
    known_kings = counts[ending.SHOWN + ROYAL] + counts[ending.BURIED + ROYAL]
    buried_low = counts[ending.BURIED + LOW] + counts[ending.BURIED + PLAIN]  # Only where no card is high.
    plain = counts[ending.SHOWN + PLAIN]
    anything = counts[ending.SHOWN + ANY]
    cards = (
        counts[ending.SHOWN + LOW] + counts[ending.SHOWN + HIGH] + passed + known_kings + buried_low + plain + anything
    )
    ways = 0.0
    for buried_under in range(buried_low + 1):
        lows = counts[ending.SHOWN + LOW] + buried_low - buried_under
        low_ways = _choose(buried_low, buried_under) * arrangements(under, buried_under) * arrangements(low, lows)
        for hidden_kings in range(min(passed, kings - known_kings) + 1):
            highs = counts[ending.SHOWN + HIGH] + passed - hidden_kings
            plain_left = low + high - lows - highs
            ways += (
                low_ways
                * _choose(passed, hidden_kings)
                * arrangements(kings, known_kings + hidden_kings)
                * arrangements(high, highs)
                * arrangements(plain_left, plain)
                * arrangements(plain_left - plain + kings - known_kings - hidden_kings, anything)
            )
    return ways / arrangements(everything, cards) if ways > 0 else 0.0


@inlined
def _choose(count: int, chosen: int) -> float:
    return arrangements(count, chosen) / arrangements(chosen, chosen)
