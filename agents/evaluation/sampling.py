"""Win rates from games played on the batched engine."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agents.exact.solver import Solver
from agents.exact.visits import regret
from agents.progress import Progress, silent
from chase_env import Policy, Rules, chance
from chase_env.batch import Batch, Indices, Watcher
from chase_env.observation import Observations
from chase_env.policy import FunctionPolicy, Probabilities, check_policy, name_of
from chase_env.rules import whole_number
from chase_env.seating import Opponents, Roster
from chase_env.staging import read_stage

DEFAULT_GAMES = 100_000  # About ±0.25 points at five players.
MAX_GAMES = 10**9
TABLES_AT_ONCE = 16_384
Z_95 = 1.959964


@dataclass(frozen=True)
class Score:
    win_rate: float
    interval: tuple[float, float] | None = None  # 95%; None when exact.

    @property
    def method(self) -> Literal["exact", "sampled"]:
        return "exact" if self.interval is None else "sampled"


@dataclass(frozen=True)
class Tally:
    wins: float
    games: int
    decisions: int = 0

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


def play_games(
    policy: Policy,
    opponents: Opponents,
    rules: Rules,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    position: int | None = None,
    progress: Progress = silent,
    watcher: Watcher | None = None,
) -> Tally:
    """Play `games` games. The seed alone fixes the deals, so every policy meets the same ones."""
    check_sampling(rules, games, seed, position)
    check_policy(policy, rules.players)
    stage = read_stage(rules, None if position is None else {"dealer": rules.players - 1 - position})
    # A chart is played in compiled code, where a watcher would not see it.
    learner = FunctionPolicy(name_of(policy), policy.swap_probability) if watcher else policy
    roster = Roster(rules.players, opponents, learner)
    generator, batch = np.random.default_rng(seed), None
    wins, decisions = 0.0, 0
    for played in range(0, games, TABLES_AT_ONCE):
        progress(f"Sampling {name_of(policy)}", played / games)
        keys = chance.new_keys(generator, min(TABLES_AT_ONCE, games - played))
        if batch is None or len(keys) < TABLES_AT_ONCE:
            batch = Batch(rules, len(keys), roster, watcher=watcher)
        batch.start(keys, stage)
        wins += float(batch.ledger.win_shares.sum())
        decisions += int(batch.tables["turns"].sum())
    progress(f"Sampling {name_of(policy)}", 1.0)
    return Tally(wins, games, decisions)


def sample_regrets(key: Solver, policy: Policy, games: int, seed: int = 0) -> Score:
    """The optimum, less what the policy's choices in a few games give away.

    That is an unbiased estimate of its win rate. The luck of the cards drops out, so near the
    optimum a thousand games tell more than a million games' wins would.
    """
    lost = np.zeros(whole_number("games", games, 2, TABLES_AT_ONCE))
    turns: list[tuple[Indices, Observations, Probabilities]] = []
    play_games(policy, key.opponents, key.rules, games, seed, watcher=lambda *turn: turns.append(turn))
    tables, observations, swap = map(np.concatenate, zip(*turns, strict=True))
    np.add.at(lost, tables, regret(swap, np.diff(key.chances(observations))[:, 0]))
    rate, half = key.optimum() - float(lost.mean()), Z_95 * float(lost.std(ddof=1)) / math.sqrt(games)
    return Score(max(rate, 0.0), (max(rate - half, 0.0), max(rate + half, 0.0)))
