"""A play with an action forced at some kinds of turn, which the solver can follow without asking the play again."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.exact.lines import Integers
from agents.exact.round import Floats
from chase_env import View, decode
from chase_env.game.observation import Observations
from chase_env.game.rules import KING
from chase_env.players.answers import States
from chase_env.players.play import Play

TRADES = NO_TRADE, NO_HIGHER, HIGHER = range(3)  # How the card in hand compares with the lowest that was given away.


class Turns(NamedTuple):
    """What a player would say of some turns. A `View` has the same fields."""

    card: Integers
    lowest_given: Integers
    position: Integers
    survivors: Any


def trade_of(turns: Turns | View) -> Integers:
    return np.where(turns.lowest_given == 0, NO_TRADE, np.where(turns.card <= turns.lowest_given, NO_HIGHER, HIGHER))


def cell_shape(players: int) -> tuple[int, ...]:
    """Return the shape of an array [card - 1, trade, position, survivors - 2]. The dealer's position is the last."""
    return KING, len(TRADES), players, players - 1


def cells_of(turns: Turns | View, players: int) -> Integers:
    """Return each turn's place in a flattened array of `cell_shape`."""
    position = np.where(turns.position == turns.survivors - 1, players - 1, turns.position)
    cells = turns.card - 1, trade_of(turns), position, turns.survivors - 2
    return np.ravel_multi_index(cells, cell_shape(players), mode="clip")


@dataclass(frozen=True, eq=False)
class Overlay:
    """Plays as `base` does, but for the cells in which an action is `forced`, which are those without NaN.

    It keeps the base's answers to the solver, so it must not outlive the call that it was made for.
    """

    base: Play
    forced: Floats  # Of `cell_shape`.
    answers: dict[object, Floats] = field(default_factory=dict)

    @property
    def play(self) -> Play:
        return replace(self.base.then(self.step), source=self)

    def step(self, observations: Observations, states: States) -> tuple[Floats, States]:
        forced = self.forced_at(decode(observations))  # First, since the base may write to its input.
        chances, states = self.base.ask(observations, states)
        return np.where(np.isnan(forced), chances, forced), states

    def forced_at(self, turns: Turns | View) -> NDArray[np.float64]:
        return self.forced.take(cells_of(turns, self.forced.shape[2]))


def keeping_answers(play: Play, players: int) -> Play:
    """Return a play that forces nothing, so that the solver asks about each situation only once."""
    if type(play.source) is Overlay:
        return play
    return Overlay(replace(play, players=players), np.full(cell_shape(players), np.nan)).play
