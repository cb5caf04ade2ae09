"""Methods against opponents, or against each other: each at a table of each, or all at one table."""

import logging
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from agents.comparing.methods import Method, agents_of, expanded, methods_of, named, with_labels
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
from agents.scoring.plan import Effort, ScoringPlan, make_plan
from agents.scoring.precision import games_to_count
from agents.scoring.sampling import play_together
from agents.scoring.scorer import Scorer, scorer_for
from agents.scoring.scores import Score
from chase_env import Rules

logger = logging.getLogger(__name__)


class Column(NamedTuple):
    title: str
    opponents: Lineup


def payoff_matrix(
    rows: Sequence[Method],
    against: Sequence[Any] | Mapping[str, Any] | None,
    chosen: Mapping[str, Any],
    effort: Effort,
    progress: Progress = on_the_line,
) -> Tournament:
    """Score each row against each column. If `against` is None, the columns are the rows themselves.

    A cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` is solved anew for each column.
    """
    agents = agents_of(rows)
    if against is None:
        rules = rules_for(agents, chosen)
        seatable = [row for row in rows if _can_be_a_column(row, agents, rules)]
        columns = [_as_column(row) for row in seatable or rows]  # If none can be seated, the refusal will say why.
    else:
        columns = _columns(against)
        opponents = [member for column in columns for member in column.opponents.members]
        rules = rules_for(agents + opponents, chosen)
    playing = [agent for agent in agents if not agent.only_has_a_score]
    for column in columns:
        make_plan(rules, column.opponents, effort, playing)  # So that any refusal comes before the work.

    scores: list[list[Score]] = [[] for _ in rows]
    trained: list[list[bool]] = [[] for _ in rows]
    ceilings = []
    for column in columns:
        scorer = scorer_for([], column.opponents, rules, effort, progress)
        scorer = scorer.solving_best(against is None and scorer.plan.best_takes_seconds)  # For its exploitability.
        for number, scored in enumerate(score_methods(rows, scorer)):
            scores[number].append(scored.score)
            trained[number].append(_has_met(scored.method, scorer))
        knows_the_optimum = scorer.plan.ceiling is scorer.plan.perfect
        ceilings.append(scorer.optimum() if knows_the_optimum else np.nan)
    return Tournament(
        agents=[row.name for row in rows],
        opponents=[column.title for column in columns],
        scores=scores,
        ceilings=np.array(ceilings),
        trained=trained,
        short_names=short_names_of(rows, [column.opponents for column in columns]),
    )


def _columns(against: Sequence[Any] | Mapping[str, Any]) -> list[Column]:
    """Load each `vs`. A sweep's folder stands for its methods, and a list of one method's runs for that method."""
    labelled = with_labels(against)
    methods_by_entry = [_methods_in(vs, label) for label, vs in labelled]
    # Methods are named together, and other opponents loaded together, so that no two columns share a name.
    all_methods = []
    other_opponents = []
    for (_, vs), methods in zip(labelled, methods_by_entry, strict=True):
        all_methods += methods
        if not methods:
            other_opponents.append(vs)
    lineups = iter(load_lineups(other_opponents))
    named_methods = iter(named(all_methods))

    columns: list[Column] = []
    for (label, _), methods in zip(labelled, methods_by_entry, strict=True):
        if methods:
            columns += map(_as_column, islice(named_methods, len(methods)))
        else:
            lineup = next(lineups)
            columns.append(Column(title=lineup.name if label is None else label, opponents=lineup))
    return columns


def _methods_in(vs: Any, label: str | None) -> list[Method]:
    """Return the methods that a column stands for, or none if it is an ordinary `vs`."""
    specs = expanded(vs)
    are_runs = all(isinstance(spec, Spec) and spec.form == "run" for spec in specs)
    if not specs or not are_runs:
        return []
    methods = methods_of([vs] if label is None else {label: vs}, splits_lists=True)
    are_seats = isinstance(vs, list | tuple) and len(methods[0].agents) < len(vs)
    return [] if are_seats else methods


def _as_column(method: Method) -> Column:
    """Seat a method as the opponents. If it has several seeds, one is drawn for each game to fill the table."""
    if len(method.agents) == 1:
        return Column(method.name, Lineup("alike", (method.agents[0],)))
    return Column(method.name, Lineup("field", tuple(method.agents), Odds(draw="table")))


def _can_be_a_column(method: Method, everyone: Sequence[Agent], rules: Rules) -> bool:
    """Tell whether every row can be scored against this method. If not, say why in a warning."""
    plan = ScoringPlan(rules, _as_column(method).opponents)
    out_of_reach = [builtin for builtin in map(builtin_of, everyone) if builtin and not plan.can_make(builtin)]
    if any(agent.only_has_a_score for agent in method.agents):
        why = "it holds no policy"
    elif any(not agent.is_unsolved and check_as_opponent(agent, rules).is_player for agent in method.agents):
        why = "it hides a state or tosses coins, so it cannot be an opponent"
    elif out_of_reach and plan.opponents == "remembering":
        why = f"it remembers, so {out_of_reach[0].word} cannot be computed against it"
    else:
        return True
    logger.warning("%s has no column: %s.", method.name, why)
    return False


def _has_met(row: Method, scorer: Scorer) -> bool:
    """Tell whether a method trained against these opponents, or is computed for them."""
    if row.records:
        return has_met(row.records[0].opponents, scorer.lineup, scorer.rules)
    for builtin in map(builtin_of, row.agents):
        if builtin is None or not builtin.meets_opponents or scorer.plan.overlooks_opponents(builtin):
            return False
    return True


def mixed_table(agents: Sequence[Agent], rules: Rules, effort: Effort, progress: Progress = on_the_line) -> list[Score]:
    """Seat them all at one table, in the order of play, and sample each one's win rate."""
    scorer = scorer_for([], Lineup("field", tuple(agents)), rules, effort, progress)
    games = games_to_count(0.5, effort.precision) if effort.precision else scorer.plan.sampled_games()
    scores = play_together([agent.policy for agent in scorer.lineup.members], rules, games, effort.seed, progress)
    scorer.require_same_opponents()
    return scores
