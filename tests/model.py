"""The rules again, in plain Python and apart from the engine, to check it against."""


class Card(int):
    """A rank that is also one piece of pasteboard, and knows who has seen it in this round."""

    def __init__(self, rank):
        self.holders, self.is_shown = set(), False


class Model:
    def __init__(self, rules, dealer, counters):
        self.rules = rules
        self.dealer = dealer
        self.counters = list(counters)
        self.winners = []

    def deal(self, deck):
        count = self.rules.players
        self.order = [seat % count for seat in range(self.dealer + 1, self.dealer + count + 1)]
        self.order = [seat for seat in self.order if self.counters[seat]]
        self.deck = [Card(rank) for rank in deck]
        self.decisions = []
        self.hands = {seat: self.deck.pop(0) for seat in self.order}
        self.held = {seat: [card] for seat, card in self.hands.items()}
        self.events = []  # What everyone sees.
        if self.rules.dealt_king == "shown":
            self.events += [(seat, "is dealt a King") for seat in self.order if self.hands[seat] == 13]
        self.waiting = list(self.order)
        for seat, card in self.hands.items():
            card.holders.add(seat)
            card.is_shown = card == 13 and self.rules.dealt_king == "shown"

    def knowledge(self, seat):
        return seat, self.dealer, tuple(self.counters), tuple(self.held.get(seat, ())), tuple(self.events)

    def act(self, swap):
        seat = self.waiting.pop(0)
        self.decisions.append((seat, self.hands[seat], bool(swap)))
        if not swap:
            self.events.append((seat, "passes"))
            return
        rules = self.rules
        asked = list(self.waiting)
        if seat == self.dealer or rules.past_dealer == "deck":
            asked.append("deck")
        elif rules.past_dealer == "wrap":
            asked += self.order[: self.order.index(seat)]
        for other in asked[:1] if rules.king == "stop" else asked:
            if other == "deck":
                return self._draw(seat)
            if self.hands[other] != 13 or rules.king == "accept":
                self.events.append((seat, "trades", other))
                mine, theirs = self.hands[seat], self.hands[other]
                self._take(seat, theirs)
                return self._take(other, mine)
            self.events.append((other, "shows a King to", seat))
            self.hands[other].is_shown = True

    def _draw(self, seat):
        card = self.deck.pop(0)
        refused = card == 13 and self.rules.deck_king == "refuse"
        self.events.append((seat, "turns up a King" if refused else "draws"))
        card.is_shown |= refused
        self.deck.append(card if refused else self.hands[seat])
        if not refused:
            self._take(seat, card)

    def _take(self, seat, card):
        self.hands[seat] = card
        self.held[seat].append(card)
        card.holders.add(seat)

    def told(self, observer):
        """At the showdown: each seat's decision, as (seat, rank, swapped), whose card the observer can tell."""
        return [
            (seat, int(card), swapped)
            for seat, card, swapped in self.decisions
            if card.is_shown or observer in card.holders or any(card is held for held in self.hands.values())
        ]

    def showdown(self):
        losers = sorted(seat for seat, card in self.hands.items() if card == min(self.hands.values()))
        if self.rules.ties == "dealer_safe" and len(losers) > 1:
            losers = [seat for seat in losers if seat != self.dealer]
        if self.rules.ties == "first":
            losers = [min(losers, key=self.order.index)]
        if sum(self.counters) == len(losers) == len(self.order):
            if self.rules.last_tie == "share":
                self.winners = losers
            else:
                losers = []
        for seat in losers:
            self.counters[seat] -= 1
        survivors = [seat for seat in self.order if self.counters[seat]]
        if len(survivors) == 1:
            self.winners = survivors
        elif survivors:
            self.dealer = survivors[0]
        return losers
