"""`bayes`: a player who works out the others' thresholds from the cards that showdowns have shown.

It rules out each seating that could not have played those cards so. It then takes the action that is best on average
over the seatings that remain.
"""

import numpy as np

from agents.exact.matchup import Matchup
from agents.exact.responses import EQUAL
from agents.exact.round import Floats
from agents.exact.round_solvers import common_cutoffs
from agents.exact.strategy import FALLBACK
from chase_env import SWAP, decode
from chase_env.game.observation import Observations, without_memory
from chase_env.game.rules import ACE, KING

RANKS = np.arange(ACE, KING + 1)


class Bayes:
    """A policy that takes observations with memory. Where no seating fits what it has seen, it plays FALLBACK."""

    name = "bayes"

    def __init__(self, matchup: Matchup) -> None:
        self.players = matchup.rules.players
        self._seatings = []  # Each one's chance, its seats' cutoffs, and perfect play against it.
        for chance, solver in matchup.seatings.each():
            cutoffs = [(common_cutoffs([seat], self.players) or ())[-1] for seat in solver.rounds.seats]
            self._seatings.append((chance, cutoffs, solver.best))

    def swap_probability(self, observations: Observations) -> Floats:
        view = decode(observations)
        plain = without_memory(observations)
        highest_swapped = np.where(view.swapped[:, 1:] > 0, RANKS, 0).max(axis=2)  # [row, other seat]
        lowest_kept = np.where(view.kept[:, 1:] > 0, RANKS, KING + 1).min(axis=2)
        gains, weights = np.zeros((2, len(plain)))
        for chance, cutoffs, best in self._seatings:
            # A threshold never varies, so a seating either fits the cards or is ruled out. No other weight is needed.
            rows = np.flatnonzero(((highest_swapped <= cutoffs) & (lowest_kept > cutoffs)).all(axis=1))
            gain = best.worth(plain[rows])[:, SWAP]  # NaN if that seating could not have led to this turn.
            gains[rows] += chance * np.nan_to_num(gain)
            weights[rows] += chance * ~np.isnan(gain)
        return np.where(weights > 0, gains > EQUAL * weights, FALLBACK.swap_probability(plain))
