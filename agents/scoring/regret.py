"""Scoring by regret: the optimum, less what an agent's choices gave away in real games.

That is unbiased for any agent, and has none of the luck of the cards.
"""

import math
from typing import NamedTuple

import numpy as np

from agents.exact.lines import Integers
from agents.exact.round import Floats
from agents.exact.seatings import Oracle
from agents.exact.visits import Visits
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.progress import Progress, on_the_line
from agents.scoring.intervals import Regrets, regret_score
from agents.scoring.plan import ScoringPlan
from agents.scoring.precision import games_needed
from agents.scoring.sampling import play_games
from agents.scoring.scores import Score
from chase_env import decode

STAGES = 20  # A full sample is played in this many parts, and may stop after any.
MARGIN = 0.0002  # It stops once the interval reaches no further than this from the win rate.
PLAYERS_MARGIN = 0.0005


class WatchedGames(NamedTuple):
    score: Score  # From the count of its wins.
    game: Integers  # For each of the agent's turns.
    visits: Visits


def watch(agent: Agent, judge: Oracle | None, lineup: Lineup, plan: ScoringPlan, games: range) -> WatchedGames:
    """Play games, and price each of the agent's turns against the seating that it was dealt."""
    played = play_games(agent, lineup.policies, plan.rules, games, plan.effort.seed, plan.effort.position, watch=True)
    game, observations, _, swap, drawn = played.turns
    gains = judge.gains(observations, drawn) if judge else np.zeros(len(swap))
    visits = Visits(turns=decode(observations), frequency=np.full(len(swap), 1 / len(games)), swap=swap, gain=gains)
    return WatchedGames(score=played.score, game=game, visits=visits)


def regret_by_round(agent: Agent, judge: Oracle, lineup: Lineup, plan: ScoringPlan, games: int) -> Floats:
    """Estimate the win rate that it gives away in each round of a game. The sum is its distance from the judge."""
    _, game, visits = watch(agent, judge, lineup, plan, range(games))
    order = np.argsort(game, kind="stable")
    rounds = np.arange(len(game)) - np.searchsorted(game[order], game[order])  # A player has one turn a round.
    return np.bincount(rounds, visits.loss[order]).astype(np.float64)


def sample_regret(
    agent: Agent,
    best: Oracle,
    optimum: float,
    lineup: Lineup,
    plan: ScoringPlan,
    most_games: int,
    progress: Progress = on_the_line,
) -> Score:
    """Play in stages, until the interval is narrow enough. A precision that was asked for lifts `most_games`."""
    precision = plan.effort.precision
    if precision and plan.effort.paired:
        precision /= math.sqrt(2)  # So that the difference of two such scores has that precision.
    margin = precision or (PLAYERS_MARGIN if agent.is_player else MARGIN)
    stage = math.ceil(plan.sampled_games(agent) / STAGES)
    regrets = Regrets()
    costliest = 0.0
    wins = 0.0
    while True:
        progress(f"Sampling {agent.name}", regrets.games / most_games)
        stop = regrets.games + stage
        if not precision:
            stop = min(stop, most_games)
        games = range(regrets.games, stop)
        counted, game, visits = watch(agent, best, lineup, plan, games)
        regrets.add(np.bincount(game, visits.loss * len(games), len(games)).astype(np.float64))
        costliest = max(costliest, np.abs(visits.gain).max())
        wins += counted.win_rate * len(games)
        score = regret_score(optimum, regrets, costliest, wins)
        if max(abs(end - score.win_rate) for end in score.interval or ()) <= margin:
            return score
        if precision:
            most_games = max(games_needed(regrets.games, score.interval, precision), regrets.games + stage)
        if regrets.games >= most_games:
            return score
