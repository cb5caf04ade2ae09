"""A play with an action forced in some cells, which the solver can follow without asking the play again."""

from dataclasses import dataclass, field, replace

import numpy as np

from agents.exact.cells import Turns, cell_shape, cells_of
from agents.exact.round import Floats
from agents.policies.greedy import EVEN
from chase_env import View, decode
from chase_env.game.observation import Observations
from chase_env.players.answers import States
from chase_env.players.play import WayToPlay


@dataclass(frozen=True, eq=False)
class Overlay:
    """Plays as `base` does, except in the cells where an action is forced.

    It keeps the base's answers to the solver, so it must not outlive the call that it was made for.
    """

    base: WayToPlay
    forced: Floats  # The action in each cell, as an array of `cell_shape`. NaN leaves the choice to the base.
    greedy: bool = False  # Whether to take the base's likelier action, in place of its chances.
    answers: dict[object, Floats] = field(default_factory=dict)

    @property
    def play(self) -> WayToPlay:
        return replace(self.base.then(self.step), source=self)

    def step(self, observations: Observations, states: States) -> tuple[Floats, States]:
        forced = self.forced_at(decode(observations))  # First, since the base may write to its input.
        chances, states = self.base.ask(observations, states)
        return self.changed(chances, forced), states

    def forced_at(self, turns: Turns | View) -> Floats:
        players = self.forced.shape[2]
        return self.forced.take(cells_of(turns, players))

    def changed(self, chances: Floats, forced: Floats) -> Floats:
        """Turn the base's chances of a swap into the overlay's, at turns where these actions are forced."""
        if self.greedy:
            chances = (chances > EVEN).astype(np.float64)
        return np.where(np.isnan(forced), chances, forced)


def keeping_answers(play: WayToPlay, players: int) -> WayToPlay:
    """Return a play that forces nothing, so that the solver asks about each situation only once."""
    if type(play.source) is Overlay:
        return play
    return Overlay(replace(play, players=players), np.full(cell_shape(players), np.nan)).play
