"""The specs that depend on the table, with one record for each. Other code asks the record, and never the word."""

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

# The exact jobs, each with its own limit: the win rate of a "chart", or of any "policy"; perfect play against each
# seating ("optimum"), against known opponents ("response") or against plain thresholds ("reading"); the "risks" of
# losing a round; the "values" of every situation; and an equilibrium ("fixed point").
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
        assumes_thresholds: Whether, if it is told no opponents, it expects a hidden threshold and not threshold:6.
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
        """Return the record that stands for it, where there are so many ways to fill the other seats."""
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
    "best",
    "perfect play",
    "agents.exact.matchup:best",
    "response",
    uses_solver=True,
    is_perfect=True,
    as_ceiling="perfect play",
)
MYOPIC = Builtin(
    "myopic",
    "playing each round as safely as possible",
    "agents.exact.matchup:myopic",
    "risks",
    uses_solver=True,
    as_ceiling="in place of perfect play",
)
ORACLE = Builtin(
    "oracle",
    "a perfect player who is told how the others play",
    "agents.exact.matchup:oracle",
    "optimum",
    uses_solver=True,
    is_best_if_fixed=True,
    is_perfect=True,
    is_told_the_seating=True,
    as_ceiling="a bound: it is told the seating",
)
BAYES = Builtin(
    "bayes",
    "a player who remembers the cards shown, and so reads hidden thresholds",
    "agents.baselines.bayes:Bayes",
    "reading",
    memory="game",
    assumes_thresholds=True,
    uses_solver=True,
)
MEMORYLESS = Builtin(
    "memoryless",
    "the best play without memory that a search finds against a field",
    "agents.exact.matchup:memoryless",
    "values",
    uses_solver=True,
    is_best_if_fixed=True,
)
EQUILIBRIUM = Builtin(
    "equilibrium",
    "play that nobody can exploit, if the whole table follows it",
    "agents.exact.matchup:equilibrium",
    "fixed point",
    meets_opponents=False,
    uses_solver=True,
    may_mix=True,
)
TUNED = Builtin("tuned", "the best informed cutoffs that a search finds", "agents.baselines.tuned:tune_cutoffs")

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
