"""Agents against each other: each at a table of each, or all at one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.evaluation.evaluator import check, prepare, seat_lineup
from agents.evaluation.sampling import play_together
from agents.evaluation.scores import Score
from agents.exact.round import Floats
from agents.loading.load import fit
from agents.policies.agent import Agent, Lineup
from agents.policies.probe import Probe, screen
from agents.progress import Progress, silent
from chase_env import Rules


@dataclass(frozen=True)
class Tournament:
    """Each agent's score against a table of each opponent. `tournament` returns one.

    Attributes:
        agents: The names of the rows.
        opponents: The names of the columns.
        scores: A `Score` for each cell, as `scores[agent][opponent]`.
    """

    agents: list[str]
    opponents: list[str]
    scores: list[list[Score]]

    @property
    def win_rates(self) -> Floats:
        """The payoff matrix, as an array with a row for each agent and a column for each opponent."""
        return np.array([[score.win_rate for score in row] for row in self.scores])


def can_be_opponents(agents: Sequence[Agent], rules: Rules) -> list[Agent]:
    """All but those that toss coins or remember."""
    return [one for one in agents if one.policy is None or screen(fit(one, rules), rules).kind != "sequential"]


def payoff_matrix(
    agents: Sequence[Agent], lineups: Sequence[Lineup], rules: Rules, progress: Progress = silent, **effort: Any
) -> tuple[Tournament, list[float | None]]:
    """Also each lineup's exploitability, if `effort` has a report's patience and that is enough.

    A cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` is solved anew for each column.
    """
    for lineup in lineups:
        check(agents, lineup, rules, **effort)
    columns, gains = [], []
    for lineup in lineups:
        evaluator, seated = prepare(agents, lineup, rules, progress, **effort)
        columns.append(evaluator.scores(seated))
        is_wanted = evaluator.plan.patience == "report" and evaluator.plan.solves_best
        gains.append(evaluator.optimum() - 1 / rules.players if is_wanted else None)
    scores = [list(row) for row in zip(*columns, strict=True)]
    return Tournament([agent.name for agent in agents], [lineup.name for lineup in lineups], scores), gains


def mixed_table(agents: Sequence[Agent], rules: Rules, progress: Progress = silent, **effort: Any) -> list[Score]:
    """Each agent's sampled win rate, with one agent a seat in the order of play."""
    everyone = Lineup("field", tuple(agents))
    plan = check([], everyone, rules, **effort)
    seats = seat_lineup(everyone, rules, progress).members
    probes = [Probe(agent, rules) for agent in dict.fromkeys(seats)]
    scores = play_together([agent.policy for agent in seats], rules, plan.sampled_games(), plan.seed, progress)
    for probe in probes:
        probe.require_unchanged()
    return scores
