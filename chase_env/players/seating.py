"""Who plays which seat."""

from collections.abc import Callable, Sequence
from importlib.metadata import entry_points
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chase_env.compiling.jit import inlined, unsigned
from chase_env.errors import InputError
from chase_env.game import chance, engine
from chase_env.game.engine import SEATING_STREAM, Table
from chase_env.game.observation import Observations, lowest_given
from chase_env.game.rules import KING, Rules
from chase_env.players.field import Field
from chase_env.players.padding import fitted
from chase_env.players.play import WayToPlay, chart_at, chart_of, is_a_model, play_of
from chase_env.players.policy import Policy, RecurrentPolicy, card_rule_of, threshold

Opponent = str | PathLike[str] | Policy | RecurrentPolicy | Callable[[Observations], ArrayLike]
Opponents = Opponent | Field | Sequence[Opponent] | None
Admit = Callable[[list[WayToPlay]], None]  # Is shown new opponents before they are seated, and may refuse them.

LEARNER = 0  # The learner's seat, and its place in every roster.
DEFAULT_THRESHOLD = 6
NOT_DRAWN = -1  # In place of a member's index, where the opponents are no field.

CHART = np.dtype([("swap", np.float64, (KING + 1, KING + 1))])  # A record, so that its shape is known when compiling.
Charts = NDArray[np.void]  # [number in the roster, survivors]
# A roster's `lineups`; where each member's share of the draw ends, from 0 to 1; and whether one draw fills all seats.
Lots = tuple[NDArray[np.int32], NDArray[np.float64], bool]


class Roster:
    """The policies in play, numbered so that compiled code can refer to them.

    `lineups[seat]` lists the numbers that a seat draws from when a game starts. The learner's
    seat has the number LEARNER and no policy: its actions come from outside.
    """

    def __init__(self, rules: Rules, opponents: Opponents, learner: WayToPlay | None = None) -> None:
        self.rules = rules
        self.players = rules.players
        self.policies: list[Any] = [learner]
        self.set_opponents(opponents, np.zeros(0, np.int32))

    def set_opponents(self, opponents: Opponents, in_use: NDArray[np.int32], admit: Admit | None = None) -> None:
        """Choose the opponents for later games. The numbers `in_use` keep their meaning."""
        if isinstance(opponents, dict) and "policies" in opponents:  # A spec's Field, which has been through JSON.
            opponents = Field(**opponents)
        lineups = self._read(opponents)
        newcomers = {id(policy): policy for lineup in lineups for policy in lineup}
        if admit:
            admit(list(newcomers.values()))
        keep = {LEARNER, *np.unique(in_use).tolist()}
        policies = [policy if number in keep else None for number, policy in enumerate(self.policies)]
        numbers: dict[int, int] = {}
        for key, policy in newcomers.items():
            number = min(set(range(len(policies) + 1)) - keep)  # The lowest that is free.
            if number == len(policies):
                policies.append(None)
            policies[number] = policy
            numbers[key] = number
            keep.add(number)
        self.opponents = opponents
        self.policies = policies
        numbers_by_seat = [[LEARNER] * len(lineups[0])]
        for lineup in lineups:
            numbers_by_seat.append([numbers[id(policy)] for policy in lineup])
        self.lineups = np.array(numbers_by_seat, np.int32)
        self.lots: Lots = self.lineups, np.zeros(0), False
        if isinstance(opponents, Field):
            ends = np.cumsum(opponents.weights)
            self.lots = self.lineups, ends / ends[-1], opponents.draw == "table"
        self.has_chart = np.array([chart_of(policy) is not None for policy in policies])
        self.needs_python = any(policy is not None and chart_of(policy) is None for policy in policies)
        self.charts = np.zeros((len(policies), self.players + 1), CHART)
        for number in np.flatnonzero(self.has_chart).tolist():
            self.charts["swap"][number] = [chart_at(policies[number], alive) for alive in range(self.players + 1)]

    def _read(self, opponents: Opponents) -> list[list[WayToPlay]]:
        others = self.players - 1
        if opponents is None:
            lineups: list[list[Opponent]] = [[threshold(DEFAULT_THRESHOLD)]] * others
        elif isinstance(opponents, Field):
            lineups = [list(opponents.policies)] * others
        elif isinstance(opponents, Sequence) and not isinstance(opponents, str):
            if len(opponents) != others:
                raise InputError(f"opponents must be one policy, or a list of {others}, got {len(opponents)}")
            lineups = [[policy] for policy in opponents]
        else:
            lineups = [[opponents]] * others
        distinct = {_key(held): held for lineup in lineups for held in lineup}
        plays = {key: fitted(play_of(_loaded(held, self.rules)), self.players) for key, held in distinct.items()}
        return [[plays[_key(held)] for held in lineup] for lineup in lineups]


def _key(held: Any) -> object:
    return held if isinstance(held, str) else id(held)


def _loaded(held: Any, rules: Rules) -> Any:
    """Load a name, a path or a model. The loader is in `agents`, which is above us, and so comes by an entry point."""
    if isinstance(held, dict) and "_rows" in held:  # A spec's CardRule, which has been through JSON.
        return card_rule_of(held["name"], held["_rows"])
    if isinstance(held, str | PathLike) or is_a_model(held):
        for loader in entry_points(group="chase_env", name="load_policy"):
            return loader.load()(held, rules)
    return held


@inlined
def draw_seats(table: Table, lots: Lots, seated: NDArray[np.int32], drawn: NDArray[np.int32]) -> None:
    """For the game that has just started, fill in each seat's number in the roster, and its member's index."""
    lineups, ends, one_draw = lots
    key = chance.number(table.key, SEATING_STREAM)
    for seat in range(engine.seat_count(table)):
        member = 0
        if len(ends) > 1:
            lot = chance.uniform(key, 1 if one_draw else seat)
            while member < len(ends) - 1 and lot >= ends[member]:
                member += 1
        seated[seat] = lineups[seat, member]
        drawn[seat] = member if len(ends) else NOT_DRAWN


@inlined
def chart_answer(table: Table, charts: Charts, number: int) -> float:
    """Return the chance that the player to act swaps, if they play by that chart of the roster."""
    seat = unsigned(table.turn)
    return charts[unsigned(number), table.survivors].swap[table.seats[seat].card, lowest_given(table, seat)]


@inlined
def chooses_swap(table: Table, probability: float) -> bool:
    """Draw the action of the player to act. These draws have their own stream, so they never change the deals."""
    if probability * (1 - probability) <= 0:  # Certain either way.
        return probability > 0
    return bool(chance.uniform(table.choice_key, table.turns) < probability)
