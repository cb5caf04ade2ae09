"""How often a policy meets each situation in a game, and what its choices there cost it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from agents.blas import serial_blas
from agents.exact.cells import Turns
from agents.exact.counter_states import chain_of
from agents.exact.responses import Response
from agents.exact.round import Floats
from agents.exact.solver import SETTLED, Solver, StateBlock
from chase_env import SWAP, Policy, View
from chase_env.game.observation import Observations


class Visits(NamedTuple):
    """Some of a policy's turns."""

    turns: Turns | View  # From the solver, the other arrays have a row for each state of the counters.
    frequency: Floats  # How many times a game it meets each.
    swap: Floats
    gain: Floats  # What a swap there is worth over a pass: in wins, or in counters kept.

    @property
    def loss(self) -> Floats:
        """What is lost in each. In wins, it sums over all turns to the policy's distance from `best`."""
        return self.frequency * np.where(self.gain > 0, 1 - self.swap, -self.swap) * self.gain


def swap_gains(ceiling: Response, observations: Observations) -> Floats:
    """Return what a swap is worth over a pass: to `best` in wins, and to `myopic` in counters kept."""
    return np.nan_to_num(ceiling.sign * ceiling.worth(observations)[:, SWAP])


def exact_visits(solver: Solver, policy: Policy) -> Iterator[Visits]:
    for block, swap, frequency in follow_game(solver, lambda block: block.opposition.play(policy)):
        if (states := block.states.tobytes()) not in solver.gains:
            solver.gains[states] = np.array([swap_gains(solver.best, seen) for seen in block.opposition.observations()])
        yield Visits(block.opposition.turns, frequency, swap, solver.gains[states])


def follow_game(
    solver: Solver, play: Callable[[StateBlock], Floats], gamma: float = 1.0
) -> Iterator[tuple[StateBlock, Floats, Floats]]:
    """Follow the chance of being in each place from the first round down, with a uniform position.

    Gives each block once, with two arrays [state, situation]: the chances of a swap that `play` gave, and how many
    times a game meets the situation, discounted by `gamma` for each earlier round.
    """
    chain = chain_of(solver.rules)
    arriving, met = np.zeros((2, len(chain.new_values())))
    arriving[chain.start] = 1 / solver.rules.players
    for level in reversed(chain.levels):
        with serial_blas():
            blocks = list(solver.blocks(chain, level))
            swaps = [play(block) for block in blocks]
            chances = [block.opposition.showdown_chances(swap) for block, swap in zip(blocks, swaps, strict=True)]
        negligible = 0.0
        while arriving[chain.places(level.states)].sum() > negligible:  # A void round brings some of it back.
            negligible = SETTLED
            for block, showdown_chances in zip(blocks, chances, strict=True):
                places = chain.places(block.states)
                here = arriving[places]
                arriving[places] = 0
                met[places] += here
                np.add.at(arriving, block.successors, gamma * here[..., None] * showdown_chances)
        for block, swap in zip(blocks, swaps, strict=True):
            yield block, swap, met[block.situation_places] * block.opposition.reach()
