"""Opponents as weighted seatings. A policy's win rate is the weighted mean of its win rates against each."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from agents.exact.responses import Response
from agents.exact.round import Floats
from agents.exact.solver import Solver
from agents.exact.visits import swap_gains
from agents.policies.lineup import Lineup
from agents.progress import Progress, on_the_line
from chase_env import Policy, Rules
from chase_env.game.observation import Observations, without_memory

Drawn = NDArray[np.int32]  # [row, other seat]: the index of its member in the field.


class SeatingSolvers:
    """A solver for each way to fill the other seats. Fixed opponents have one."""

    def __init__(self, rules: Rules, lineup: Lineup, progress: Progress = on_the_line) -> None:
        self.rules = rules
        self.progress = progress
        self._members = lineup.stand_ins()
        seatings = lineup.seatings(rules.players)
        self.weights = list(seatings.values())
        self.solvers = [Solver(rules, [seat.policy for seat in seats]) for seats in seatings]
        self._numbers = {seats: number for number, seats in enumerate(seatings)}

    def each(self) -> Iterator[tuple[float, Solver]]:
        """Yield each seating's chance and its solver, whose progress counts as a part of the whole."""
        for number, (weight, solver) in enumerate(zip(self.weights, self.solvers, strict=True)):
            solver.progress = partial(_report_a_part, self.progress, number, len(self.solvers))
            yield weight, solver

    @property
    def only(self) -> Solver:
        """The one solver of fixed opponents. Only a job that the plan refuses against a field may ask for it."""
        ((_, solver),) = self.each()
        return solver

    def win_rates(self, policies: Sequence[Policy]) -> Floats:
        """Return the exact win rates, as an array [policy, position in the first round]."""
        return np.sum([weight * np.array(solver.win_rates(policies)) for weight, solver in self.each()], axis=0)

    @cached_property
    def optimum(self) -> Floats:
        """The win rate of a perfect player who is told the seating, by position in the first round."""
        return np.sum([weight * solver.optimum for weight, solver in self.each()], axis=0)

    def numbers_of(self, drawn: Drawn) -> Integers:
        """Return the number of each row's seating."""
        if len(self.solvers) == 1:
            return np.zeros(len(drawn), np.int64)
        rows = np.ascontiguousarray(drawn)
        _, first, copies = np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], return_index=True, return_inverse=True)
        numbers = []
        for row in drawn[first].tolist():
            seats = tuple(self._members[member] for member in row)
            numbers.append(self._numbers[seats])
        return np.array(numbers, np.int64)[copies]


class Oracle:
    """Plays one response for each seating. If each is that seating's `best`, no player can do better."""

    def __init__(self, seatings: SeatingSolvers, responses: Sequence[Response]) -> None:
        self._seatings = seatings
        self._responses = responses

    def answers(self, observations: Observations, drawn: Drawn) -> Floats:
        """Give the chance of a swap for each row. Who was `drawn` is in no observation, so this is no `Policy`."""
        return self._by_seating(Response.swap_probability, observations, drawn)

    def gains(self, observations: Observations, drawn: Drawn) -> Floats:
        """Return what a swap is worth over a pass, against the seating that was dealt."""
        return self._by_seating(swap_gains, observations, drawn)

    def _by_seating(
        self, ask: Callable[[Response, Observations], Floats], observations: Observations, drawn: Drawn
    ) -> Floats:
        observations = without_memory(observations)
        numbers = self._seatings.numbers_of(drawn)
        found = np.empty(len(observations))
        for number in np.unique(numbers).tolist():
            found[numbers == number] = ask(self._responses[number], observations[numbers == number])
        return found


def _report_a_part(progress: Progress, part: int, parts: int, task: str, done: float) -> None:
    progress(task, (part + done) / parts)
