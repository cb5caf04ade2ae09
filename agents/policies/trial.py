"""The one check on every copy of an agent: does it answer as the original did, on turns from real games?"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from agents.policies.global_state import without_compiling
from chase_env import EverySeatEnv, Rules
from chase_env.game.memory import Memory
from chase_env.game.observation import Observations
from chase_env.game.rules import MAX_PLAYERS
from chase_env.players.answers import PolicyError, Probabilities, States
from chase_env.players.play import WayToPlay

ROUNDING = 1e-4  # Answers that differ by less are the same answer.
NEAR_TIES = 2  # A greedy network may change this many answers, because another batch rounds differently.
TABLES = 32
MOMENTS = 16  # How many turns are taken from each table.
FURTHEST_APART = 200  # The most turns that are played between two moments.
USUAL_PLAYERS = 6  # A play that does not state its table is tried at every size up to this one.


@dataclass(frozen=True, eq=False)
class TrialAnswers:
    """Some turns, and what a play answered at them."""

    observations: Observations
    states: States
    answers: Probabilities
    next_states: States | None = None  # None where they need not repeat: a policy may toss coins into its state.

    def answers_of(self, play: WayToPlay, rows: Any) -> Probabilities:
        """Ask about the turns with these numbers. The play gets copies, since it may write to its input."""
        return play.ask(self.observations[rows], self.states[rows])[0]

    def holds_for(self, play: WayToPlay, most: int | None = None) -> bool:
        """Tell whether the play gives these answers to the turns, or to at `most` so many of them, shuffled."""
        rows = np.random.default_rng(0).permutation(len(self.answers))[:most]
        answers, states = play.ask(self.observations[rows], self.states[rows])
        if self.next_states is not None and not np.allclose(states, self.next_states[rows], ROUNDING, ROUNDING):
            return False
        changes = differences(answers, self.answers[rows])
        if changes == 0:
            return True
        # A few changes may be rounding. Rounding repeats itself on the same batch, and a coin does not.
        return changes <= NEAR_TIES and not differences(answers, self.answers_of(play, rows))

    def rules_out(self, copy: WayToPlay) -> bool:
        """Tell whether the copy surely plays otherwise than the original.

        A policy that tosses coins does not even repeat its own answers, so a copy of one is never ruled out.
        """
        return not self.holds_for(copy) and trial_at(copy, self.observations, self.states).holds_for(copy)


def trial_at(play: WayToPlay, observations: Observations, states: States) -> TrialAnswers:
    return TrialAnswers(observations, states, *play.ask(observations.copy(), states.copy()))


def trials_at_any_table(play: WayToPlay, make_spare: Callable[[], WayToPlay] | None = None) -> list[TrialAnswers]:
    """Record the answers of a play whose number of players may not be known.

    It is asked at every size of table up to USUAL_PLAYERS at which it works. If it works at none of those, it is asked
    at the first larger size at which it does.

    Input of the wrong size can break a model for good, so each size is first tried on a spare copy, if there is one.
    """
    trials = []
    sizes = [play.players] if play.players else range(2, MAX_PLAYERS + 1)
    for players in sizes:
        turns = np.concatenate(sample_turns(Rules(players), play.memory))
        states = np.zeros((len(turns), play.state_size), np.float32)
        with suppress(PolicyError), without_compiling():
            if make_spare and not play.players:
                trial_at(make_spare(), turns, states)
            trials.append(trial_at(play, turns, states))
        if trials and players >= USUAL_PLAYERS:
            break
    return trials


@lru_cache(maxsize=8)
def sample_turns(rules: Rules, memory: Memory | None) -> list[Observations]:
    """Collect turns from random play, spread over the length of a game. Stored fingerprints depend on these."""
    env = EverySeatEnv(TABLES, rules=rules, memory=memory)
    random = np.random.default_rng(0)
    seen = [env.reset(seed=0)[0]]
    apart = min(1 + rules.players**2 * rules.counters // (2 * MOMENTS), FURTHEST_APART)
    for turn in range(1, apart * MOMENTS):
        observations = env.step(random.integers(2, size=TABLES))[0]
        if turn % apart == 0:
            seen.append(observations)
    return seen


def answers_in_turn(play: WayToPlay, batches: list[Observations]) -> Probabilities:
    """Ask about several batches of turns. A recurrent policy carries each row's state from one batch to the next."""
    if not play.state_size:
        return play.swap_probability(np.concatenate(batches))
    states = np.zeros((len(batches[0]), play.state_size), np.float32)
    answers = []
    for observations in batches:
        chances, states = play.ask(observations.copy(), states.copy())
        answers.append(chances)
    return np.concatenate(answers)


def differences(first: Probabilities, second: Probabilities) -> int:
    return int(np.count_nonzero(np.abs(first - second) > ROUNDING))
