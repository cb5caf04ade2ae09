"""One seat against given opponents, and the policies that the solver finds for that seat."""

from dataclasses import dataclass
from functools import cached_property

from agents.exact import cache
from agents.exact.memoryless import solve_memoryless
from agents.exact.responses import Response
from agents.exact.seatings import Oracle, SeatingSolvers
from agents.exact.strategy import Strategy
from agents.policies.lineup import Lineup
from agents.progress import Progress
from chase_env import Rules


@dataclass
class Matchup:
    """What a policy that depends on the table is made from."""

    rules: Rules
    lineup: Lineup
    progress: Progress
    has_quick_risks: bool  # Whether the risk of losing a round can be counted, without solving the game.
    charts_are_quick: bool  # Whether a search can afford to score hundreds of charts exactly.

    @cached_property
    def seatings(self) -> SeatingSolvers:
        """The solvers. They are made on first use, because a large field has too many seatings to list."""
        return SeatingSolvers(self.rules, self.lineup, self.progress)


def best(matchup: Matchup) -> Response:
    return matchup.seatings.only.best


def myopic(matchup: Matchup) -> Response:
    return matchup.seatings.only.myopic


def oracle(matchup: Matchup) -> Oracle:
    return Oracle(matchup.seatings, [solver.best for _, solver in matchup.seatings.each()])


def memoryless(matchup: Matchup) -> Strategy:
    return solve_memoryless(matchup.seatings)


def equilibrium(matchup: Matchup) -> Strategy:
    return cache.equilibrium(matchup.rules, matchup.progress).strategy
