"""What a user's policy answered in real games, kept in order to ask it again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chase_env import Policy
from chase_env.game.observation import Observations
from chase_env.players.functions import FunctionPolicy
from chase_env.players.policy import Probabilities, ask, ask_step, name_of, state_size_of

ROUNDING = 1e-4  # Answers that differ by less are the same answer.
NEAR_TIES = 2  # A greedy network may change this many answers, because another batch rounds differently.


@dataclass(frozen=True, eq=False)
class Trial:
    turns: Observations  # Game after game, each in the order of play. A recurrent policy's have its state at the end.
    answers: Probabilities

    def holds_for(self, plays: Any, most: int | None = None) -> bool:
        """Tell whether it gives these answers to the turns, or to at `most` so many of them, shuffled."""
        policy = asked_by_row(plays)
        rows = np.random.default_rng(0).permutation(len(self.turns))[:most]
        answers = ask(policy, self.turns[rows])
        changes = differences(answers, self.answers[rows])
        # Rounding gives the same answers whenever the batch is the same, and a coin does not.
        return not changes or (changes <= NEAR_TIES and not differences(answers, ask(policy, self.turns[rows])))


def asked_by_row(plays: Any) -> Policy:
    """Make a recurrent policy a plain one, of rows that have an observation and then a state."""
    if not (size := state_size_of(plays)):
        return plays
    return FunctionPolicy(
        name_of(plays), lambda rows: ask_step(plays, rows[:, :-size].copy(), rows[:, -size:].copy())[0]
    )


def answers_in_turn(plays: Any, batches: list[Observations]) -> Probabilities:
    """Ask about several batches of turns. A recurrent policy carries each row's state from one batch to the next."""
    if not (size := state_size_of(plays)):
        return ask(plays, np.concatenate(batches))
    states = np.zeros((len(batches[0]), size), np.float32)
    answers = []
    for observations in batches:
        chances, states = ask_step(plays, observations.copy(), states.copy())
        answers.append(chances)
    return np.concatenate(answers)


def differences(first: Probabilities, second: Probabilities) -> int:
    return int(np.count_nonzero(np.abs(first - second) > ROUNDING))
