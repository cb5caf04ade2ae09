"""A trained network as plain NumPy arrays: it loads without pickle, and plays without torch."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agents.blas import serial_blas
from agents.storage import Arrays, shaped
from chase_env import Rules
from chase_env.compiling.threads import blocks, in_parallel
from chase_env.game.observation import LAYOUTS, Observations, layout_of, observation_size

Weights = NDArray[np.float32]

ROWS_AT_ONCE = 1024  # Small enough for the layers to stay in the processor's cache.


class NetworkPolicy:
    """Linear layers with ReLU between them, ending in a score for pass and one for swap.

    PPO's scores are logits, and it plays by their probabilities. DQN's are action values, and a
    `greedy` network takes the higher.
    """

    def __init__(self, layers: Sequence[tuple[Weights, Weights]], greedy: bool, name: str = "network") -> None:
        self.layers = [(np.array(weight, np.float32, order="C"), np.array(bias, np.float32)) for weight, bias in layers]
        self.greedy = greedy
        self.name = name
        self.width = len(self.layers[0][0])  # Of its input.
        self.players, self.memory = layout_of(self.width)

    @staticmethod
    def activate(values: Weights) -> Weights:
        return np.maximum(values, 0, out=values)

    def swap_probability(self, observations: Observations) -> NDArray[np.float64]:
        observations = np.asarray(observations, np.float32)
        lead = np.empty(len(observations))  # How far the score of a swap is above that of a pass.

        def forward(rows: slice) -> None:
            values = observations[rows]
            for depth, (weight, bias) in enumerate(self.layers):
                if depth > 0:
                    values = self.activate(values)
                values = values @ weight
                values += bias
            lead[rows] = values[:, 1] - values[:, 0]

        with serial_blas():
            in_parallel(forward, blocks(len(observations), ROWS_AT_ONCE))
        if self.greedy:
            return np.heaviside(lead, 0)
        return 0.5 + 0.5 * np.tanh(lead / 2)  # This is the sigmoid, in a form that cannot overflow.

    def to_arrays(self) -> Arrays:
        arrays = {"greedy": np.array(self.greedy), "widths": np.array([len(bias) for _, bias in self.layers[:-1]])}
        for depth, (weight, bias) in enumerate(self.layers):
            arrays |= {f"weight_{depth}": weight, f"bias_{depth}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, rules: Rules, name: str) -> "NetworkPolicy":
        hidden = shaped(arrays, "widths", (np.size(arrays.get("widths", ())),))
        size = len(np.atleast_1d(arrays.get("weight_0", ())))  # Its length tells what memory the network takes.
        memory = LAYOUTS[size].memory if size in LAYOUTS else None
        widths = [observation_size(rules.players, memory), *map(int, hidden), 2]
        layers = []
        for depth, (inputs, outputs) in enumerate(pairwise(widths)):
            weight = shaped(arrays, f"weight_{depth}", (inputs, outputs))
            bias = shaped(arrays, f"bias_{depth}", (outputs,))
            layers.append((weight, bias))
        return cls(layers, bool(shaped(arrays, "greedy", ())), name)


class TanhNetworkPolicy(NetworkPolicy):
    """A `NetworkPolicy` with Tanh between the layers, as Stable-Baselines3's PPO has by default."""

    @staticmethod
    def activate(values: Weights) -> Weights:
        return np.tanh(values, out=values)


NETWORKS = (NetworkPolicy, TanhNetworkPolicy)
