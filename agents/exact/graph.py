"""The script with ranks filled in: a layered graph whose paths are all the deals and plays.

A node is a scene and what matters of the cards so far: how many of each rank are gone, the lowest
settled rank, who holds it, and the registers. Deals that agree on those have the same future,
so they merge. That takes five players from 150 million paths to 4.75 million edges.

An edge carries a factor. After a deal or a draw it is the number of cards that would do, out of
those left; after a decision it is the choice made, 2 x situation + action.

The widest layers lie between the last two deals, where a gone rank above the lowest matters only as one card fewer
for the dealer. Large rounds forget such ranks there, and *repay* them: beside the node that forgot, each gets a node
that deals the dealer that rank alone, with a factor of -1. The sums are the same, on a third of the nodes.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import VIEW, Integers
from agents.exact.script import DEAL, DECIDE, DRAW, REGISTERS, STAYS, UNUSED, WAIT
from agents.exact.situations import PLAIN_RANKS
from chase_env.compiling.jit import compiled, inlined
from chase_env.game.rules import ACE, DECK_SIZE, KING, SUITS

EdgeColumn = NDArray[np.int32]  # One number for each edge of a layer.
StepRecord = Any

# A node's `cards` are packed in one integer. Each field's first bit and width:
GONE_BITS = 3  # For each plain rank, from bit 0.
RANK_BITS = 4
OWED = PLAIN_RANKS * GONE_BITS  # The rank that this node repays, or 0.
LOWEST = OWED + RANK_BITS
HOLDERS = LOWEST + RANK_BITS
HOLDER_BITS = 8
FIRST_REGISTER = HOLDERS + HOLDER_BITS
NOTHING_DEALT = KING << LOWEST

ROOM_AT_ONCE = 2**23  # The most edges that are built in one go.
REPAID_FROM = 6  # Rounds with this many survivors or more forget and repay ranks.
MINUS_ONE = DECK_SIZE + 1  # The factor that stands for -1.
CARDS_BY_FACTOR = np.array([*range(MINUS_ONE), -1], np.float64)


class Layer(NamedTuple):
    sources: EdgeColumn
    targets: EdgeColumn
    factors: EdgeColumn
    source_count: int
    target_count: int
    cards_left: int  # What a factor is counted out of; 0 for a layer of decisions.


class Graph(NamedTuple):
    layers: list[Layer]  # Position p decides in layer 2p + 1.
    holders: Integers  # For each last node, the positions that hold the lowest rank, as bits.


def build_graph(script: list[NDArray[np.void]], survivors: int) -> Graph:
    at_nodes = np.array([NOTHING_DEALT])
    scene_starts = np.array([0, 1])
    layers: list[Layer] = []
    dealt = 0
    for steps in script:
        decides = steps["kind"][0] == DECIDE
        forgets = survivors >= REPAID_FROM and len(layers) == 2 * (survivors - 2)
        branches = np.where(np.isin(steps["kind"], (DEAL, DRAW)) & (steps["is_king"] == 0), PLAIN_RANKS + 1, 1)
        branches *= survivors if forgets else 1
        room = np.bincount(steps["target"], branches * np.diff(scene_starts)[steps["source"]]).astype(np.int64)
        stage = dealt, forgets, len(layers) >= 2 * (survivors - 1)
        edges, reached, scene_starts = _next_layer(steps, at_nodes, scene_starts, stage, room)
        cards_left = 0 if decides else DECK_SIZE - dealt
        layers.append(
            Layer(
                sources=edges[0],
                targets=edges[1],
                factors=edges[2],
                source_count=len(at_nodes),
                target_count=len(reached),
                cards_left=cards_left,
            )
        )
        at_nodes = reached
        dealt += not decides
    holders = at_nodes >> HOLDERS
    # Kings are never settled, so where nobody holds a lower card, everyone holds a King.
    return Graph(layers, np.where(holders == 0, 2**survivors - 1, holders))


def _next_layer(
    steps: NDArray[np.void], at_nodes: Integers, scene_starts: Integers, stage: tuple[int, bool, bool], room: Integers
) -> tuple[NDArray[np.int32], Integers, Integers]:
    """Build the graph's next layer. Return its edges, the nodes that they reach, and where each scene's nodes start.

    `room` is the most edges that can lead to each scene. That is generous, so it is found for a few scenes at a time.
    """
    edges = []
    nodes = []
    next_starts = np.zeros(len(room) + 1, np.int64)
    firsts = np.unique(room.cumsum() // ROOM_AT_ONCE, return_index=True)[1].tolist()
    for first, end in pairwise([*firsts, len(room)]):
        some_steps = steps[(steps["target"] >= first) & (steps["target"] < end)]
        some_steps["target"] -= first
        columns = np.empty((3, room[first:end].sum()), np.int32)
        reached = np.empty(room[first:end].sum(), np.int64)
        hash_table = np.zeros(2 << int(room[first:end].max()).bit_length(), np.int32)
        starts = np.zeros(end - first + 1, np.int64)
        count = _expand(
            some_steps, at_nodes, scene_starts, *stage, columns[0], columns[1], columns[2], reached, starts, hash_table
        )
        columns[1, :count] += next_starts[first]
        next_starts[first : end + 1] = next_starts[first] + starts
        edges.append(columns[:, :count].copy())
        nodes.append(reached[: starts[-1]].copy())
        del columns, reached, hash_table
    return np.concatenate(edges, axis=1), np.concatenate(nodes), next_starts


@compiled
def _expand(
    steps: NDArray[np.void],
    at_nodes: Integers,
    scene_starts: Integers,
    dealt: int,
    forgets: bool,
    all_dealt: bool,
    sources: EdgeColumn,
    targets: EdgeColumn,
    factors: EdgeColumn,
    reached: Integers,
    next_starts: Integers,
    hash_table: EdgeColumn,
) -> int:
    """Take each step from each node of its scene. Returns the number of edges."""
    edges = nodes = 0
    for index in range(len(steps)):
        step = steps[index]
        first_node = next_starts[step.target]
        branches = KING if step.kind in (DEAL, DRAW) and not step.is_king else ACE
        for source in range(scene_starts[step.source], scene_starts[step.source + 1]):
            for rank in range(ACE, branches + 1):
                cards, factor = _follow(step, at_nodes[source], rank, dealt, all_dealt)
                if factor == 0 and step.kind != DECIDE:
                    continue
                for owed in range(KING if forgets else 1):
                    kept, times = _forget(cards, owed) if forgets else (cards, 1)
                    if times:
                        target = _find_node(kept, first_node, nodes, reached, hash_table)
                        nodes = max(nodes, target + 1)
                        sources[edges] = source
                        targets[edges] = target
                        factors[edges] = factor * times
                        edges += 1
        next_starts[step.target + 1] = nodes
    return edges


@inlined
def _find_node(cards: int, first_node: int, new_node: int, reached: Integers, hash_table: EdgeColumn) -> int:
    """Find or add the scene's node with these cards, by open addressing.

    Entries are node + 1, and those of earlier scenes count as empty.
    """
    entry = ((cards ^ cards >> 29) * 0x2545F4914F6CDD1D >> 32) & (len(hash_table) - 1)
    while hash_table[entry] > first_node and reached[hash_table[entry] - 1] != cards:
        entry = (entry + 1) & (len(hash_table) - 1)
    if hash_table[entry] <= first_node:
        reached[new_node] = cards
        hash_table[entry] = new_node + 1
    return hash_table[entry] - 1


@inlined
def _forget(cards: int, owed: int) -> tuple[int, int]:
    """Return the node that repays the rank `owed`, or for 0 the one that forgot; and how many times it counts."""
    times = int(owed == 0)
    for rank in range(_bits(cards, LOWEST, RANK_BITS) + 1, KING):
        gone = _gone(cards, rank)
        if gone < SUITS:  # All four are remembered, or a chance of zero would be left to rounding.
            cards -= gone << (rank - ACE) * GONE_BITS
            times += gone * (rank == owed)
    return cards | owed << OWED, times


@inlined
def _follow(step: StepRecord, cards: int, rank: int, dealt: int, all_dealt: bool) -> tuple[int, int]:
    """Return the node's cards after a step, and the edge's factor."""
    owed = _bits(cards, OWED, RANK_BITS)
    if step.kind == DECIDE:
        cards, factor = _decide(step, cards)
    elif step.kind == WAIT:
        factor = DECK_SIZE - dealt
    elif step.is_king:
        factor = SUITS - step.kings
    elif step.kind == DEAL:
        factor = SUITS - _gone(cards, rank) if rank < KING else 0
        cards = _take(cards, rank) | rank << (FIRST_REGISTER + step.register * RANK_BITS)
    else:
        cards, factor = _draw(step, cards, rank, dealt)
    if owed and step.kind == DEAL:
        factor = MINUS_ONE if rank == owed and not step.is_king else 0
    if step.is_last:
        return _bits(cards, HOLDERS, HOLDER_BITS) << HOLDERS, factor
    if all_dealt:
        # Cards still to come are only compared with the lowest, so higher ranks need no counting.
        counted = min(_bits(cards, LOWEST, RANK_BITS), PLAIN_RANKS) * GONE_BITS
        cards = ((cards >> LOWEST) << LOWEST) | _bits(cards, 0, counted)
    return cards, factor


@inlined
def _decide(step: StepRecord, cards: int) -> tuple[int, int]:
    situation = 0
    digit = 1
    for seen in range(VIEW):
        if step.sees[seen] != UNUSED:
            situation += digit * (_register(cards, step.sees[seen]) - ACE)
            digit *= PLAIN_RANKS
    after = _bits(cards, 0, FIRST_REGISTER)
    kept = 0
    for register in range(REGISTERS):
        if step.shown_by[register] == STAYS:
            after |= _register(cards, register) << (FIRST_REGISTER + kept * RANK_BITS)
            kept += 1
        else:
            after = _settle(after, _register(cards, register), step.shown_by[register])
    return after, step.first_choice + 2 * situation


@inlined
def _draw(step: StepRecord, cards: int, rank: int, dealt: int) -> tuple[int, int]:
    """Draw a plain card from the deck. The `rank` KING stands for all plain ranks above the lowest."""
    counted = min(_bits(cards, LOWEST, RANK_BITS), PLAIN_RANKS)
    if rank <= counted:
        return _settle(_take(cards, rank), rank, step.shown_by[0]), SUITS - _gone(cards, rank)
    if rank < KING:
        return cards, 0
    higher = PLAIN_RANKS * SUITS - (dealt - step.kings)
    for lower in range(ACE, counted + 1):
        higher -= SUITS - _gone(cards, lower)
    return cards, higher


@inlined
def _settle(cards: int, rank: int, position: int) -> int:
    """Note that this position will show this rank, which matters only if no lower one is shown."""
    lowest = _bits(cards, LOWEST, RANK_BITS)
    if position == UNUSED or rank > lowest:
        return cards
    if rank < lowest:
        # Keep the registers and the counts, set the new lowest rank, and clear its holders.
        cards = ((cards >> FIRST_REGISTER) << FIRST_REGISTER) | (rank << LOWEST) | _bits(cards, 0, LOWEST)
    return cards | (1 << (HOLDERS + position))


@inlined
def _take(cards: int, rank: int) -> int:
    """Count one more card of this rank as gone."""
    return cards + (1 << ((rank - ACE) * GONE_BITS))


@inlined
def _gone(cards: int, rank: int) -> int:
    return _bits(cards, (rank - ACE) * GONE_BITS, GONE_BITS)


@inlined
def _register(cards: int, register: int) -> int:
    return _bits(cards, FIRST_REGISTER + register * RANK_BITS, RANK_BITS)


@inlined
def _bits(cards: int, first: int, width: int) -> int:
    """Read the field of `cards` that starts at bit `first`."""
    return (cards >> first) & ((1 << width) - 1)
