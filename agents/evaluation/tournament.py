"""Agents against each other: each at a table of each, or all at one table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agents.evaluation.judge import Judge
from agents.evaluation.sampling import DEFAULT_GAMES, SampledGames, Score, check_sampling, tables_at_once
from agents.exact import limits
from agents.loading import load_policy
from agents.policies.probe import held_to_their_answers
from agents.progress import Progress, silent
from agents.specs import RESPONSES, parse_spec
from chase_env import Policy, Rules
from chase_env.environments.batch import Batch
from chase_env.game import chance
from chase_env.game.staging import read_stage
from chase_env.players.padding import fitted
from chase_env.players.policy import name_of
from chase_env.players.seating import Roster


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    scores: list[list[Score]]  # [agent][opponents]
    exploitabilities: list[float | None]  # None where it is too costly.


def round_robin(
    specs: Sequence[str], rules: Rules, games: int | None = None, seed: int = 0, progress: Progress = silent
) -> Matrix:
    """Each cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` answers each column anew."""
    policies = [load_policy(spec, rules, progress=progress) for spec in specs]
    responds = [parse_spec(spec).text in RESPONSES for spec in specs]
    columns, exploitabilities = [], []
    for opponents in policies:
        judge = Judge(rules, opponents, None, games, seed, progress)
        rows = zip(specs, policies, responds, strict=True)
        columns.append(judge.scores([judge.load(spec) if anew else policy for spec, policy, anew in rows]))
        exploitabilities.append(
            judge.solver.exploitability() if judge.has_optimum or limits.QUICK.allows(rules) else None
        )
    scores = [list(row) for row in zip(*columns, strict=True)]
    return Matrix([name_of(policy) for policy in policies], scores, exploitabilities)


def mixed_table(
    seats: Sequence[Policy], rules: Rules, games: int | None = None, seed: int = 0, progress: Progress = silent
) -> list[Score]:
    """One policy a seat, in the order of play. Each deal is played once from every rotation of the seats."""
    deals = -(-(games or DEFAULT_GAMES) // rules.players)
    with held_to_their_answers(seats, rules):
        return _rotations(seats, rules, deals, seed, progress)


def _rotations(seats: Sequence[Policy], rules: Rules, deals: int, seed: int, progress: Progress) -> list[Score]:
    """A deal goes by position, so moving the dealer rotates the seats. All rotations share each call of a policy."""
    players = rules.players
    check_sampling(rules, deals, seed)
    roster = Roster(players, seats[1:], fitted(seats[0], players))
    generator, wins = np.random.default_rng(seed), np.zeros(players)
    at_once = max(tables_at_once(rules) // players, 1)
    for played in range(0, deals, at_once):
        progress("Playing", played / deals)
        keys = np.tile(chance.new_keys(generator, min(at_once, deals - played)), players)
        batch = Batch(rules, len(keys), roster, to_the_end=True)
        for dealer, tables in enumerate(np.arange(len(keys)).reshape(players, -1)):
            batch.deal(keys, read_stage(rules, {"dealer": dealer}), tables)
        batch.play(None)
        wins += batch.win_shares().sum(axis=0)
    progress("Playing", 1.0)
    return [SampledGames(float(won), deals * players).score() for won in wins]
