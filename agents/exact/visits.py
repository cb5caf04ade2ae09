"""How often a policy meets each situation in a game, and what its choices there cost it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.blas import serial_blas
from agents.exact import limits
from agents.exact.round import Floats
from agents.exact.solver import SETTLED, Solver
from chase_env import Policy
from chase_env.game.observation import Observations


class Visits(NamedTuple):
    """Some of a policy's turns."""

    observations: Observations
    frequency: Floats  # How many times a game it meets each.
    swap: Floats
    gain: Floats  # What a swap there is worth over a pass: in wins, or in counters kept.

    @property
    def loss(self) -> Floats:
        """What is lost in each. In wins, it sums over all turns to the policy's distance from `best`."""
        return self.frequency * regret(self.swap, self.gain)


def regret(swap: Floats, gain: Floats) -> Floats:
    return np.where(gain > 0, (1 - swap) * gain, -swap * gain)


def win_gains(solver: Solver, observations: Observations) -> Floats:
    """How much more often `best` wins after a swap than after a pass."""
    return np.nan_to_num(np.diff(solver.chances(observations))[:, 0])


def safety_gains(solver: Solver, observations: Observations) -> Floats:
    """How much less often the round is lost after a swap than after a pass."""
    return -np.nan_to_num(np.diff(solver.risks(observations))[:, 0])


def exact_visits(solver: Solver, policy: Policy) -> Iterator[Visits]:
    """Follow the chance of being in each place from the first round down, with a uniform position."""
    limits.ANY_POLICY.require(solver.rules, "a list of mistakes")
    chain = solver.chain
    arriving = np.zeros_like(chain.new_values())
    arriving[chain.start] = 1 / solver.rules.players
    with serial_blas():
        for level in reversed(chain.levels):
            # A void round brings some of the chance back to this level.
            negligible = 0.0
            while arriving[chain.places(level.states)].sum() > negligible:
                negligible = SETTLED
                for block in solver.blocks(level):
                    opposition, places = block.opposition, chain.places(block.states)
                    here, arriving[places] = arriving[places], 0
                    swap = opposition.play(policy)
                    leaving = here[..., None] * opposition.showdown_chances(swap)
                    np.add.at(arriving, block.successors(), leaving)
                    frequency = here[:, opposition.situations.position[opposition.which]] * opposition.reach()
                    for observations, often, swaps in zip(opposition.observations(), frequency, swap, strict=True):
                        yield Visits(observations, often, swaps, win_gains(solver, observations))
