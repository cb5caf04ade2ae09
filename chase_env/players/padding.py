"""A policy at a smaller table than it was made for, as if the other seats were out."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from chase_env.errors import InputError
from chase_env.game.observation import PARTNER, PUBLIC, SEAT_SLICES, Observations, decode, observation_size
from chase_env.players.answers import States
from chase_env.players.play import Step, WayToPlay


def fitted(play: WayToPlay, players: int) -> WayToPlay:
    """Make the play ready for a table of this size. Raise InputError if it cannot sit there."""
    made_for = play.players
    if made_for is None or made_for == players:
        return play
    if play.memory:
        raise InputError(
            f"{play.name} remembers {made_for} seats, and this table has {players}; set players to {made_for}"
        )
    if made_for < players:
        raise InputError(
            f"{play.name} was made for {made_for} players and this table has {players}; "
            f"set players to {made_for} or fewer, or train for {players}"
        )
    return replace(play.then(partial(_padded, play.step, made_for)), players=players)


def _padded(step: Step, wide: int, observations: Observations, states: States) -> Any:
    """Take the step as if at a table of `wide` seats. The empty ones are on the player's right."""
    view = decode(observations)
    batch = len(observations)
    padded = np.zeros((batch, observation_size(wide)), np.float32)
    padded[:, :PUBLIC] = view.observations[:, :PUBLIC]
    seats = padded[:, PUBLIC:].reshape(batch, len(SEAT_SLICES), wide)[..., : view.players]
    seats[:] = view.observations[:, PUBLIC:].reshape(seats.shape)
    # An offer that comes round to the player has crossed the empty seats.
    seats[:, PARTNER] = np.where(view.partner < 0, 0, (view.partner - np.arange(view.players)) % wide / wide)
    return step(padded, states)
