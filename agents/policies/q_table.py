"""What the tabular learner fills in: a value for pass and for swap, in each cell of a Q-table."""

import numpy as np
from numpy.typing import NDArray

from agents.storage import Arrays, shaped
from chase_env import PASS, SWAP, Rules, decode
from chase_env.game.observation import Observations

# What a cell tells apart. Larger counts share the last cell.
SHAPE = (
    14,  # the card in hand
    14,  # the lowest card given away, or 0
    7,  # players still to act
    6,  # players who passed
    5,  # players who asked to swap
    2,  # whether someone still to act has shown a King
)
CELLS = int(np.prod(SHAPE))


def cell_of(observations: Observations) -> NDArray[np.int64]:
    view = decode(observations)
    passes = np.einsum("ij->i", view["passed"]).astype(np.int64)
    waiting = 1 - view["passed"] - view["traded"] - view["drew"] - view["refused"] - view["refused_by_deck"]
    kings_ahead = np.einsum("ij,ij->i", view["showed_king"][:, 1:], waiting[:, 1:]).astype(np.int64)
    features = (view.card, view.lowest_given, view.after, passes, view.position - passes, kings_ahead)
    return np.ravel_multi_index(features, SHAPE, mode="clip")


class QTablePolicy:
    """Takes the action of higher value."""

    def __init__(self, values: NDArray[np.float64], players: int, name: str = "table") -> None:
        self.swaps = values[:, SWAP] > values[:, PASS]
        self.values = values.astype(np.float64)
        self.players = players
        self.name = name

    def swap_probability(self, observations: Observations) -> NDArray[np.float64]:
        return self.swaps[cell_of(observations)].astype(np.float64)

    def to_arrays(self) -> Arrays:
        return {"q_values": self.values}

    @classmethod
    def from_arrays(cls, arrays: Arrays, rules: Rules, name: str) -> "QTablePolicy":
        return cls(shaped(arrays, "q_values", (CELLS, 2)), rules.players, name)
