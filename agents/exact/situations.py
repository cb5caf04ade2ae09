"""The situations of a round: all that a player can know at their turn, but for the counters.

These are the game's information sets. Each comes with an example deal, so that the engine
itself can produce its observation.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agents.exact.counter_states import last_seats
from agents.exact.lines import FIRST_LABEL, VIEW, Integers, Lines, lay_out
from chase_env import Rules
from chase_env.compiling.jit import compiled
from chase_env.game import engine
from chase_env.game.engine import NO_CARD, Tables
from chase_env.game.observation import Observations, observation_size, observe
from chase_env.game.rules import ACE, KING

PLAIN_RANKS = KING - 1  # The ranks that a label can stand for.


class SituationExamples:
    """Situations, position by position, each with a deal and swaps that lead to it.

    `cards[situation, slot]` has Aces for the plain cards that the player cannot see, and
    `ranks[situation, VIEW]` is the card in hand, then those given away.
    """

    def __init__(
        self, rules: Rules, position: Integers, cards: Integers, swaps: NDArray[np.bool_], ranks: Integers
    ) -> None:
        self.survivors = swaps.shape[1]
        self.count = len(position)
        self.position = position
        self.by_position = self.spans(np.arange(self.count))
        self.card = ranks[:, 0]
        self.lowest_given = np.where(ranks[:, 1:] == NO_CARD, KING + 1, ranks[:, 1:]).min(axis=1) % (KING + 1)
        self.earlier_swaps = (swaps & (np.arange(self.survivors) < position[:, None])).sum(axis=1)
        self._rules = rules
        self._examples = cards, swaps, position
        self._tables: dict[bytes, Tables] = {}  # Stopped at each turn, by which seats are empty.

    def spans(self, which: Integers) -> list[slice]:
        """Return where each position's situations lie in `which`."""
        bounds = np.searchsorted(self.position[which], np.arange(self.survivors + 1)).tolist()
        return [slice(*pair) for pair in pairwise(bounds)]

    def observe(self, counters: NDArray[np.int8], which: Integers) -> Observations:
        """Return the observations of some situations, with these counters and the last seat dealing."""
        alive = (counters > 0).astype(np.int8)
        if alive.tobytes() not in self._tables:
            tables = engine.new_tables(self._rules, self.count)
            _play_to_turn(tables, alive, *self._examples)
            self._tables[alive.tobytes()] = tables
        out = np.empty((len(which), observation_size(len(counters))), np.float32)
        _observe(self._tables[alive.tobytes()], which, counters, out)
        return out

    def observe_each(self) -> Observations:
        """Return every situation's observation, with the simplest counters."""
        return self.observe(last_seats(self._rules, self.survivors), np.arange(self.count))


class Situations(SituationExamples):
    """Every situation that any play can bring about.

    Turns that look alike but for the ranks behind the labels form a family, whose situations are
    consecutive: `first[line, position]`, plus the viewed ranks as digits in base PLAIN_RANKS.
    Without `history`, situations that differ only in what others did are one.
    """

    def __init__(self, rules: Rules, lines: Lines, history: bool) -> None:
        survivors = lines.swaps.shape[1]
        families, lines_of_families, positions = _find_families(lines, history)
        views = lines.views[lines_of_families, positions]
        sizes = PLAIN_RANKS ** (views >= FIRST_LABEL).sum(axis=1)
        starts = np.cumsum(sizes) - sizes
        self.first = starts[families].reshape(-1, survivors)

        line = np.repeat(lines_of_families, sizes)
        labels = np.repeat(views, sizes, axis=0)
        ranks = _ranks_behind(labels, np.arange(sizes.sum()) - np.repeat(starts, sizes))
        cards = example_cards(lines.cards[line], labels, ranks)
        super().__init__(rules, np.repeat(positions, sizes), cards, lines.swaps[line], ranks)


def _find_families(lines: Lines, history: bool) -> tuple[Integers, Integers, Integers]:
    """Return the family of each turn of each line; and for each family, the line and position of one turn in it."""
    survivors = lines.swaps.shape[1]
    positions = np.broadcast_to(np.arange(survivors), lines.swaps.shape)
    facts = [positions]
    if history:
        for earlier in range(survivors):
            facts += [lines.turns[:, [earlier], part] * (earlier < positions) for part in range(2)]
        facts.append(lines.shown_kings)
    kinds = (lines.views != NO_CARD).astype(np.uint8) + (lines.views == KING)  # No card, a label or a King.
    facts += [kinds[..., seen] for seen in reversed(range(VIEW))]
    # A turn's facts are a byte each. As one string, they sort far quicker than as a row.
    looks = np.stack(facts, axis=-1, dtype=np.uint8, casting="unsafe").view(f"V{len(facts)}")
    _, examples, families = np.unique(looks.ravel(), return_index=True, return_inverse=True)
    return families, *np.divmod(examples, survivors)


def _ranks_behind(labels: Integers, numbers: Integers) -> Integers:
    """Decode situations' ranks.

    A situation's number within its family has a digit for each label, the first label's lowest.
    """
    labelled = labels >= FIRST_LABEL
    earlier_labels: Integers = np.cumsum(labelled, axis=1) - labelled
    return np.where(labelled, numbers[:, None] // PLAIN_RANKS**earlier_labels % PLAIN_RANKS + ACE, labels)


def example_cards(dealt: Integers, viewed: Integers, ranks: Integers) -> Integers:
    """Turn the labels `dealt[situation, slot]` into ranks: those of the `viewed` labels, and Aces for the rest."""
    cards = np.where(dealt == KING, KING, ACE)
    for seen in range(VIEW):
        cards = np.where(dealt == viewed[:, [seen]], ranks[:, [seen]], cards)
    return cards


@compiled
def _play_to_turn(
    tables: Tables, counters: NDArray[np.int8], cards: Integers, swaps: NDArray[np.bool_], positions: Integers
) -> None:
    for index in range(len(tables)):
        lay_out(tables[index], counters, cards[index])
        for position in range(positions[index]):
            engine.take_turn(tables[index], swaps[index, position])


@compiled
def _observe(tables: Tables, which: Integers, counters: NDArray[np.int8], out: Observations) -> None:
    for row, index in enumerate(which):
        table = tables[index]
        for seat in range(table.players):
            table.seats[seat].counters = counters[seat]
        observe(table, table.turn, out[row])
