"""How agents fare at tables that they were not made for: their distance from `best` against each threshold."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from agents.evaluation.evaluator import prepare
from agents.exact.round import Floats
from agents.loading.load import load_lineup
from agents.policies.agent import Agent
from agents.policies.baselines import CUTOFFS
from agents.progress import Progress
from chase_env import Rules
from chase_env.errors import InputError


def distances_from_best(agents: Sequence[Agent], rules: Rules, progress: Progress) -> Floats:
    """[agent, the opponents' cutoff], with one more row for the threshold that does best at each table.

    The agents are solved already, and play as they are. One that has no answer at some table gets NaN there.
    """
    distances = np.full((len(agents) + 1, len(CUTOFFS)), np.nan)
    for cutoff in CUTOFFS:
        progress("Scoring against every threshold", cutoff / len(CUTOFFS))
        evaluator, _ = prepare([], load_lineup(f"threshold:{cutoff}"), rules)
        optimum = evaluator.optimum()
        distances[-1, cutoff] = optimum - max(evaluator.win_rates(evaluator.thresholds))
        for row, agent in enumerate(agents):
            fixed = replace(agent, kind="built_in") if agent.kind == "best" else agent  # It is not `best` here.
            with suppress(InputError):
                distances[row, cutoff] = optimum - evaluator.win_rates([fixed])[0]
    return np.maximum(distances, 0)
