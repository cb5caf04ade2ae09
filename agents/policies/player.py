"""Any agent that remembers or tosses coins, in the one form that the sampler plays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chase_env import Policy
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.players.policy import PolicyError, ask, describe_error, name_of


@dataclass(frozen=True, eq=False)
class PlayerAdapter:
    """A `Player`. The sampler asks `answers` directly, and tosses its own coins, so that a seed repeats."""

    answers: Policy  # Only to be asked about one turn at a time, in the order of play.
    why: str  # Why it is no policy, in words that follow its name.
    on_reset: Callable[[], object] | None = None

    def act(self, observation: Observations) -> int:
        return int(np.random.default_rng().random() < ask(self.answers, np.array([observation], np.float32))[0])

    def reset(self) -> None:
        try:
            if self.on_reset:
                self.on_reset()
        except PolicyError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the reset() of {name_of(self.answers)} failed: {describe_error(error)}") from error


class ToldTheSeating(ABC):
    """A way to play that must be told who was drawn for each seat. That is in no observation, so it is no `Policy`."""

    @abstractmethod
    def answers(self, observations: Observations, drawn: NDArray[np.int32]) -> NDArray[np.float64]:
        """Give the chance of a swap for each row. `drawn` has the index in the field of each other seat's member."""


Plays = Policy | PlayerAdapter | ToldTheSeating


def answers_of(plays: Plays) -> Policy:
    """Return what to ask at each turn of a game that is played in order."""
    if isinstance(plays, ToldTheSeating):
        raise InputError(
            "oracle is told who sits where, so it only has a score; for a policy that can play, name memoryless"
        )
    return plays.answers if isinstance(plays, PlayerAdapter) else plays


def start_game(plays: Plays) -> None:
    if isinstance(plays, PlayerAdapter):
        plays.reset()


def wrapped(plays: Plays, wrap: Callable[[Policy], Policy]) -> Policy | PlayerAdapter:
    """Return a policy or a player, with something put around its answers."""
    if isinstance(plays, PlayerAdapter):
        return PlayerAdapter(wrap(plays.answers), plays.why, plays.on_reset)
    return wrap(answers_of(plays))
