"""A round's lines, merged into one script of steps.

A line reads: deal position 0's card, position 0 decides, deal position 1's card, and so on, then
the cards drawn from the deck. A card sits in a *register* from its deal until the last decision
that looks at it; then it is *settled* with whoever will show it. Lines that start alike share their
first steps, and lines that end alike share their last ones. The points between steps are *scenes*.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import FIRST_LABEL, VIEW, Integers, Lines
from chase_env.game.rules import KING

DEAL, DECIDE, DRAW, WAIT = range(4)  # WAIT pads a line that draws fewer cards than others.
REGISTERS = 3
UNUSED = -1  # In `sees`: nothing to read. In `shown_by`: an empty register, or a card that nobody shows.
STAYS = -2  # In `shown_by`: a later decision looks at this card.


class Step(NamedTuple):
    kind: int
    kings: int = 0  # DEAL, DRAW: how many Kings came before this card.
    is_king: int = 0
    register: int = 0  # DEAL: where the card goes.
    first_choice: int = 0  # DECIDE: 2 x the family's first situation + the action.
    sees: tuple[int, ...] = (UNUSED,) * VIEW  # DECIDE: the registers that the player sees.
    shown_by: tuple[int, ...] = (UNUSED,) * REGISTERS  # The position that shows each register's card, or the drawn one.
    is_last: int = 0


STEP = np.dtype(
    [(name, np.int64, np.shape(Step(WAIT)._asdict()[name])) for name in Step._fields]
    + [("source", np.int64), ("target", np.int64)]
)


def write_script(lines: Lines, first_situations: Integers) -> list[NDArray[np.void]]:
    """Return the steps at each depth, as STEP records sorted by the scene that they lead to."""
    padding = int(lines.draws.max())
    tree: dict[Step, Any] = {}
    columns = (lines.cards, lines.swaps, lines.views, lines.hands, lines.draws, first_situations)
    for line in zip(*(column.tolist() for column in columns), strict=True):
        branch = tree
        for step in _steps(padding, *line):
            branch = branch.setdefault(step, {})

    depths = 2 * lines.swaps.shape[1] + padding
    scenes: list[dict[frozenset[tuple[Step, int]], int]] = [{} for _ in range(depths + 1)]

    def scene_of(branch: dict[Step, Any], depth: int) -> int:
        future = frozenset([(step, scene_of(rest, depth + 1)) for step, rest in branch.items()])
        return scenes[depth].setdefault(future, len(scenes[depth]))

    scene_of(tree, 0)
    script = []
    for depth in range(depths):
        arcs = sorted((target, source, step) for future, source in scenes[depth].items() for step, target in future)
        script.append(np.array([(*step, source, target) for target, source, step in arcs], STEP))
    return script


def _steps(
    padding: int,
    cards: list[int],
    swaps: list[bool],
    views: list[list[int]],
    hands: list[int],
    draws: int,
    first_situations: list[int],
) -> Iterator[Step]:
    dealer = len(swaps) - 1
    holder = {card: position for position, card in enumerate(hands) if card != KING}
    last_look = {card: position for position, view in enumerate(views) for card in view}
    registers: list[int] = []
    kings = 0
    for position, swap in enumerate(swaps):
        is_king = cards[position] == KING
        yield Step(DEAL, kings=kings, is_king=is_king, register=len(registers))
        kings += is_king
        if not is_king:
            registers.append(cards[position])
        view = [registers.index(card) for card in views[position] if card >= FIRST_LABEL]
        shown_by = [STAYS if last_look[card] > position else holder.get(card, UNUSED) for card in registers]
        choice = 2 * first_situations[position] + swap
        is_last = position == dealer and not draws
        yield Step(
            DECIDE,
            first_choice=choice,
            sees=_padded(view, VIEW),
            shown_by=_padded(shown_by, REGISTERS),
            is_last=is_last,
        )
        registers = [card for card in registers if last_look[card] > position]
    for draw, card in enumerate(cards[dealer + 1 : dealer + 1 + draws], start=1):
        shown_by = [holder.get(card, UNUSED)]
        yield Step(
            DRAW, kings=kings, is_king=card == KING, shown_by=_padded(shown_by, REGISTERS), is_last=draw == draws
        )
        kings += card == KING
    yield from [Step(WAIT)] * (padding - draws)


def _padded(values: list[int], length: int) -> tuple[int, ...]:
    return (*values, *(UNUSED,) * (length - len(values)))
