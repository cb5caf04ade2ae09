"""Who plays which seat."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chase_env.compiling.jit import inlined, unsigned
from chase_env.errors import InputError
from chase_env.game import chance, engine
from chase_env.game.engine import SEATING_STREAM, Table
from chase_env.game.observation import Observations, lowest_given
from chase_env.game.rules import KING
from chase_env.players.padding import fitted
from chase_env.players.policy import Field, Policy, chart_at, chart_of, plain_policy, threshold

Opponent = Policy | Callable[[Observations], ArrayLike]
Opponents = Opponent | Field | Sequence[Opponent] | None

LEARNER = 0  # The learner's seat, and its place in every roster.
DEFAULT_THRESHOLD = 6

CHART = np.dtype([("swap", np.float64, (KING + 1, KING + 1))])  # A record, so that its shape is known when compiling.
Charts = NDArray[np.void]  # [number in the roster, survivors]


class Roster:
    """The policies in play, numbered so that compiled code can refer to them.

    `lineups[seat]` lists the numbers that a seat draws from when a game starts. The learner's
    seat has the number LEARNER and no policy: its actions come from outside.
    """

    def __init__(self, players: int, opponents: Opponents, learner: Policy | None = None) -> None:
        self.players = players
        self.policies: list[Policy | None] = [learner]
        self.set_opponents(opponents, in_use=np.zeros(0, np.int32))

    def set_opponents(self, opponents: Opponents, in_use: NDArray[np.int32]) -> None:
        """Choose the opponents for later games. The numbers `in_use` keep their meaning."""
        lineups = self._read(opponents)
        keep = {LEARNER, *np.unique(in_use).tolist()}
        policies = [policy if number in keep else None for number, policy in enumerate(self.policies)]
        numbers: dict[int, int] = {}
        for policy in (policy for lineup in lineups for policy in lineup):
            if id(policy) not in numbers:
                numbers[id(policy)] = number = min(set(range(len(policies) + 1)) - keep)
                keep.add(number)
                policies[number : number + 1] = [policy]
        self.opponents, self.policies = opponents, policies
        self.lineups = np.array(
            [[LEARNER] * len(lineups[0]), *([numbers[id(policy)] for policy in lineup] for lineup in lineups)],
            np.int32,
        )
        self.has_chart = np.array([policy is not None and chart_of(policy) is not None for policy in policies])
        self.needs_python = any(policy is not None and chart_of(policy) is None for policy in policies)
        self.charts = np.zeros((len(policies), self.players + 1), CHART)
        for number in np.flatnonzero(self.has_chart).tolist():
            self.charts["swap"][number] = [chart_at(policies[number], alive) for alive in range(self.players + 1)]

    def _read(self, opponents: Opponents) -> list[list[Policy]]:
        others = self.players - 1
        if opponents is None:
            lineups: list[list[Opponent]] = [[threshold(DEFAULT_THRESHOLD)]] * others
        elif isinstance(opponents, Field):
            lineups = [opponents.policies] * others
        elif isinstance(opponents, Sequence) and not isinstance(opponents, str):
            if len(opponents) != others:
                raise InputError(f"opponents must be one policy, or a list of {others}, got {len(opponents)}")
            lineups = [[policy] for policy in opponents]
        else:
            lineups = [[opponents]] * others
        policies = {id(held): fitted(plain_policy(held), self.players) for lineup in lineups for held in lineup}
        return [[policies[id(held)] for held in lineup] for lineup in lineups]


@inlined
def draw_seats(table: Table, lineups: NDArray[np.int32], seated: NDArray[np.int32]) -> None:
    """Fill `seated` with each seat's number in the roster, for the game that has just started."""
    key = chance.number(table.key, SEATING_STREAM)
    for seat in range(engine.seat_count(table)):
        seated[seat] = lineups[seat, chance.below(key, seat, lineups.shape[1]) if lineups.shape[1] > 1 else 0]


@inlined
def chart_answer(table: Table, charts: Charts, number: int) -> float:
    """The chance that the player to act swaps, if they play by that chart of the roster."""
    seat = unsigned(table.turn)
    return charts[unsigned(number), table.survivors].swap[table.seats[seat].card, lowest_given(table, seat)]


@inlined
def chooses_swap(table: Table, probability: float) -> bool:
    """Draw the action of the player to act. These draws have their own stream, so they never change the deals."""
    if probability * (1 - probability) <= 0:  # Certain either way.
        return probability > 0
    return bool(chance.uniform(table.choice_key, table.turns) < probability)
