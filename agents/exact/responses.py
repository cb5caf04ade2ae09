"""`best` and `myopic` as policies: at each turn they look up what both actions are worth, and take the better."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from agents.exact.round import Floats
from agents.exact.strategy import FALLBACK, as_batch
from chase_env import SWAP, Rules
from chase_env.game.observation import Observations
from chase_env.players.play import source_of

# From observations to [batch, (what a pass is worth, what a swap adds to that)]. The difference is kept, and not the
# swap's own worth, because it holds a close choice far more precisely. Both are NaN at a turn that never arises.
Worth = Callable[[Observations], Floats]

EQUAL = 1e-12  # Actions closer than this differ by rounding alone, and the player passes.


@dataclass(eq=False)
class Response:
    """A policy that takes the better of two values.

    At a turn that its opponents never bring about, it plays FALLBACK.
    """

    name: str
    rules: Rules
    worth: Worth
    sign: int = 1  # -1 if `worth` is a risk, so that less is better.
    ignores_counters: bool = False  # If so, its exact win rate is as cheap as a chart's.

    @property
    def players(self) -> int:
        return self.rules.players

    def action_values(self, observations: Observations) -> Floats:
        """Return what a pass and a swap are each worth, as an array [batch, action]."""
        return np.cumsum(self.worth(as_batch(observations, self.players, self.name)), axis=1)

    def swap_probability(self, observations: Observations) -> Floats:
        observations = as_batch(observations, self.players, self.name)
        gains = self.sign * self.worth(observations)[:, SWAP]
        answers = (gains > EQUAL).astype(np.float64)
        if (unknown := np.isnan(gains)).any():
            answers[unknown] = FALLBACK.swap_probability(observations[unknown])
        return answers


def ignores_counters(policy: object) -> bool:
    """Tell whether it is a response that never reads the counters."""
    return type(source := source_of(policy)) is Response and source.ignores_counters
