"""Win rates from games played on the batched engine."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from agents.exact.solver import Solver
from agents.exact.visits import regret, safety_gains, win_gains
from agents.progress import Progress, silent
from agents.runs.curve import Point
from chase_env import Policy, Rules
from chase_env.environments.batch import Batch, Indices, Watcher
from chase_env.game import chance
from chase_env.game.observation import Observations
from chase_env.game.rules import SUITS, whole_number
from chase_env.game.staging import read_stage
from chase_env.players.padding import fitted
from chase_env.players.policy import FunctionPolicy, Probabilities, name_of
from chase_env.players.seating import Opponents, Roster

DEFAULT_GAMES = 100_000  # About ±0.25 points at five players.
MAX_GAMES = 10**9
BUSY_GAMES = 200_000  # From here on, the engine is compiled for the size of the table.
TABLES_AT_ONCE = 16_384
FEWEST_AT_ONCE = 2048
DECISIONS_AT_ONCE = 50_000_000  # Long games come in smaller batches, so that progress shows.
Z_95 = 1.959964

Finishes = NDArray[np.uint8]  # For each game: 0 if it was lost, and else how many shared the win.
SHARES = np.array([0, *(1 / sharers for sharers in range(1, SUITS + 1))])
NO_GAMES: Finishes = np.zeros(0, np.uint8)


@dataclass(frozen=True)
class Score:
    win_rate: float
    interval: tuple[float, float] | None = None  # 95%; None when exact.

    @property
    def method(self) -> Literal["exact", "sampled"]:
        return "exact" if self.interval is None else "sampled"


def score_at(point: Point) -> Score:
    return Score(point.win_rate, None if point.low is None or point.high is None else (point.low, point.high))


@dataclass(frozen=True)
class SampledGames:
    wins: float
    games: int
    decisions: int = 0
    finishes: Finishes = field(default_factory=NO_GAMES.copy, compare=False)  # Of as many as were to be kept.

    def score(self) -> Score:
        """Wilson's interval, which stays honest near 0 and 1. Shared wins only make it cautious."""
        rate, pull = self.wins / self.games, Z_95**2 / self.games
        middle = (rate + pull / 2) / (1 + pull)
        half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
        return Score(rate, (min(rate, max(0.0, middle - half)), max(rate, min(1.0, middle + half))))


def check_sampling(rules: Rules, games: int | None, seed: int, position: int | None = None) -> None:
    chance.check_seed(seed)
    if games is not None:
        whole_number("games", games, 1, MAX_GAMES)
    if position is not None:
        whole_number("position", position, 0, rules.players - 1)


def games_for(rules: Rules, decisions: int) -> int:
    """How many games hold at most about this many decisions. A game has some players x counters rounds."""
    return int(np.clip(decisions // (rules.players**2 * rules.counters), 100, DEFAULT_GAMES))


def tables_at_once(rules: Rules) -> int:
    return min(max(games_for(rules, DECISIONS_AT_ONCE), FEWEST_AT_ONCE), TABLES_AT_ONCE)


def play_games(
    policy: Policy,
    opponents: Opponents,
    rules: Rules,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    position: int | None = None,
    progress: Progress = silent,
    watcher: Watcher | None = None,
    keep: int = 0,
) -> SampledGames:
    """Play `games` games. The seed alone fixes the deals, so every policy meets the same ones."""
    check_sampling(rules, games, seed, position)
    policy = fitted(policy, rules.players)
    stage = read_stage(rules, None if position is None else {"dealer": rules.players - 1 - position})
    # A chart is played in compiled code, where a watcher would not see it.
    learner = FunctionPolicy(name_of(policy), policy.swap_probability) if watcher else policy
    roster = Roster(rules.players, opponents, learner)
    generator, batch = np.random.default_rng(seed), None
    wins, decisions, finishes = 0.0, 0, [NO_GAMES]
    at_once = tables_at_once(rules)
    for played in range(0, games, at_once):
        progress(f"Sampling {name_of(policy)}", played / games)
        keys = chance.new_keys(generator, min(at_once, games - played))
        if batch is None or len(keys) < at_once:
            batch = Batch(rules, len(keys), roster, watcher=watcher, busy=games >= BUSY_GAMES)
        batch.start(keys, stage)
        wins += float(batch.ledger.win_shares.sum())
        shares = batch.ledger.win_shares[: max(keep - played, 0)]
        finishes.append(np.rint(np.divide(1, shares, out=np.zeros(len(shares)), where=shares > 0)).astype(np.uint8))
        decisions += int(batch.tables["turns"].sum())
    progress(f"Sampling {name_of(policy)}", 1.0)
    return SampledGames(wins, games, decisions, np.concatenate(finishes))


def sample_regrets(solver: Solver, policy: Policy, games: int, seed: int = 0) -> Score:
    """The optimum, less what the policy's choices in a few games give away.

    That is an unbiased estimate of its win rate. The luck of the cards drops out, so near the
    optimum a thousand games tell more than a million games' wins would.
    """
    lost, half, _ = _mean_regret(solver, win_gains, policy, games, seed)
    rate = solver.optimum() - lost
    return Score(max(rate, 0.0), (max(rate - half, 0.0), max(rate + half, 0.0)))


def sample_needless(solver: Solver, policy: Policy, games: int, seed: int = 0) -> tuple[Score, float]:
    """The win rate in a few games, and the counters that the policy loses needlessly in one.

    Those are the risks that it runs beyond `myopic`'s, added up over its turns. No luck of the showdown is in them.
    """
    lost, _, sample = _mean_regret(solver, safety_gains, policy, games, seed)
    return sample.score(), lost


def _mean_regret(
    solver: Solver, gains: Callable[[Solver, Observations], Probabilities], policy: Policy, games: int, seed: int
) -> tuple[float, float, SampledGames]:
    """In a game, with half the width of its 95% interval."""
    lost = np.zeros(whole_number("games", games, 2, TABLES_AT_ONCE))
    turns: list[tuple[Indices, Observations, Probabilities]] = []
    sample = play_games(policy, solver.opponents, solver.rules, games, seed, watcher=lambda *turn: turns.append(turn))
    tables, observations, swap = map(np.concatenate, zip(*turns, strict=True))
    np.add.at(lost, tables, regret(swap, gains(solver, observations)))
    return float(lost.mean()), Z_95 * float(lost.std(ddof=1)) / math.sqrt(games), sample
