"""How agents fare at tables that they were not made for: their distance from `best` against each threshold."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from agents.baselines.charts import each_cutoff, table_of_thresholds
from agents.baselines.thresholds import CUTOFFS, threshold
from agents.exact.round import Floats
from agents.policies.agent import Agent
from agents.progress import Progress
from agents.scoring.scorer import scorer_for
from chase_env import Rules
from chase_env.errors import InputError


def distances_from_best(agents: Sequence[Agent], rules: Rules, progress: Progress) -> Floats:
    """Return distances [agent, the opponents' cutoff], with a last row for the threshold that does best at each table.

    The agents are solved already, and play as they are. One that remembers is sampled, and one that has no answer at
    some table gets NaN there.
    """
    distances = np.full((len(agents) + 1, len(CUTOFFS)), np.nan)
    for cutoff in CUTOFFS:
        progress("Scoring against every threshold", cutoff / len(CUTOFFS))
        scorer, _ = scorer_for([], table_of_thresholds(cutoff), rules)
        optimum, best_threshold = _yardsticks(rules, cutoff)
        distances[-1, cutoff] = optimum - best_threshold
        for row, agent in enumerate(agents):
            with suppress(InputError):
                seated = scorer.seat(agent)
                rate = scorer.score(seated).win_rate if agent.why_only_games else scorer.win_rates([seated])[0]
                distances[row, cutoff] = optimum - rate
    return np.maximum(distances, 0)


@lru_cache(maxsize=1024)
def _yardsticks(rules: Rules, cutoff: int) -> tuple[float, float]:
    """Return the win rates of `best` and of the best threshold. They are the same in every report on these rules."""
    scorer, _ = scorer_for([], table_of_thresholds(cutoff), rules)
    return scorer.optimum(), max(scorer.win_rates(each_cutoff(threshold)))
