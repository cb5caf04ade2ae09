"""The ways that a round against thresholds can end, from one player's turn on.

Whether that player loses depends on which cards are shown, not on who shows them. So an *ending* only
counts cards by mask: "three that are high or Kings are shown, and a low one is buried in the deck".
Most of a long round then needs no telling: once a low card is on its way to the deck, the cards
that it passes can be anything.

`Endings` are rows of such counts. `either` adds up alternatives, and `both` combines parts of one story.
This is the one place besides the engine that knows how cards move; the tests hold it to the engine.
"""

from collections.abc import Callable, Iterator
from math import comb

import numpy as np
from numpy.typing import NDArray

from agents.exact.counting.classes import ANY, HIGH, LOW, MASKS, PLAIN, ROYAL, swapped
from chase_env import Rules
from chase_env.game.rules import KING, SUITS

Endings = NDArray[np.int32]  # [ending, column]
Queue = tuple[int, ...]  # The cards of the next players to act, as far as anything is known of them.

OWN = MASKS  # Added to a mask: this is the player's own card, whose rank is known.

SHOWN, BURIED = 0, MASKS  # Then a column for each mask.
OWN_SHOWN = 2 * MASKS  # 1 if somebody else ends with the player's card.
TAKEN = OWN_SHOWN + 1  # The mask of the card that the player gets; 0 if they keep their own.
TIMES = TAKEN + 1  # How often the ending's chance counts. It is negative to take a case out of another.
COLUMNS = TIMES + 1


def _one(column: int, count: int) -> Endings:
    row = np.zeros((1, COLUMNS), np.int32)
    row[0, TIMES] = 1
    row[0, column] = count
    return row


def times(count: int) -> Endings:
    return _one(TIMES, count)


NOTHING = times(1)


def shown(card: int, count: int = 1) -> Endings:
    return _one(OWN_SHOWN if card & OWN else SHOWN + card, count)


def buried(card: int) -> Endings:
    return NOTHING if card & OWN else _one(BURIED + card, 1)


def taken(card: int) -> Endings:
    return NOTHING if card & OWN else _one(TAKEN, card)


def either(*alternatives: Endings) -> Endings:
    endings = np.concatenate([NOTHING[:0], *alternatives])
    return endings[endings[:, SHOWN + ROYAL] + endings[:, BURIED + ROYAL] <= SUITS]


def both(*parts: Endings) -> Endings:
    endings = parts[0]
    for part in parts[1:]:
        counts = np.outer(endings[:, TIMES], part[:, TIMES]).ravel()
        endings = (endings[:, None] + part).reshape(-1, COLUMNS)
        endings[:, TIMES] = counts
    return endings


class Futures:
    """Counts how the rest of a round can go, when everyone else plays `cutoff`.

    After the players in a `queue` come the `untouched` ones, of whose cards nothing is known.
    """

    def __init__(self, rules: Rules, cutoff: int) -> None:
        self._rules = rules
        self._swapped = swapped(cutoff)
        self._all_swap = cutoff == KING
        self._known: dict[tuple[Queue, int], Endings] = {}

    def after_pass(self, queue: Queue, untouched: int, top: int) -> Endings:
        """Count the endings after a pass.

        `top` is the deck's only card, if an earlier player has put it there, and else 0.
        """
        return both(self._play_on(queue, untouched), buried(top) if top else NOTHING)

    def after_swap(self, card: int, queue: Queue, untouched: int, top: int) -> Endings:
        if top == ROYAL:  # It was refused once, and will be again.
            return self.after_pass(queue, untouched, top)
        if top:
            return both(taken(top), self._play_on(queue, untouched))
        ways = []
        for got, aside, rest in self._offer(card | OWN, queue, untouched):
            ways.append(both(taken(got), aside, self._play_on(*rest)))
        return either(*ways)

    def _play_on(self, queue: Queue, untouched: int) -> Endings:
        if not queue:
            return self._from_rest(untouched)
        if (queue, untouched) not in self._known:
            card = queue[0]
            others = queue[1:]
            ways = []
            kept = card & ~self._swapped
            offered = card & (self._swapped | OWN)
            if kept & ANY:
                ways.append(both(shown(kept), self._play_on(others, untouched)))
            if offered & ANY and others:
                offers = self._offer(offered, others, untouched)
                ways += [both(shown(got), aside, self._play_on(*rest)) for got, aside, rest in offers]
            elif offered & ANY:
                ways.append(self._sent_on(offered, untouched))
            self._known[queue, untouched] = either(*ways)
        return self._known[queue, untouched]

    def _offer(self, card: int, queue: Queue, untouched: int) -> Iterator[tuple[int, Endings, tuple[Queue, int]]]:
        """Yield each outcome of an offer: the card that the offerer ends with, what is buried, and who is left."""
        refusers: Queue = ()
        while queue or untouched:
            if queue:
                asked, queue = queue[0], queue[1:]
            else:
                asked = ANY
                untouched -= 1
            if asked & PLAIN:
                yield asked & ~ROYAL, NOTHING, ((*refusers, card, *queue), untouched)
            if not asked & ROYAL or len(refusers) == SUITS:
                return
            refusers += (asked & ~PLAIN,)
            if self._rules.king == "stop":
                break
        if refusers and (self._rules.king == "stop" or self._rules.past_dealer == "keep"):
            yield card, NOTHING, ((*refusers, *queue), untouched)
        else:
            yield from ((got, aside, (refusers, 0)) for got, aside in self._draws(card))

    def _draws(self, card: int) -> list[tuple[int, Endings]]:
        if self._rules.deck_king == "take":
            return [(ANY, buried(card))]
        return [(PLAIN, buried(card)), (card, buried(ROYAL))]

    def _reaches_deck(self, card: int) -> Endings:
        return either(*(both(shown(got), aside) for got, aside in self._draws(card)))

    def _from_rest(self, players: int) -> Endings:
        """Count the endings when so many untouched players are left to act, and no card is on its way."""
        if not players:
            return NOTHING
        if self._all_swap:
            return self._sent_on(ANY, players - 1)
        if self._rules.king == "stop":
            return either(shown(HIGH, players), self._by_last_king(players, lambda others: shown(ANY, others)))
        starts = (
            both(shown(HIGH | ROYAL, passes), self._sent_on(LOW, players - passes - 1)) for passes in range(players)
        )
        return either(shown(HIGH | ROYAL, players), *starts)

    def _sent_on(self, card: int, players: int) -> Endings:
        """Count the endings when `card` is offered, with so many untouched players to come."""
        if not players:
            return self._reaches_deck(card)
        if self._all_swap:
            return self._among_swappers(card, players)
        if self._rules.king == "stop":
            stopped = self._by_last_king(players, _with_a_king)
            return either(both(shown(PLAIN, players), self._reaches_deck(card)), both(shown(card), stopped))
        if self._rules.past_dealer == "keep":
            at_dealer = either(both(shown(PLAIN), self._reaches_deck(card)), both(shown(ROYAL), shown(card)))
            return both(shown(ANY, players - 1), at_dealer)
        return both(shown(ANY, players), self._reaches_deck(card))

    def _by_last_king(self, players: int, before_a_low: Callable[[int], Endings]) -> Endings:
        """Count the endings by where the last King lies.

        Where Kings stop offers, a low card reaches the deck only if one lies after the last King. So look back from the
        dealer, past the high cards, to a King or a low card. It may be another low card that is buried, but they are
        all alike.
        """
        ways = []
        for high in range(players):
            others = players - high - 1
            ways.append(both(shown(HIGH, high), shown(ROYAL), shown(ANY, others)))
            ways.append(both(shown(HIGH, high), self._reaches_deck(LOW), before_a_low(others)))
        return either(*ways)

    def _among_swappers(self, card: int, players: int) -> Endings:
        """Count the endings against players who always swap.

        Where even Kings are swapped, each travels towards the deck, and the first stops `card` on its way.
        """
        ways = []
        for kings in range(min(players, SUITS) + 1):
            plain = shown(PLAIN, players - kings)
            placings = comb(players, kings)
            if not kings:
                ways.append(both(plain, self._reaches_deck(card)))
            elif self._rules.king == "stop" or self._rules.past_dealer == "keep":  # Only the dealer draws.
                ways.append(
                    both(times(placings), plain, shown(card), shown(ROYAL, kings - 1), self._reaches_deck(ROYAL))
                )
            else:  # A plain card gets to the deck too, if all the Kings sit in a row that ends at the dealer.
                fates = [self._reaches_deck(card)]
                if card & PLAIN:
                    fates.append(both(times(placings - 1), shown(card & ~ROYAL)))
                if card & ROYAL:
                    fates.append(both(times(placings - 1), self._reaches_deck(card & ~PLAIN)))
                ways.append(both(plain, either(*fates), *[self._reaches_deck(ROYAL)] * kings))
        return either(*ways)


def _with_a_king(cards: int) -> Endings:
    return either(shown(ANY, cards), both(shown(PLAIN, cards), times(-1)))
