"""The three methods of solving one round, and which of them serves which opponents.

| class | opponents | method |
|---|---|---|
| `GraphRounds` | any policies | a pass through the round's graph for each state of the counters |
| `KernelRounds` | charts, alike or seat by seat | one pass, whose table (the kernel) serves every state |
| `CountedRounds` | all the same threshold | the same kernel, found by counting cards without a graph |
"""

from collections.abc import Iterator, Sequence

import numpy as np

from agents.exact.counter_states import CounterStates, Level, last_seats
from agents.exact.counting.classes import cutoffs_of
from agents.exact.counting.lookup import Lookup
from agents.exact.lines import Integers
from agents.exact.opposition import GraphOpposition, Kernel, KernelOpposition, Opposition, Placement, read_chart
from agents.exact.round import Floats, round_of
from chase_env import Policy, Rules
from chase_env.compiling.threads import blocks
from chase_env.players.play import chart_of

# Up to here, charts are scored on the graph that `best` needs anyway; beyond, on a smaller one without history.
SHARED_GRAPH_SURVIVORS = 5
FEWER_STATES = 16  # In a block of the largest rounds, which have 100,000 situations.


class GraphRounds:
    """Solves rounds by their graphs. `seats` are the opponents, from the player's left."""

    states_at_once = 64

    def __init__(self, rules: Rules, seats: Sequence[Policy]) -> None:
        self.rules = rules
        self.seats = seats
        self.alike = are_alike(seats)
        # If so, all rounds with as many survivors are the same round, whatever the counters and the empty seats.
        self.ignores_counters = self.alike and chart_of(seats[0]) is not None
        self._kernels: dict[object, Kernel] = {}

    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        """Return the round against these opponents, in one of the blocks of states that `blocks_of` gives."""
        round_ = round_of(self.rules, survivors, history=True)
        return GraphOpposition(chain, states, round_, self._placements(chain, states))

    def showdowns(self, survivors: int) -> Integers:
        """Return the sets of positions that may hold the lowest rank, as bits."""
        return np.arange(2**survivors)

    def blocks_of(self, chain: CounterStates, level: Level) -> Iterator[Integers]:
        """Yield a level's states, a few at a time.

        Where the opponents differ, a block's states have the same seats empty.
        """
        groups = [level.states]
        if not self.alike:
            alive = (chain.counters(level.states) > 0) @ (1 << np.arange(self.rules.players))  # As bits.
            groups = [level.states[alive == pattern] for pattern in np.unique(alive)]
        at_once = FEWER_STATES if level.survivors == 6 and self.rules.dealt_king == "shown" else self.states_at_once
        for states in groups:
            for block in blocks(len(states), at_once):
                yield states[block]

    def fixed_chances(self, chain: CounterStates, policy: Policy, survivors: int) -> Floats:
        """Return the chances [position, showdown], where the opponents and the policy all ignore the counters."""
        state = last_seats(self.rules, survivors) @ (self.rules.counters + 1) ** np.arange(self.rules.players)
        opposition = self.opposition(chain, np.array([state]), survivors)
        return opposition.showdown_chances(opposition.play(policy))[0]

    def _placements(self, chain: CounterStates, states: Integers) -> list[Placement]:
        alive = np.flatnonzero(chain.counters(states[:1])[0]).tolist()
        if self.alike:
            return [(range(len(alive)), [self.seats[0]] * len(alive))]
        from_me = [self.seats[0], *self.seats]  # By offset; a negative one counts round from the right.
        return [([position], [from_me[other - seat] for other in alive]) for position, seat in enumerate(alive)]


class KernelRounds(GraphRounds):
    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        placements = self._placements(chain, states)
        who = tuple(id(policy) for _, seated in placements for policy in seated)
        if who not in self._kernels:
            round_ = round_of(self.rules, survivors, history=True)
            situations = round_.situations
            parts = []
            for mine, seated in placements:
                swaps = [read_chart(policy, situations) for policy in seated]
                parts.append(round_.kernel(np.choose(situations.position, swaps), mine))
            chances = np.concatenate(parts)
            which = np.flatnonzero(chances.any(axis=(1, 2)))
            self._kernels[who] = Kernel(situations, which, self.showdowns(survivors), chances[which])
        return KernelOpposition(chain, states, self._kernels[who])

    def fixed_chances(self, chain: CounterStates, policy: Policy, survivors: int) -> Floats:
        if survivors <= SHARED_GRAPH_SURVIVORS or chart_of(policy) is None:
            return super().fixed_chances(chain, policy, survivors)
        round_ = round_of(self.rules, survivors, history=False)
        their_swaps = read_chart(self.seats[0], round_.situations)
        my_swaps = read_chart(policy, round_.situations)
        return round_.showdown_chances(their_swaps[:, None], my_swaps[:, None])[..., 0]


class CountedRounds(GraphRounds):
    states_at_once = 256

    def __init__(self, rules: Rules, seats: Sequence[Policy], cutoffs: tuple[int, ...]) -> None:
        super().__init__(rules, seats)
        self.lookup = Lookup(rules, cutoffs)

    def showdowns(self, survivors: int) -> Integers:
        return self.lookup.kernel(survivors).showdowns

    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        return KernelOpposition(chain, states, self.lookup.kernel(survivors))


def rounds_against(rules: Rules, seats: Sequence[Policy]) -> GraphRounds:
    if cutoffs := common_cutoffs(seats, rules.players):
        return CountedRounds(rules, seats, cutoffs)
    if all(chart_of(policy) is not None for policy in seats):
        return KernelRounds(rules, seats)
    return GraphRounds(rules, seats)


def common_cutoffs(policies: Sequence[Policy], players: int) -> tuple[int, ...] | None:
    """Return the policies' cutoff for each number of survivors, if they all play the same threshold."""
    return cutoffs_of(policies[0], players) if are_alike(policies) else None


def are_alike(policies: Sequence[Policy]) -> bool:
    """Tell whether all are one object, or all have one chart."""
    distinct = set()
    for policy in policies:
        chart = chart_of(policy)
        distinct.add(id(policy) if chart is None else chart.tobytes())
    return len(distinct) == 1
