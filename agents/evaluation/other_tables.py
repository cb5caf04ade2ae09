"""How agents fare at tables that they were not made for: their distance from `best` against each threshold."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from agents.evaluation.headroom import family
from agents.evaluation.table import set_table
from agents.exact.round import Floats
from agents.loading.load import load_lineup
from agents.policies.agent import Agent
from agents.policies.baselines import CUTOFFS
from agents.progress import Progress
from chase_env import Rules
from chase_env.errors import InputError


def distances_from_best(agents: Sequence[Agent], rules: Rules, progress: Progress) -> Floats:
    """[agent, the opponents' cutoff], with one more row for the threshold that does best at each table.

    The agents are solved already, and play as they are. One with memory is sampled, and one that has no answer at
    some table gets NaN there.
    """
    distances = np.full((len(agents) + 1, len(CUTOFFS)), np.nan)
    for cutoff in CUTOFFS:
        progress("Scoring against every threshold", cutoff / len(CUTOFFS))
        table, _ = set_table([], load_lineup(f"threshold:{cutoff}"), rules)
        optimum = table.optimum()
        distances[-1, cutoff] = optimum - max(table.win_rates(family("threshold")))
        for row, agent in enumerate(agents):
            with suppress(InputError):
                seated = table.seat(agent)
                rate = table.score(seated).win_rate if agent.memory else table.win_rates([seated])[0]
                distances[row, cutoff] = optimum - rate
    return np.maximum(distances, 0)
