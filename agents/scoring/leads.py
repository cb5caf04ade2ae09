"""One agent's lead over another at the same table."""

import numpy as np

from agents.policies.agent import Agent
from agents.scoring import intervals
from agents.scoring.precision import MAX_PAIRED_GAMES, games_needed
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison

SHARP_LEAD = 0.002  # If two samples of regret give a wider interval for a lead, paired wins give a narrower one.


def lead(scorer: Scorer, first: Agent, second: Agent) -> Comparison:
    """Find the first agent's win rate less the second's, in the way that gives the narrowest interval."""
    plan = scorer.plan
    precision = plan.effort.precision
    are_exact = plan.is_exact(first) and plan.is_exact(second)
    if are_exact or (plan.samples_regret and first is not second):
        difference = intervals.difference_of(*scorer.scores([first, second]))
        if precision or np.ptp(difference.interval or 0) < SHARP_LEAD:
            return difference
    games = plan.sampled_games(*map(scorer.as_scored, (first, second)))
    paired = paired_lead(scorer, first, second, games)
    while precision and (needed := games_needed(games, paired.interval, precision, MAX_PAIRED_GAMES)) > games:
        games = needed + needed // 20  # The games are played from the first again, so it pays to aim high.
        paired = paired_lead(scorer, first, second, games)
    return paired


def paired_lead(scorer: Scorer, first: Agent, second: Agent, games: int) -> Comparison:
    if first is second:
        return Comparison(0.0, (0.0, 0.0))
    return intervals.paired_difference(scorer.outcomes(first, games), scorer.outcomes(second, games))
