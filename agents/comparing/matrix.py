"""Agents against each other: each at a table of each, or all at one table."""

from collections.abc import Mapping, Sequence

import numpy as np

from agents.comparing.contenders import Contender, Group, short_names_of
from agents.comparing.methods import playing_agents, scores_of
from agents.comparing.tournament import Tournament
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.progress import Progress, silent
from agents.recording.matching import has_met
from agents.scoring.builtins import builtin_of
from agents.scoring.checking import check_as_opponent
from agents.scoring.plan import Effort, make_plan
from agents.scoring.precision import games_to_count
from agents.scoring.sampling import play_together
from agents.scoring.scorer import Scorer, make_scorer, seat_opponents
from agents.scoring.scores import Score
from agents.scoring.seeds import score_over_seeds
from chase_env import Rules


def why_no_column(opponent: Agent, rows: Sequence[Agent], rules: Rules) -> str | None:
    """Say why an agent cannot also be a column of the matrix, in words that follow its name."""
    if not opponent.is_unsolved and check_as_opponent(opponent, rules).is_player:
        return "hides a state or tosses coins, so it cannot be an opponent"
    plan = make_plan(rules, Lineup("alike", (opponent,)))
    for builtin in map(builtin_of, rows):
        if builtin and plan.opponents == "remembering" and not plan.can_make(builtin):
            return f"remembers, so {builtin.word} cannot be computed against it"
    return None


def payoff_matrix(
    rows: Sequence[Group],
    lineups: Sequence[Lineup],
    rules: Rules,
    effort: Effort,
    progress: Progress = silent,
    titles: Sequence[str] | None = None,
) -> Tournament:
    """Score each row against each lineup. One scorer serves a whole column, so its rows share the solving.

    A cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` is solved anew for each column.
    """
    everyone = [member for row in rows for member in row.members]
    plans = [make_plan(rules, lineup, effort, playing_agents(everyone)) for lineup in lineups]
    columns = []
    trained = []
    ceilings = []
    for plan, lineup in zip(plans, lineups, strict=True):
        scorer = make_scorer(plan, lineup, progress)
        scores = dict(zip(everyone, scores_of(everyone, scorer), strict=True))
        columns.append([_score_of(row, scores) for row in rows])
        trained.append([_has_met(row, scorer) for row in rows])
        ceilings.append(scorer.optimum() if scorer.plan.ceiling is scorer.plan.perfect else np.nan)
    return Tournament(
        agents=[row.name for row in rows],
        opponents=list(titles or (lineup.name for lineup in lineups)),
        scores=[list(row) for row in zip(*columns, strict=True)],
        ceilings=np.array(ceilings),
        trained=[list(row) for row in zip(*trained, strict=True)],
        short_names=short_names_of(everyone, lineups),
    )


def _score_of(row: Group, scores: Mapping[Contender, Score]) -> Score:
    own = [scores[member] for member in row.members]
    return own[0] if len(own) == 1 else score_over_seeds(own)


def _has_met(row: Group, scorer: Scorer) -> bool:
    lineups = {member.record and member.record.opponents for member in row.members}
    return all(stored and has_met(stored, scorer.lineup, scorer.rules) for stored in lineups)


def mixed_table(entrants: Sequence[Agent], rules: Rules, effort: Effort, progress: Progress = silent) -> list[Score]:
    """Seat them all at one table, in the order of play, and sample each one's win rate."""
    lineup = Lineup("field", tuple(entrants))
    plan = make_plan(rules, lineup, effort)
    games = games_to_count(0.5, effort.precision) if effort.precision else plan.sampled_games()
    scorer = Scorer(plan, seat_opponents(lineup, rules, progress))
    scores = play_together([agent.policy for agent in scorer.lineup.members], rules, games, effort.seed, progress)
    scorer.require_same_opponents()
    return scores
