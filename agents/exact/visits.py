"""How often a policy meets each situation in a game, and what its choices there cost it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.blas import serial_blas
from agents.exact.counter_states import chain_of
from agents.exact.responses import Response
from agents.exact.round import Floats
from agents.exact.solver import SETTLED, Solver
from chase_env import SWAP, Policy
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
        return self.frequency * np.where(self.gain > 0, 1 - self.swap, -self.swap) * self.gain


def swap_gains(ceiling: Response, observations: Observations) -> Floats:
    """What a swap is worth over a pass: to `best` in wins, and to `myopic` in counters kept."""
    return np.nan_to_num(ceiling.sign * ceiling.worth(observations)[:, SWAP])


def exact_visits(solver: Solver, policy: Policy) -> Iterator[Visits]:
    """Follow the chance of being in each place from the first round down, with a uniform position."""
    chain = chain_of(solver.rules)
    arriving = np.zeros_like(chain.new_values())
    arriving[chain.start] = 1 / solver.rules.players
    with serial_blas():
        for level in reversed(chain.levels):
            # A void round brings some of the chance back to this level.
            negligible = 0.0
            while arriving[chain.places(level.states)].sum() > negligible:
                negligible = SETTLED
                for block in solver.blocks(chain, level):
                    opposition, places = block.opposition, chain.places(block.states)
                    here, arriving[places] = arriving[places], 0
                    swap = opposition.play(policy)
                    leaving = here[..., None] * opposition.showdown_chances(swap)
                    np.add.at(arriving, block.successors(), leaving)
                    frequency = here[:, opposition.situations.position[opposition.which]] * opposition.reach()
                    for observations, often, swaps in zip(opposition.observations(), frequency, swap, strict=True):
                        yield Visits(observations, often, swaps, swap_gains(solver.best, observations))
