"""Exact sums over one round, as passes forward and backward through its graph.

Arrays end in an axis of *lanes*: independent questions, usually one for each state of the
counters, that travel through the graph together. `swap` is [situation, lane], the chance of a
swap. A *showdown* is the set of positions that hold the lowest rank, as bits.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil

import numpy as np

from agents.exact.graph import CARDS_BY_FACTOR, EdgeColumn, Layer, build_graph
from agents.exact.lanes import Floats as Floats
from agents.exact.lanes import multiply_add
from agents.exact.lines import play_lines
from agents.exact.script import write_script
from agents.exact.situations import Situations
from chase_env import Rules
from chase_env.compiling.threads import blocks, in_parallel, thread_count

MOST_LANES = 16
WORKING_FLOATS = 36_000_000  # In one layer's nodes, over all lanes of all threads.


class Round:
    def __init__(self, rules: Rules, survivors: int, history: bool) -> None:
        lines = play_lines(rules, survivors)
        self.survivors = survivors
        self.showdowns = 2**survivors
        self.situations = Situations(rules, lines, history)
        self._layers, self._holders = build_graph(write_script(lines, self.situations.first), survivors)
        self._widest = max(layer.target_count for layer in self._layers)

    def share_out(self, lanes: int) -> list[slice]:
        """Split the lanes into even blocks, as many for each thread.

        Lanes do not mix, so any split gives the same sums.
        """
        threads = thread_count()
        at_once = int(np.clip(WORKING_FLOATS // (self._widest * threads), 1, MOST_LANES))
        return blocks(lanes, ceil(lanes / (threads * ceil(lanes / (threads * at_once)))))

    def action_values(
        self, swap: Floats, payoffs: Floats, positions: Sequence[int] | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield each position's situations, and their values [situation, action, lane].

        By default it covers every position. A value is the chance of the situation, times the mean of
        `payoffs[position, showdown, lane]` after that action, when all others play `swap`. The caller may change a
        position's rows of `swap` on receiving them, and later positions then answer the new play.
        """
        choices = _choices(swap)
        for position, reach in self._reaches(choices, positions):
            rows = self.situations.by_position[position]
            at_showdown = payoffs[position][self._holders]
            worth = self._backward(at_showdown, choices, len(self._layers), 2 * position + 2)
            values = self._meet(reach, worth, position)
            del reach, worth  # Hundreds of megabytes each, at six players.
            yield rows, values
            choices[2 * rows.start : 2 * rows.stop] = _choices(swap[rows])

    def showdown_chances(self, swap: Floats, own_swap: Floats, positions: Sequence[int] | None = None) -> Floats:
        """Return the chances [position, showdown, lane], if that position plays `own_swap` and the rest `swap`."""
        choices = _choices(swap)
        own_choices = _choices(own_swap)
        found = []
        for position, reach in self._reaches(choices, positions):
            depth = 2 * position + 1
            decided = self._forward(reach, own_choices, depth, depth + 1)
            found.append(np.zeros((self.showdowns, swap.shape[1])))
            np.add.at(found[-1], self._holders, self._forward(decided, choices, depth + 1, len(self._layers)))
        return np.stack(found)

    def kernel(self, swap: Floats, positions: Sequence[int]) -> Floats:
        """Return the chances [situation, action, showdown] for those positions, if all others play `swap[situation]`.

        It answers every question about opponents who ignore the counters, whatever the counters are.
        """
        choices = _choices(swap[:, None])
        reaches = list(self._reaches(choices, positions))

        def for_showdowns(block: slice) -> Floats:
            worth = np.eye(self.showdowns)[self._holders, block]
            depth = len(self._layers)
            parts = []
            for position, reach in reversed(reaches):
                worth = self._backward(worth, choices, depth, 2 * position + 2)
                depth = 2 * position + 2
                parts.append(self._meet(reach, worth, position))
            return np.concatenate(parts[::-1])

        return np.concatenate(in_parallel(for_showdowns, self.share_out(self.showdowns)), axis=2)

    def _reaches(self, choices: Floats, positions: Sequence[int] | None) -> Iterator[tuple[int, Floats]]:
        """Yield each position, with the chance of each node at which it decides."""
        reach = np.ones((1, choices.shape[1]), choices.dtype)
        depth = 0
        for position in range(self.survivors) if positions is None else positions:
            reach = self._forward(reach, choices, depth, 2 * position + 1)
            depth = 2 * position + 1
            yield position, reach

    def _forward(self, reach: Floats, choices: Floats, start: int, stop: int) -> Floats:
        for layer in self._layers[start:stop]:
            reach = _cross(layer, layer.sources, layer.targets, layer.target_count, choices, reach)
        return reach

    def _backward(self, worth: Floats, choices: Floats, start: int, stop: int) -> Floats:
        for layer in reversed(self._layers[stop:start]):
            worth = _cross(layer, layer.targets, layer.sources, layer.source_count, choices, worth)
        return worth

    def _meet(self, reach: Floats, worth: Floats, position: int) -> Floats:
        """Sum reach x worth over the edges of each choice: the same product as a pass, collected by factor."""
        layer = self._layers[2 * position + 1]
        rows = self.situations.by_position[position]
        values = np.zeros((2 * rows.stop, worth.shape[1]), worth.dtype)
        multiply_add(values, layer.factors, reach, layer.sources, worth, layer.targets)
        return values.reshape(rows.stop, 2, -1)[rows]


@lru_cache(maxsize=12)  # Every round of one game, with and without history.
def round_of(rules: Rules, survivors: int, *, history: bool) -> Round:
    return Round(rules, survivors, history)


def _choices(swap: Floats) -> Floats:
    """Return the chance of each choice, as an array [2 x situation + action, lane]."""
    choices = np.empty((2 * len(swap), swap.shape[1]), swap.dtype)
    choices[0::2], choices[1::2] = 1 - swap, swap
    return choices


def _cross(layer: Layer, origins: EdgeColumn, ends: EdgeColumn, size: int, choices: Floats, values: Floats) -> Floats:
    weights = CARDS_BY_FACTOR[:, None] / layer.cards_left if layer.cards_left else choices
    out = np.zeros((size, values.shape[1]), values.dtype)
    multiply_add(out, ends, weights, layer.factors, values, origins)
    return out
