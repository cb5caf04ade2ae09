"""The agents that are made anew for each table, such as `best` and `tuned`.

Each has one `Builtin` record. Other code reads that record's fields, and never tests for a particular word.
"""

from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Literal

from agents.baselines.charts import each_cutoff, table_of_thresholds
from agents.baselines.thresholds import threshold
from agents.exact.matchup import Matchup
from agents.policies.agent import Agent, agent_of, agent_without_a_seat
from agents.policies.lineup import Lineup, Odds
from chase_env import CardRule
from chase_env.game.memory import Memory
from chase_env.players.seating import DEFAULT_THRESHOLD

# The kinds of exact work. Each has its own limit on the size of the table.
#
#   chart        the win rate of a `CardRule`
#   policy       the win rate of any other policy
#   optimum      perfect play against each seating of a field
#   response     perfect play against known opponents
#   reading      perfect play against each seating of plain thresholds
#   risks        the chance of losing a round, for each action
#   values       the value of every situation
#   fixed point  an equilibrium
Job = Literal["chart", "policy", "optimum", "response", "reading", "risks", "values", "fixed point"]


@dataclass(frozen=True)
class Builtin:
    """A policy that is made anew for each table.

    Attributes:
        word: Its spec.
        help: What it is, in a few words.
        maker: The "module:function" that makes its policy from a `Matchup`.
        job: The exact work that making it takes, which limits its tables. With None, it can be made at any.
        memory: The memory that its observations must have.
        assumes_thresholds: Whether its default opponents are a hidden threshold, in place of threshold:6.
        meets_opponents: Whether it is computed for the opponents that it is scored against.
        uses_solver: Whether the solver chooses each of its actions. A student's use of it is then noted.
        may_mix: Whether it may swap with a chance between 0 and 1, which `--greedy` would change.
        is_best_if_fixed: Whether it is `best` against opponents who are not drawn from a field.
        is_perfect: Whether no player can win more.
        is_told_the_seating: Whether it knows who was drawn for each seat, as no real player does.
        as_ceiling: How results describe it, if headroom may be measured up to it.
    """

    word: str
    help: str
    maker: str
    job: Job | None = None
    memory: Memory | None = None
    assumes_thresholds: bool = False
    meets_opponents: bool = True
    uses_solver: bool = False
    may_mix: bool = False
    is_best_if_fixed: bool = False
    is_perfect: bool = False
    is_told_the_seating: bool = False
    as_ceiling: str | None = None

    def make(self, matchup: Matchup) -> Agent:
        policy = resolve_name(self.maker)(matchup)
        if self.is_told_the_seating:
            why = "it is told who sits where, so it only has a score; for one that can play, name memoryless"
            return agent_without_a_seat(self.word, why, policy, rules=matchup.rules)
        rules = None if isinstance(policy, CardRule) else matchup.rules  # A chart can play under any rules.
        return agent_of(policy, self.word, rules=rules).changed(partial(replace, memory=self.memory))

    def assumed_opponents(self) -> Lineup:
        """Return whom it is made for when it is itself an opponent, or when nobody is named."""
        if self.assumes_thresholds:
            return Lineup("field", tuple(each_cutoff(threshold)), Odds(draw="table"))
        return table_of_thresholds(DEFAULT_THRESHOLD)

    def against(self, seatings: int) -> "Builtin":
        """Return BEST if this agent is simply perfect play where there are so many seatings, and else this record."""
        return BEST if self.is_best_if_fixed and seatings == 1 else self

    @property
    def in_words(self) -> str:
        """What a sentence calls it, when it is the ceiling."""
        if self.is_the_optimum:
            return "perfect play"
        return "the oracle" if self.is_told_the_seating else f"{self.word} play"

    @property
    def is_the_optimum(self) -> bool:
        """Whether it is perfect play that a real player could match."""
        return self.is_perfect and not self.is_told_the_seating


BEST = Builtin(
    word="best",
    help="perfect play",
    maker="agents.exact.matchup:best",
    job="response",
    uses_solver=True,
    is_perfect=True,
    as_ceiling="perfect play",
)
MYOPIC = Builtin(
    word="myopic",
    help="playing each round as safely as possible",
    maker="agents.exact.matchup:myopic",
    job="risks",
    uses_solver=True,
    as_ceiling="in place of perfect play",
)
ORACLE = Builtin(
    word="oracle",
    help="a perfect player who is told how the others play",
    maker="agents.exact.matchup:oracle",
    job="optimum",
    uses_solver=True,
    is_best_if_fixed=True,
    is_perfect=True,
    is_told_the_seating=True,
    as_ceiling="a bound: it is told the seating",
)
BAYES = Builtin(
    word="bayes",
    help="a player who remembers the cards shown, and so reads hidden thresholds",
    maker="agents.baselines.bayes:Bayes",
    job="reading",
    memory="game",
    assumes_thresholds=True,
    uses_solver=True,
)
MEMORYLESS = Builtin(
    word="memoryless",
    help="the best play without memory that a search finds against a field",
    maker="agents.exact.matchup:memoryless",
    job="values",
    uses_solver=True,
    is_best_if_fixed=True,
)
EQUILIBRIUM = Builtin(
    word="equilibrium",
    help="play that nobody can exploit, if the whole table follows it",
    maker="agents.exact.matchup:equilibrium",
    job="fixed point",
    meets_opponents=False,
    uses_solver=True,
    may_mix=True,
)
TUNED = Builtin(
    word="tuned", help="the best informed cutoffs that a search finds", maker="agents.baselines.tuned:tune_cutoffs"
)

RECORDS = [
    BEST,
    MYOPIC,
    ORACLE,
    BAYES,
    MEMORYLESS,
    EQUILIBRIUM,
    TUNED,
]
BUILTINS = {builtin.word: builtin for builtin in RECORDS}


def builtin_of(entrant: Agent) -> Builtin | None:
    """Return the record of a word that is still to be solved, or of the agent that was made from one."""
    return BUILTINS[entrant.solved_as] if entrant.solved_as else None


def uses_solver(entrant: Agent) -> bool:
    builtin = builtin_of(entrant)
    return builtin is not None and builtin.uses_solver
