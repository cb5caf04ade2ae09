"""`best` and `myopic` where they are not written down, but worked out at each turn."""

from collections.abc import Callable

import numpy as np

from agents.exact.round import Floats
from agents.exact.strategy import FALLBACK, as_batch
from chase_env import PASS, SWAP, Rules
from chase_env.game.observation import Observations

EQUAL = 1e-12  # Actions closer than this differ by rounding alone, and the player passes.


class Response:
    """Swaps where that gains. At a turn that its opponents never bring about, it plays FALLBACK."""

    is_pure = is_solved = True

    def __init__(self, name: str, rules: Rules, worth: Callable[[Observations], Floats]) -> None:
        self.name = name
        self.rules = self.made_for = rules
        self.players = rules.players
        self._worth = worth

    def swap_probability(self, observations: Observations) -> Floats:
        observations = as_batch(observations, self.players, self.name)
        gains = self._gains(self._worth(observations))
        answers = (gains > EQUAL).astype(np.float64)
        if (unknown := np.isnan(gains)).any():
            answers[unknown] = FALLBACK.swap_probability(observations[unknown])
        return answers

    def _gains(self, worth: Floats) -> Floats:
        return worth[:, SWAP]


class Myopic(Response):
    """From the risk of each action. It reads neither the counters nor the empty seats."""

    is_pure = True

    def _gains(self, worth: Floats) -> Floats:
        return worth[:, PASS] - worth[:, SWAP]
