"""The three ways of solving a round, and which one serves which opponents.

| way | opponents | reach |
|---|---|---|
| ByCounting | all the same threshold | 10 players |
| ByKernel | charts, alike or seat by seat | the round's graph: 6 players, or 8 without history |
| ByPasses | any policies | the same graph, with a pass for each state of the counters |
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf

import numpy as np

from agents.exact import limits
from agents.exact.counter_states import CounterStates, Level, last_seats
from agents.exact.counting.classes import cutoffs_of
from agents.exact.counting.lookup import Lookup
from agents.exact.counting.risks import Risks, why_not_counted
from agents.exact.lines import Integers
from agents.exact.opposition import GraphOpposition, Kernel, KernelOpposition, Opposition, Seating, read_chart
from agents.exact.round import Floats, round_of
from chase_env import Policy, Rules
from chase_env.compiling.threads import blocks
from chase_env.game.observation import Observations
from chase_env.players.policy import chart_of

# Up to here, charts are scored on the graph that `best` needs anyway; beyond, on a smaller one without history.
SHARED_GRAPH_SURVIVORS = 5

Answers = Callable[[Observations], Floats]


class Way(ABC):
    """`seats` are the opponents, from the player's left."""

    states_at_once = 64
    # How far it scores a policy that ignores the counters, solves for `best`, and does that quickly enough unasked.
    for_charts = limits.ANY_POLICY
    for_best = replace(limits.ANY_POLICY, where="unless all opponents play one threshold")
    unasked = limits.VERY_QUICK
    needs_a_pass_a_state = False

    def __init__(self, rules: Rules, seats: Sequence[Policy]) -> None:
        self.rules = rules
        self.seats = seats
        self.alike = are_alike(seats)

    @abstractmethod
    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        """`states` are one of `blocks_of`."""

    @property
    def for_risks(self) -> limits.Limit:
        return self.for_best

    @property
    def risks(self) -> Answers | None:
        """Those of `Solver.risks`, if this way can give them at any turn without solving the game."""
        return None

    @property
    def has_quick_risks(self) -> bool:
        return False

    @property
    def chances(self) -> Answers | None:
        """Likewise a pass's chance of winning and a swap's gain, once `note_payoffs` has been told of every state."""
        return None

    @property
    def is_counted(self) -> bool:
        return self.chances is not None

    def note_payoffs(self, states: Integers, survivors: int, payoffs: Floats) -> None:  # noqa: B027
        """What each showdown is worth to `best`."""

    def showdowns(self, survivors: int) -> Integers:
        """The sets of positions that may hold the lowest rank, as bits."""
        return np.arange(2**survivors)

    def blocks_of(self, chain: CounterStates, level: Level) -> Iterator[Integers]:
        """Where the opponents differ, the states of a block have the same seats empty."""
        groups = [level.states]
        if not self.alike:
            alive = (chain.counters(level.states) > 0) @ (1 << np.arange(self.rules.players))
            groups = [level.states[alive == pattern] for pattern in np.unique(alive)]
        return (states[block] for states in groups for block in blocks(len(states), self.states_at_once))

    @property
    def ignores_counters(self) -> bool:
        """Whether every round with so many survivors is the same round, whatever the counters and the empty seats."""
        return False

    def fixed_chances(self, chain: CounterStates, policy: Policy, survivors: int) -> Floats:
        """[position, showdown], where the opponents and the policy all ignore the counters."""
        state = last_seats(self.rules, survivors) @ (self.rules.counters + 1) ** np.arange(self.rules.players)
        opposition = self.opposition(chain, np.array([state]), survivors)
        return opposition.showdown_chances(opposition.play(policy))[0]

    def _seatings(self, chain: CounterStates, states: Integers) -> list[Seating]:
        alive = np.flatnonzero(chain.counters(states[:1])[0]).tolist()
        if self.alike:
            return [(range(len(alive)), [self.seats[0]] * len(alive))]
        from_me = [self.seats[0], *self.seats]  # By offset; a negative one counts round from the right.
        return [([position], [from_me[other - seat] for other in alive]) for position, seat in enumerate(alive)]


class ByPasses(Way):
    needs_a_pass_a_state = True

    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        return GraphOpposition(
            chain, states, round_of(self.rules, survivors, history=True), self._seatings(chain, states)
        )


class ByKernel(Way):
    def __init__(self, rules: Rules, seats: Sequence[Policy]) -> None:
        super().__init__(rules, seats)
        self.for_charts = limits.CHARTS if self.alike else limits.SEATED_CHARTS
        self.unasked = limits.ANY_POLICY if self.alike else limits.QUICK
        self._kernels: dict[object, Kernel] = {}

    @property
    def ignores_counters(self) -> bool:
        return self.alike

    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        seatings = self._seatings(chain, states)
        who = tuple(id(policy) for _, seated in seatings for policy in seated)
        if who not in self._kernels:
            round_, parts = round_of(self.rules, survivors, history=True), []
            situations = round_.situations
            for mine, seated in seatings:
                swaps = [read_chart(_charts(policy), situations) for policy in seated]
                parts.append(round_.kernel(np.choose(situations.position, swaps), mine))
            chances = np.concatenate(parts)
            which = np.flatnonzero(chances.any(axis=(1, 2)))
            self._kernels[who] = Kernel(situations, which, self.showdowns(survivors), chances[which])
        return KernelOpposition(chain, states, self._kernels[who])

    def fixed_chances(self, chain: CounterStates, policy: Policy, survivors: int) -> Floats:
        if survivors <= SHARED_GRAPH_SURVIVORS or chart_of(policy) is None:
            return super().fixed_chances(chain, policy, survivors)
        round_ = round_of(self.rules, survivors, history=False)
        others, own = (read_chart(_charts(one), round_.situations)[:, None] for one in (self.seats[0], policy))
        return round_.showdown_chances(others, own)[..., 0]


class ByCounting(Way):
    states_at_once = 256
    for_charts = for_best = limits.COUNTED
    unasked = limits.COUNTED_QUICKLY

    def __init__(self, rules: Rules, seats: Sequence[Policy], cutoffs: tuple[int, ...]) -> None:
        super().__init__(rules, seats)
        self.lookup = Lookup(rules, cutoffs)
        self._why_not_counted = why_not_counted(rules, cutoffs)
        self._cutoffs = cutoffs  # By the number of survivors.

    @property
    def for_risks(self) -> limits.Limit:
        reason = self._why_not_counted
        return limits.NO_LIMIT if reason is None else replace(limits.COUNTED, states=inf, where=reason)

    @cached_property
    def risks(self) -> Answers:
        return self.lookup.risks if self._why_not_counted else Risks(self.rules, self._cutoffs)

    @property
    def has_quick_risks(self) -> bool:
        return self._why_not_counted is None or self.rules.players <= limits.COUNTED_QUICKLY.most_players(self.rules)

    @property
    def chances(self) -> Answers:
        return self.lookup.chances

    def note_payoffs(self, states: Integers, survivors: int, payoffs: Floats) -> None:
        self.lookup.note_payoffs(states, survivors, payoffs)

    @property
    def ignores_counters(self) -> bool:
        return True

    def showdowns(self, survivors: int) -> Integers:
        return self.lookup.kernel(survivors).showdowns

    def opposition(self, chain: CounterStates, states: Integers, survivors: int) -> Opposition:
        return KernelOpposition(chain, states, self.lookup.kernel(survivors))


def way_for(rules: Rules, seats: Sequence[Policy]) -> Way:
    if any(chart_of(policy) is None for policy in seats):
        return ByPasses(rules, seats)
    cutoffs = cutoffs_of(seats[0], rules.players) if are_alike(seats) else None
    return ByKernel(rules, seats) if cutoffs is None else ByCounting(rules, seats, cutoffs)


def are_alike(policies: Sequence[Policy]) -> bool:
    first = chart_of(policies[0])
    return all(one is policies[0] or (first is not None and np.array_equal(first, _charts(one))) for one in policies)


def _charts(policy: Policy) -> Floats:
    charts = chart_of(policy)
    return np.zeros(0) if charts is None else charts
