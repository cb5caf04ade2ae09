"""Agents against each other: each at a table of each, or all at one table."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.evaluation.judge import Judge
from agents.evaluation.sampling import DEFAULT_GAMES, Score, Tally, play_games
from agents.exact import limits
from agents.loading import load_policy
from agents.policies.probe import held_to_their_answers
from agents.progress import Progress, silent
from agents.specs import RESPONSES, parse_spec
from chase_env import Policy, Rules
from chase_env.policy import name_of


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
        exploitabilities.append(judge.key.exploitability() if judge.has_optimum or limits.QUICK.allows(rules) else None)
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
    players, scores = rules.players, []
    for seat, policy in enumerate(seats):
        # A game is fixed by its seed and by who has which position, so these are the same games for every seat.
        others = [*seats[seat + 1 :], *seats[:seat]]
        wins = 0.0
        for position in range(players):
            progress("Playing", (seat + position / players) / players)
            wins += play_games(policy, others, rules, deals, seed, position).wins
        scores.append(Tally(wins, deals * players).score())
    return scores
