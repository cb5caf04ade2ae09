"""Saying a lesson, as a sentence and as code. Both are made from the same clauses, so they cannot disagree."""

from typing import NamedTuple

from agents.exact.cells import GAVE_EQUAL, GAVE_HIGHER, GAVE_LOWER, GAVE_NONE
from agents.text import number_word, ordinal
from chase_env.game.rules import ACE, KING, SWAP
from chase_env.rendering.narration import RANK_NAMES, a_card


class Span(NamedTuple):
    """The places from `first` to `last` along one axis of the cells, with both included."""

    first: int
    last: int


class Box(NamedTuple):
    """The cells in which a lesson applies: a span along each of their axes."""

    cards: Span
    trades: Span
    positions: Span
    survivors: Span
    earlier_swap: Span

    @property
    def cells(self) -> tuple[slice, ...]:
        """Its index in an array of `cell_shape`."""
        return tuple(slice(span.first, span.last + 1) for span in self)


class Clause(NamedTuple):
    """One condition, in words and as Python about a `view`. Both are empty for a condition that always holds."""

    words: str = ""
    code: str = ""


DEALT = Span(GAVE_NONE, GAVE_NONE)
# A player who has given away two cards in one round holds a King, so these can speak of a single card.
TRADE_CLAUSES = {
    DEALT: Clause("that you were dealt", "view.lowest_given == 0"),
    Span(GAVE_NONE, GAVE_HIGHER): Clause(
        "unless you gave away the rank you hold or lower", "not 0 < view.lowest_given <= view.card"
    ),
    Span(GAVE_NONE, GAVE_EQUAL): Clause(
        "unless you gave away a lower card than you hold", "not 0 < view.lowest_given < view.card"
    ),
    Span(GAVE_NONE, GAVE_LOWER): Clause(),
    Span(GAVE_HIGHER, GAVE_HIGHER): Clause(
        "you gave away a higher card than you hold", "view.lowest_given > view.card"
    ),
    Span(GAVE_HIGHER, GAVE_EQUAL): Clause(
        "you gave away the rank you hold or higher", "view.lowest_given >= view.card"
    ),
    Span(GAVE_HIGHER, GAVE_LOWER): Clause("you gave a card away", "view.lowest_given > 0"),
    Span(GAVE_EQUAL, GAVE_EQUAL): Clause("you hold the rank that you gave away", "view.lowest_given == view.card"),
    Span(GAVE_EQUAL, GAVE_LOWER): Clause(
        "you gave away the rank you hold or lower", "0 < view.lowest_given <= view.card"
    ),
    Span(GAVE_LOWER, GAVE_LOWER): Clause(
        "you gave away a lower card than you hold", "0 < view.lowest_given < view.card"
    ),
}
EARLIER_SWAP_CLAUSES = {
    Span(0, 0): Clause("nobody before you chose to swap", "view.earlier_swaps == 0"),
    Span(0, 1): Clause(),
    Span(1, 1): Clause("someone before you chose to swap", "view.earlier_swaps > 0"),
}


def code_of(box: Box, players: int) -> str:
    """Write the condition that is true in the box, for one observation's `view`."""
    clauses = [
        survivors_clause(box.survivors, players),
        cards_clause(box.cards),
        positions_clause(box.positions, box.survivors, players),
        EARLIER_SWAP_CLAUSES[box.earlier_swap],
        TRADE_CLAUSES[box.trades],
    ]
    return " and ".join(clause.code for clause in clauses if clause.code) or "True"


def sentence_of(action: int, box: Box, players: int) -> str:
    """Say what to do in the box: how many players are left, the action and its cards, then any other conditions."""
    position = positions_clause(box.positions, box.survivors, players).words
    earlier_swap = EARLIER_SWAP_CLAUSES[box.earlier_swap].words
    trade = TRADE_CLAUSES[box.trades].words
    is_an_exception = trade.startswith("unless")
    conditions = [position, earlier_swap]
    if not is_an_exception and box.trades != DEALT:
        conditions.append(trade)
    conditions = [words for words in conditions if words]

    cards = cards_clause(box.cards).words
    if box.trades == DEALT:
        cards = f"{cards or 'any card'} {trade}"
    if cards:
        text = f"swap {cards}" if action == SWAP else f"keep {cards}"
    else:
        text = "swap" if action == SWAP else "pass"
        if not conditions:
            text = f"always {text}"

    if conditions:
        text += "," if box.trades == DEALT else ""
        text += " when " if position else " if "
        text += ", and ".join(conditions)
    if is_an_exception:
        text += f", {trade}"
    if survivors := survivors_clause(box.survivors, players).words:
        text = f"{survivors}, {text}"
    return f"{text[0].upper()}{text[1:]}."


def cards_clause(cards: Span) -> Clause:
    low, high = cards.first + 1, cards.last + 1
    code = _comparison("view.card", low, high, least=ACE, most=KING)
    if (low, high) == (ACE, KING):
        return Clause()
    if low == high:
        return Clause(a_card(low), code)
    if low == ACE:
        return Clause(f"{a_card(high)} or lower", code)
    if high == KING:
        return Clause(f"{a_card(low)} or higher", code)
    if high == low + 1:
        return Clause(f"{a_card(low)} or {RANK_NAMES[high]}", code)
    if high == low + 2:
        return Clause(f"{a_card(low)}, {RANK_NAMES[low + 1]} or {RANK_NAMES[high]}", code)
    return Clause(f"{a_card(low)} to {RANK_NAMES[high]}", code)


def survivors_clause(survivors: Span, players: int) -> Clause:
    low, high = survivors.first + 2, survivors.last + 2
    if (low, high) == (2, players):
        return Clause()
    if low == high:
        number = number_word(low)
    elif low == 2:
        number = f"{number_word(high)} or fewer"
    elif high == players:
        number = f"{number_word(low)} or more"
    else:
        number = _from_to(number_word(low), number_word(high), are_neighbours=high == low + 1)
    return Clause(f"with {number} players left", _comparison("view.survivors", low, high, least=2, most=players))


def positions_clause(positions: Span, survivors: Span, players: int) -> Clause:
    """Say when the player acts. The dealer is named only where a numbered place could be the dealer's."""
    first, last = positions
    dealer = players - 1
    earliest_dealer = survivors.first + 1  # The dealer's place in the order, when the fewest players are left.
    latest_other = survivors.last  # The last place before the dealer's, when the most are left.

    if first == dealer or (last == dealer and first > latest_other):
        return Clause("you deal", "view.after == 0")
    if last == dealer:
        if first == 0:
            return Clause()
        if first == 1:
            return Clause("you do not act first", "view.position > 0")
        if first <= earliest_dealer:
            return Clause(f"you act {ordinal(first + 1)} or later", f"view.position >= {first}")
        return Clause(
            f"you deal or act {ordinal(first + 1)} or later", f"(view.after == 0 or view.position >= {first})"
        )

    if last == 0:
        return Clause("you act first", "view.position == 0")
    if last >= latest_other and first == 0:
        return Clause("you do not deal", "view.after > 0")
    if first == last:
        places = ordinal(first + 1)
    else:
        places = _from_to(ordinal(first + 1), ordinal(last + 1), are_neighbours=last == first + 1)
    code = _comparison("view.position", first, last, least=0, most=dealer)
    if last < earliest_dealer:
        return Clause(f"you act {places}", code)
    return Clause(f"you act {places} but do not deal", f"{code} and view.after > 0")


def _from_to(low: str, high: str, are_neighbours: bool) -> str:
    return f"{low} or {high}" if are_neighbours else f"{low} to {high}"


def _comparison(name: str, low: int, high: int, least: int, most: int) -> str:
    """Write that a value is from `low` to `high`, given that it is always from `least` to `most`."""
    if low == high:
        return f"{name} == {low}"
    if low == least:
        return f"{name} <= {high}"
    if high == most:
        return f"{name} >= {low}"
    return f"{low} <= {name} <= {high}"
