"""Methods against opponents, or against each other: each at a table of each, or all at one table."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.comparing.methods import Method, expanded, methods_of, named, with_labels
from agents.comparing.opponents import short_names_of
from agents.comparing.scoring import score_methods
from agents.comparing.tournament import Tournament
from agents.loading.load import load_lineups
from agents.loading.table import rules_for
from agents.policies.agent import Agent, Spec
from agents.policies.lineup import Lineup, Odds
from agents.progress import Progress, on_the_line
from agents.recording.matching import has_met
from agents.scoring.builtins import builtin_of
from agents.scoring.checking import check_as_opponent
from agents.scoring.plan import Effort, Plan, make_plan
from agents.scoring.precision import games_to_count
from agents.scoring.sampling import play_together
from agents.scoring.scorer import Scorer, scorer_for
from agents.scoring.scores import Score
from chase_env import Rules

Column = tuple[str, Lineup]  # Its title, and the opponents.

logger = logging.getLogger(__name__)


def payoff_matrix(
    rows: Sequence[Method],
    against: Sequence[Any] | Mapping[str, Any] | None,
    chosen: Mapping[str, Any],
    effort: Effort,
    progress: Progress = on_the_line,
) -> Tournament:
    """Score each row against each column, or with None against each other. A column's rows share its solving.

    A cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` is solved anew for each column.
    """
    agents = [agent for row in rows for agent in row.agents]
    columns = [] if against is None else _columns(against)
    rules = rules_for([*agents, *(member for _, lineup in columns for member in lineup.members)], chosen)
    if against is None:  # If no row can be a column, the refusal says why.
        columns = [_as_column(row) for row in [row for row in rows if _can_be_a_column(row, agents, rules)] or rows]
    playing = [agent for agent in agents if not agent.only_has_a_score]
    for _, lineup in columns:
        make_plan(rules, lineup, effort, playing)
    scores = []
    trained = []
    ceilings = []
    for _, lineup in columns:
        scorer = scorer_for([], lineup, rules, effort, progress)
        scorer = scorer.solving_best(against is None and scorer.plan.best_takes_seconds)  # For its exploitability.
        scores.append([one.score for one in score_methods(rows, scorer)])
        trained.append([_has_met(row, scorer) for row in rows])
        ceilings.append(scorer.optimum() if scorer.plan.ceiling is scorer.plan.perfect else np.nan)
    return Tournament(
        agents=[row.name for row in rows],
        opponents=[title for title, _ in columns],
        scores=[list(row) for row in zip(*scores, strict=True)],
        ceilings=np.array(ceilings),
        trained=[list(row) for row in zip(*trained, strict=True)],
        short_names=short_names_of(rows, [lineup for _, lineup in columns]),
    )


def _columns(against: Sequence[Any] | Mapping[str, Any]) -> list[Column]:
    """Load each `vs`. A sweep's folder stands for its methods, and a list of one method's runs for that method."""
    labelled = with_labels(against)
    methods = [_methods_in(vs, label) for label, vs in labelled]
    lineups = iter(load_lineups(vs for (_, vs), own in zip(labelled, methods, strict=True) if not own))
    names = iter(named([method for own in methods for method in own]))
    columns: list[Column] = []
    for (label, _), own in zip(labelled, methods, strict=True):
        columns += [_as_column(next(names)) for _ in own]
        if not own:
            lineup = next(lineups)
            columns.append((lineup.name if label is None else label, lineup))
    return columns


def _methods_in(vs: Any, label: str | None) -> list[Method]:
    """Return the methods that a column stands for, or none if it is an ordinary `vs`."""
    specs = expanded(vs)
    if not specs or not all(isinstance(spec, Spec) and spec.form == "run" for spec in specs):
        return []
    methods = methods_of([vs] if label is None else {label: vs}, splits_lists=True)
    are_seats = isinstance(vs, list | tuple) and len(methods[0].agents) < len(vs)
    return [] if are_seats else methods


def _as_column(method: Method) -> Column:
    if len(method.agents) == 1:
        return method.name, Lineup("alike", (method.agents[0],))
    return method.name, Lineup("field", tuple(method.agents), Odds(draw="table"))


def _can_be_a_column(method: Method, everyone: Sequence[Agent], rules: Rules) -> bool:
    plan = Plan(rules, _as_column(method)[1])
    builtins = [one for one in map(builtin_of, everyone) if one and not plan.can_make(one)]
    if any(agent.only_has_a_score for agent in method.agents):
        why = "it holds no policy"
    elif any(not agent.is_unsolved and check_as_opponent(agent, rules).is_player for agent in method.agents):
        why = "it hides a state or tosses coins, so it cannot be an opponent"
    elif builtins and plan.opponents == "remembering":
        why = f"it remembers, so {builtins[0].word} cannot be computed against it"
    else:
        return True
    logger.warning("%s has no column: %s.", method.name, why)
    return False


def _has_met(row: Method, scorer: Scorer) -> bool:
    """Tell whether a method trained against these opponents, or is computed for them."""
    if row.records:
        return has_met(row.records[0].opponents, scorer.lineup, scorer.rules)
    return all(
        one and one.meets_opponents and not scorer.plan.overlooks_opponents(one) for one in map(builtin_of, row.agents)
    )


def mixed_table(agents: Sequence[Agent], rules: Rules, effort: Effort, progress: Progress = on_the_line) -> list[Score]:
    """Seat them all at one table, in the order of play, and sample each one's win rate."""
    scorer = scorer_for([], Lineup("field", tuple(agents)), rules, effort, progress)
    games = games_to_count(0.5, effort.precision) if effort.precision else scorer.plan.sampled_games()
    scores = play_together([agent.policy for agent in scorer.lineup.members], rules, games, effort.seed, progress)
    scorer.require_same_opponents()
    return scores
