"""The sampler: real games on the batched engine. The seed alone fixes the deals, whoever plays them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.evaluation.intervals import Outcomes, wilson_score
from agents.evaluation.scores import Score
from agents.planning.plan import games_for
from agents.progress import Progress, silent
from chase_env import Policy, Rules
from chase_env.environments.batch import Batch, Watcher
from chase_env.game import chance
from chase_env.game.staging import read_stage
from chase_env.players.policy import FunctionPolicy, name_of
from chase_env.players.seating import Opponents, Roster

BUSY_GAMES = 200_000  # From this many games on, it pays to compile the engine for the size of the table.
FEWEST_TABLES, MOST_TABLES = 2048, 16_384  # In one batch.
DECISIONS_AT_ONCE = 50_000_000  # Long games come in smaller batches, so that progress shows.


class SampledGames(NamedTuple):
    score: Score
    outcomes: Outcomes  # Of the first games, as many as were to be kept.
    decisions: int


def play_games(
    policy: Policy,
    opponents: Opponents,
    rules: Rules,
    games: int,
    seed: int = 0,
    position: int | None = None,
    progress: Progress = silent,
    watcher: Watcher | None = None,
    keep: int = 0,
) -> SampledGames:
    """Count `policy`'s wins. `watcher` is told of each of its turns, and the first `keep` outcomes are kept."""
    stage = read_stage(rules, None if position is None else {"dealer": rules.players - 1 - position})
    # A chart is played in compiled code, where a watcher would not see it.
    learner = FunctionPolicy(name_of(policy), policy.swap_probability) if watcher else policy
    roster, batch = Roster(rules.players, opponents, learner), None
    wins, decisions, outcomes = 0.0, 0, []
    for played, keys in _deals(games, _tables_at_once(rules), seed, progress, f"Sampling {name_of(policy)}"):
        if batch is None or len(keys) < len(batch.tables):
            batch = Batch(rules, len(keys), roster, watcher=watcher, busy=games >= BUSY_GAMES)
        batch.start(keys, stage)
        wins += float(batch.ledger.win_shares.sum())
        shares = batch.ledger.win_shares[: max(keep - played, 0)]
        outcomes.append(np.rint(np.divide(1, shares, out=np.zeros(len(shares)), where=shares > 0)).astype(np.uint8))
        decisions += int(batch.tables["turns"].sum())
    return SampledGames(wilson_score(wins, games), np.concatenate(outcomes), decisions)


def play_together(
    seats: Sequence[Policy], rules: Rules, games: int, seed: int = 0, progress: Progress = silent
) -> list[Score]:
    """Count every seat's wins, with one policy a seat. Each deal is played once from every rotation of the seats.

    A deal goes by position, so moving the dealer rotates the seats.
    """
    players, deals = rules.players, -(-games // rules.players)
    roster, wins = Roster(players, seats[1:], seats[0]), np.zeros(players)
    for _, keys in _deals(deals, max(_tables_at_once(rules) // players, 1), seed, progress, "Playing"):
        batch = Batch(rules, len(keys) * players, roster, to_the_end=True)
        for dealer, tables in enumerate(np.arange(len(keys) * players).reshape(players, -1)):
            batch.deal(np.tile(keys, players), read_stage(rules, {"dealer": dealer}), tables)
        batch.play(None)
        wins += batch.win_shares().sum(axis=0)
    return [wilson_score(float(won), deals * players) for won in wins]


def _deals(
    count: int, at_once: int, seed: int, progress: Progress, task: str
) -> Iterator[tuple[int, NDArray[np.uint64]]]:
    """The keys of `count` games in batches, each with the number of games before it."""
    generator = np.random.default_rng(seed)
    for played in range(0, count, at_once):
        progress(task, played / count)
        yield played, chance.new_keys(generator, min(at_once, count - played))
    progress(task, 1.0)


def _tables_at_once(rules: Rules) -> int:
    return min(max(games_for(rules, DECISIONS_AT_ONCE), FEWEST_TABLES), MOST_TABLES)
