"""Agents against each other: each at a table of each, or all at one table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.exact.round import Floats
from agents.policies.agent import Agent, Entrant
from agents.policies.lineup import Lineup
from agents.progress import Progress, silent
from agents.scoring.builtins import builtin_of
from agents.scoring.plan import Effort, make_plan
from agents.scoring.sampling import play_together
from agents.scoring.scorer import check_as_opponent, make_scorer, scorer_for
from agents.scoring.scores import Score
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


def why_no_column(opponent: Entrant, rows: Sequence[Entrant], rules: Rules) -> str | None:
    """Say why an agent cannot also be a column of the matrix, in words that follow its name."""
    if isinstance(opponent, Agent) and check_as_opponent(opponent, rules).is_player:
        return "hides a state or tosses coins, so it cannot be an opponent"
    plan = make_plan(rules, Lineup("alike", (opponent,)))
    for builtin in map(builtin_of, rows):
        if builtin and plan.opponents == "remembering" and not plan.can_make(builtin):
            return f"remembers, so {builtin.word} cannot be computed against it"
    return None


def payoff_matrix(
    entrants: Sequence[Entrant],
    lineups: Sequence[Lineup[Entrant]],
    rules: Rules,
    effort: Effort,
    progress: Progress = silent,
    exploitability: bool = False,
) -> tuple[Tournament, list[float | None]]:
    """Score each entrant against each lineup. Also return the lineups' exploitability, if that is wanted and quick.

    A cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` is solved anew for each column.
    """
    effort = effort._replace(patience="report" if exploitability else "usual")
    plans = [make_plan(rules, lineup, effort, entrants) for lineup in lineups]
    columns = []
    gains = []
    for plan, lineup in zip(plans, lineups, strict=True):
        scorer = make_scorer(plan, lineup, progress)
        columns.append(scorer.scores(scorer.seat_all(entrants)))
        gains.append(scorer.optimum() - 1 / rules.players if exploitability and scorer.plan.solves_best else None)
    scores = [list(row) for row in zip(*columns, strict=True)]
    return Tournament([one.name for one in entrants], [lineup.name for lineup in lineups], scores), gains


def mixed_table(entrants: Sequence[Entrant], rules: Rules, effort: Effort, progress: Progress = silent) -> list[Score]:
    """Seat them all at one table, in the order of play, and sample each one's win rate."""
    scorer, _ = scorer_for([], Lineup("field", tuple(entrants)), rules, effort, progress)
    seats = [agent.policy for agent in scorer.lineup.members]
    scores = play_together(seats, rules, scorer.plan.sampled_games(), scorer.plan.effort.seed, progress)
    scorer.require_same_opponents()
    return scores
