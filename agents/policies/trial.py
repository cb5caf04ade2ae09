"""What a user's policy answered in real games, kept in order to ask it again."""

from dataclasses import dataclass

import numpy as np

from chase_env import Policy
from chase_env.game.observation import Observations
from chase_env.players.policy import Probabilities, ask

ROUNDING = 1e-4  # Answers that differ by less are the same answer.
NEAR_TIES = 2  # A greedy network may change this many answers, because another batch rounds differently.


@dataclass(frozen=True, eq=False)
class Trial:
    turns: Observations  # Game after game, each in the order of play.
    answers: Probabilities

    def holds_for(self, policy: Policy, most: int | None = None) -> bool:
        """Tell whether `policy` gives these answers to the turns, or to at `most` so many of them, shuffled."""
        rows = np.random.default_rng(0).permutation(len(self.turns))[:most]
        answers = ask(policy, self.turns[rows])
        changes = differences(answers, self.answers[rows])
        # Rounding gives the same answers whenever the batch is the same, and a coin does not.
        return not changes or (changes <= NEAR_TIES and not differences(answers, ask(policy, self.turns[rows])))


def differences(first: Probabilities, second: Probabilities) -> int:
    return int(np.count_nonzero(np.abs(first - second) > ROUNDING))
