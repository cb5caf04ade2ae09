"""The exact transition table: a showdown's chance, times the chance of what the player notices in the next round.

A *place* is everybody's counters and the player's position. A showdown leads from one place to another, and the next
deal then decides which of that place's states the player arrives in.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from agents.exact.counter_states import can_happen, chain_of
from agents.exact.lines import Integers
from agents.exact.round import Floats
from agents.exact.solver import Solver, StateBlock
from agents.mdp.states import Features, States, notice
from agents.scoring import limits
from agents.scoring.limits import TooLargeError, refuse
from agents.scoring.plan import ScoringPlan
from chase_env.game.rewards import Reward

Transition = tuple[float, int, float, bool]  # Its probability, the next state, the reward, and whether the game ends.
Transitions = dict[int, dict[int, list[Transition]]]
Arrivals = dict[int, dict[int, float]]  # For each place, the chance of each of its states.

IMPOSSIBLE = 1e-15  # A smaller chance is rounding.
OVER = 0  # In place of the next round's place.


class Process(NamedTuple):
    states: States
    transitions: Transitions
    start: Floats  # [state]: the chance of being there at the first turn.


def tabulate(solver: Solver, features: Features, reward: Reward) -> Process:
    """Find the states and check the size, and only then make the table."""
    examples = []
    numbers = []
    count = 0
    so_far = 0
    arrivals: Arrivals = defaultdict(dict)
    for block in solver.all_blocks():
        opposition = block.opposition
        block_numbers = np.full(block.situation_places.shape, -1)  # Each situation's state, or -1 if it never arises.
        rows = zip(opposition.observations(), opposition.reach(), block.situation_places, block_numbers, strict=True)
        for observations, reach, places, state in rows:
            arises = np.flatnonzero(reach > 0)
            kinds = np.unique(notice(features, observations[arises]), return_inverse=True)[1]
            # Situations with the same place and the same kind are one state.
            _, first, groups = np.unique(places[arises] * len(arises) + kinds, return_index=True, return_inverse=True)
            state[arises] = count + groups
            examples.append(observations[arises[first]])
            for place, chance in zip(places[arises[first]].tolist(), np.bincount(groups, reach[arises]), strict=True):
                arrivals[place][count] = float(chance)
                count += 1
        numbers.append(block_numbers)
        so_far += _most_transitions(block, arrivals)  # The first blocks are small, so this refuses early.
        _require_room(count + 1, so_far, "at least")
    size = sum(_most_transitions(block, arrivals) for block in solver.all_blocks())
    _require_room(count + 1, size, "up to")

    states = States(features, np.concatenate(examples))
    transitions: Transitions = {}
    for block, block_numbers in zip(solver.all_blocks(), numbers, strict=True):
        transitions |= _transitions(block, block_numbers, reward, arrivals, states.end)
    transitions[states.end] = {action: [(1.0, states.end, 0.0, True)] for action in range(2)}
    start = np.zeros(len(transitions))
    for place in chain_of(solver.rules).start:
        start[list(arrivals[place])] = np.array(list(arrivals[place].values())) / solver.rules.players
    return Process(states, transitions, start)


def _places(block: StateBlock) -> list[int]:
    """Return the place of each state and position, in one flat list."""
    return block.chain.places(block.states).ravel().tolist()


def _next_places(block: StateBlock) -> Integers:
    """Return the place that each showdown leads to, from each state and position."""
    return np.where(block.ends_game, OVER, block.successors).reshape(-1, len(block.showdowns))


def _most_transitions(block: StateBlock, arrivals: Arrivals) -> int:
    """Count the transitions from a block's states, if both actions could lead to every state of every next place."""
    next_places = _next_places(block)[:, can_happen(block.showdowns)]
    total = 0
    for place, after in zip(_places(block), next_places.tolist(), strict=True):
        next_states = sum(max(len(arrivals[next_place]), 1) for next_place in set(after))
        total += 2 * len(arrivals[place]) * next_states
    return total


def _transitions(block: StateBlock, numbers: Integers, reward: Reward, arrivals: Arrivals, end: int) -> Transitions:
    """Make the transitions of a block's states, which are consecutive. `numbers[state, situation]` numbers them."""
    arises = numbers >= 0
    showdowns = len(block.showdowns)
    rows = numbers[arises] - numbers[arises].min()
    chances = np.zeros((rows.max() + 1, 2, showdowns))
    for showdown, only in enumerate(np.eye(showdowns)):
        values = block.opposition.action_values(np.broadcast_to(only, block.successors.shape))
        np.add.at(chances[..., showdown], rows, values[arises])
    by_state = iter((chances / chances.sum(axis=2, keepdims=True)).tolist())

    transitions: Transitions = {}
    places = _places(block)
    rewards = block.rewards(reward).reshape(-1, showdowns).tolist()
    for place, after, paid in zip(places, _next_places(block).tolist(), rewards, strict=True):
        for state, by_action in zip(arrivals[place], by_state, strict=False):
            transitions[state] = {
                action: _entries(by_showdown, after, paid, arrivals, end)
                for action, by_showdown in enumerate(by_action)
            }
    return transitions


def _entries(
    chances: list[float], places: list[int], rewards: list[float], arrivals: Arrivals, end: int
) -> list[Transition]:
    """List one action's transitions, from three lists by showdown.

    Those that lead to one place and pay alike are merged.
    """
    merged: dict[tuple[int, float], float] = defaultdict(float)
    for chance, place, reward in zip(chances, places, rewards, strict=True):
        merged[place, reward] += chance
    entries = []
    for (place, reward), chance in merged.items():
        if chance <= IMPOSSIBLE:
            continue
        if place == OVER:
            entries.append((chance, end, reward, True))
        else:
            entries += [(chance * share, state, reward, False) for state, share in arrivals[place].items()]
    return entries


def require_a_table(plan: ScoringPlan, kinds: int) -> None:
    """Refuse a transition table that is out of reach, for a player who tells apart `kinds` or more turns in a place."""
    name = "a transition table"
    if plan.seatings > 1:
        raise TooLargeError(
            f"{name} cannot be computed against a field, whose hidden seating is in no state; name the seats"
        )
    places = limits.place_counts(plan.rules)
    transitions = sum(2 * count * kinds**2 * (survivors - 1) for survivors, count in places.items())
    _require_room(kinds * sum(places.values()), transitions, "at least")
    refuse(plan.why_not("values", name))


def _require_room(states: int, transitions: int, bound: str) -> None:
    if transitions > limits.MOST_TRANSITIONS:
        raise TooLargeError(
            f"P would have {bound} {states:,} states and {transitions:,} transitions, and the limit is "
            f"{limits.MOST_TRANSITIONS:,} transitions; lower players or counters, or give features with fewer values"
        )
