"""One agent's lead over another at the same table."""

import numpy as np

from agents.policies.agent import Agent
from agents.scoring import intervals
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison

SHARP_LEAD = 0.002  # If two samples of regret give a wider interval for a lead, paired wins give a narrower one.


def lead(scorer: Scorer, first: Agent, second: Agent) -> Comparison:
    plan = scorer.plan
    if (plan.is_exact(first) and plan.is_exact(second)) or (plan.samples_regret and first is not second):
        one, other = scorer.scores([first, second])
        if one.interval is None and other.interval is None:
            return Comparison(one.win_rate - other.win_rate)
        difference = intervals.difference_of(one, other)
        if np.ptp(difference.interval or 0) < SHARP_LEAD:
            return difference
    return paired_lead(scorer, first, second, plan.sampled_games(*map(scorer.as_scored, (first, second))))


def paired_lead(scorer: Scorer, first: Agent, second: Agent, games: int) -> Comparison:
    if first is second:
        return Comparison(0.0, (0.0, 0.0))
    return intervals.paired_difference(scorer.outcomes(first, games), scorer.outcomes(second, games))
