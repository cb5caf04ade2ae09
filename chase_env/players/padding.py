"""A policy at a smaller table than it was made for, as if the other seats were out."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chase_env.game.observation import PARTNER, PUBLIC, SEAT_SLICES, Observations, decode, observation_size
from chase_env.players.policy import States, check_policy, name_of, state_size_of


def fitted(policy: Any, players: int) -> Any:
    """Make the policy ready for a table of this size. Raise InputError if it cannot sit there."""
    check_policy(policy, players)
    made_for: Any = getattr(policy, "players", None)
    if not isinstance(made_for, Integral) or int(made_for) <= players:
        return policy
    return (PaddedRecurrent if state_size_of(policy) else Padded)(policy, int(made_for), players)


def unpadded(policy: Any) -> Any:
    return unpadded(policy.policy) if isinstance(policy, _Padding) else policy


class _Padding:
    """Shows a policy a smaller table than its own. The empty seats are on the player's right."""

    def __init__(self, policy: Any, made_for: int, players: int) -> None:
        self.name = name_of(policy)
        self.policy = policy
        self.players = players
        self._made_for = made_for

    def _padded(self, observations: Observations) -> Observations:
        view = decode(observations)
        batch = len(observations)
        wide = self._made_for
        padded = np.zeros((batch, observation_size(wide)), np.float32)
        padded[:, :PUBLIC] = view.observations[:, :PUBLIC]
        seats = padded[:, PUBLIC:].reshape(batch, len(SEAT_SLICES), wide)[..., : view.players]
        seats[:] = view.observations[:, PUBLIC:].reshape(seats.shape)
        # An offer that comes round to the player has crossed the empty seats.
        seats[:, PARTNER] = np.where(view.partner < 0, 0, (view.partner - np.arange(view.players)) % wide / wide)
        return padded


class Padded(_Padding):
    def swap_probability(self, observations: Observations) -> ArrayLike:
        return self.policy.swap_probability(self._padded(observations))


class PaddedRecurrent(_Padding):
    @property
    def state_size(self) -> int:
        return self.policy.state_size

    def step(self, observations: Observations, states: States) -> Any:
        return self.policy.step(self._padded(observations), states)
