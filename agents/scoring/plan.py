"""The plan: which jobs are in reach, which scores are exact, how many games a sample has, and what the ceiling is.

A plan depends only on the rules, the kind of opponents and the effort that was asked for. It does not depend on the
agents that will be scored, so no answer can depend on what was asked before it or beside it.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from numbers import Real
from typing import NamedTuple

from agents.exact.counting.risks import why_not_counted
from agents.exact.responses import ignores_counters
from agents.exact.round_solvers import are_alike, common_cutoffs
from agents.naming import either, option
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup, check_seats
from agents.scoring import limits
from agents.scoring.builtins import BUILTINS, MYOPIC, ORACLE, Builtin, Job, builtin_of
from agents.scoring.limits import refuse, situation_count
from agents.scoring.precision import FINEST, MAX_GAMES, MAX_PAIRED_GAMES, games_to_count
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.rules import whole_number
from chase_env.players.padding import fitted
from chase_env.players.play import chart_of

DEFAULT_GAMES = 100_000  # About ±0.25 points at five players.
PLAYERS_GAMES = 10_000  # For a `Player`, which is slow because it plays one game at a time.
FIELD_FACTOR = 4  # Against a field, a player plays this many times as many games.
PLAYERS_TURNS = 200_000  # The most that a player takes by default. A game gives it up to players x counters.
YARDSTICK_DECISIONS = 60_000_000  # The most work for a sample that nobody asked for.


class Effort(NamedTuple):
    """How the user wants agents to be scored."""

    position: int | None = None  # The agent's place in the first round. None is uniform.
    games: int | None = None  # If set, every agent is sampled, with this many games.
    seed: int = 0  # Fixes the deals of sampled games.
    solve_best: bool = False  # Whether to solve for perfect play even where that takes more than about a second.
    paired: bool = False  # Whether agents will be compared game by game.
    asks_again: bool = False  # Whether agents will be studied too, so that their answers are worth keeping.
    precision: float | None = None  # If set, sampling goes on until half of the interval's width is no more than this.


USUAL_EFFORT = Effort()


class ScoringPlan:
    """How to score agents at one table. A `Scorer` carries it out.

    Attributes:
        seatings: The ways to fill the other seats.
        opponents: The kind of the costliest seating, which is a key of `limits.AGAINST`.
        perfect: What perfect play is called here: `best`, or against a field `oracle`.
        is_small: Whether any exact score or exploitability at a table of this size takes a few seconds at most.
        best_takes_seconds: Whether perfect play is quick enough for a job that is slow anyway, such as a report.
        charts_are_quick: Whether a search can afford to score hundreds of charts exactly.
        has_quick_risks: Whether the risk of losing a round can be counted, without solving the game.
        solves_best: Whether perfect play is solved for even if no agent plays it.
        samples_regret: Whether a sample measures what an agent's choices gave away, and does not only count wins.
        ceiling: What headroom is measured up to: `perfect`, or MYOPIC where that would take too long.
    """

    def __init__(self, rules: Rules, lineup: Lineup, effort: Effort = USUAL_EFFORT) -> None:
        check_seats(lineup.seating, lineup.members, rules.players)
        _check_effort(effort, rules)
        self.rules = rules
        self.effort = effort
        self.seatings = lineup.seating_count(rules.players)
        self._cutoffs = [common_cutoffs([member.play], rules.players) for member in lineup.chances()]
        self.opponents = _kind_of(lineup, self.seatings, all(self._cutoffs))
        self._not_counted = why_not_counted(rules, self._cutoffs[0] or ()) if self.opponents == "threshold" else None
        self.perfect = ORACLE.against(self.seatings)
        why_no_best = self.why_not_made(self.perfect)
        refuse(why_no_best if effort.solve_best else None)

        default = limits.AGAINST[self.opponents].ceiling
        are_few = self.seatings == 1 or self.seatings * situation_count(rules) <= limits.FEW_SEATED_SITUATIONS
        is_quick = not why_no_best and default.allows(rules) and (are_few or self.opponents != "policies")
        can_count = not self._not_counted or rules.players <= default.most_players(rules)
        self.is_small = limits.FEW_SECONDS.allows(rules)
        self.any_policy_is_exact = not self.why_not("policy", "a score")
        self.best_takes_seconds = self.is_small and are_few and not why_no_best
        self.charts_are_quick = (
            is_quick and self.opponents != "policies" and (are_few or self.opponents != "charts by seat")
        )
        self.has_quick_risks = self.opponents == "threshold" and self.seatings == 1 and can_count
        self.solves_best = is_quick or effort.solve_best or (effort.precision is not None and not why_no_best)
        self.samples_regret = self.solves_best and effort.games is None
        self.ceiling: Builtin | None = MYOPIC if self.has_quick_risks else None
        # With `games`, the user asked for a quick sample, so `best` is the ceiling only where it can be counted.
        if self.samples_regret or effort.solve_best or (self.solves_best and self.has_quick_risks):
            self.ceiling = self.perfect

    def why_not(self, job: Job, name: str) -> str | None:
        """Name the limit that puts a job out of reach, or return None. `name` is what the message calls the work."""
        if job == "fixed point":
            return limits.EQUILIBRIUM.refusal(self.rules, name)
        if job == "reading" and not all(map(_is_one_cutoff, self._cutoffs)):
            return f"{name} can only read plain thresholds, such as --field thresholds; name memoryless or oracle"
        if self.opponents == "remembering":
            return f"{name} cannot be computed against opponents who remember"
        if job in ("response", "risks") and self.seatings > 1:
            return (
                f"{name} cannot be computed against a field, because who sits where is hidden; name oracle, which is "
                "told the seating and so is a bound, or memoryless, which plays on the observation alone"
            )
        if self.seatings > (most := limits.most_seatings(self.rules)):
            count = f"{self.seatings:,}" if self.seatings < 10**9 else "over a billion"
            return (
                f"at this table, {name} against a field is limited to {most} ways to seat it, and this one has "
                f"{count}; name fewer members, or let one draw fill the table"
            )
        against = limits.AGAINST[self.opponents]
        limit = {"chart": against.chart, "policy": against.policy, "values": against.policy}.get(job, against.best)
        if job == "risks" and self.opponents == "threshold":  # Counting serves any size, unless a rule prevents it.
            if not self._not_counted:
                return None
            limit = replace(limit, states=inf, where=self._not_counted)
        if job == "values" and (self.opponents == "policies" or self.seatings > 1):
            limit = limits.CROWDED_VALUES  # These need a gigabyte or more beside the values.
        return limit.refusal(self.rules, name)

    def why_not_made(self, builtin: Builtin) -> str | None:
        if self.overlooks_opponents(builtin):
            return ScoringPlan(self.rules, builtin.assumed_opponents()).why_not_made(builtin)
        job = builtin.against(self.seatings).job
        return self.why_not(job, builtin.word) if job else None

    def can_make(self, builtin: Builtin) -> bool:
        return self.why_not_made(builtin) is None

    def overlooks_opponents(self, builtin: Builtin) -> bool:
        """Tell whether the agent must be made for its default opponents, as `bayes` must if the real ones remember."""
        return builtin.assumes_thresholds and self.opponents == "remembering"

    def plays_perfectly(self, agent: Agent) -> bool:
        builtin = builtin_of(agent)
        return builtin is not None and builtin.against(self.seatings) is self.perfect

    def is_exact(self, agent: Agent) -> bool:
        return self.effort.games is None and self.why_not_exact(agent) is None

    def why_not_exact(self, agent: Agent, name: str | None = None) -> str | None:
        """Name the limit that puts this agent's exact win rate out of reach, or return None if it is in reach."""
        if agent.why_only_games:
            return f"policy {agent.name} {agent.why_only_games}, and only games can score it"
        builtin = builtin_of(agent)
        is_a_response = ignores_counters(agent.play) or (builtin and builtin.against(self.seatings).as_ceiling)
        job: Job = "policy"
        if chart_of(agent.play) is not None:
            job = "chart"
        elif is_a_response:
            job = "optimum"
        return self.why_not(job, name or f"the exact win rate of {agent.name}")

    def why_no_ceiling(self) -> str:
        unless = " unless it is asked for" if self.can_make(self.perfect) else ""
        too_costly = f"perfect play is too costly to solve for at this table{unless}"
        return self.why_not_made(MYOPIC if self.seatings == 1 else ORACLE) or too_costly

    def sampled_games(self, *agents: Agent) -> int:
        """Count the most games that these agents play. Players, who play one game at a time, get fewer."""
        if self.effort.games:
            return self.effort.games
        if not any(agent.is_player for agent in agents):
            return DEFAULT_GAMES
        # Not knowing the seating adds regret that no agent can avoid, and with it noise.
        wanted = PLAYERS_GAMES * (FIELD_FACTOR if self.seatings > 1 and self.solves_best else 1)
        return min(wanted, PLAYERS_TURNS // (self.rules.players * self.rules.counters))

    def yardstick_games(self, *agents: Agent) -> int:
        """Count the games of a sample that the user did not ask for, such as a threshold's. Long games get fewer."""
        return min(self.sampled_games(*agents), games_for(self.rules, YARDSTICK_DECISIONS))


def make_plan(rules: Rules, lineup: Lineup, effort: Effort = USUAL_EFFORT, agents: Sequence[Agent] = ()) -> ScoringPlan:
    """Plan the scores, and refuse any opponent or agent that cannot be seated. Nothing is solved or played yet."""
    plan = ScoringPlan(rules, lineup, effort)
    for opponent in lineup.members:
        builtin = builtin_of(opponent)
        _require_seat(opponent, ScoringPlan(rules, builtin.assumed_opponents()) if builtin else plan)
    for agent in agents:
        _require_seat(agent, plan)
        if effort.precision and not plan.solves_best and not agent.is_unsolved and not plan.is_exact(agent):
            games_to_count(1 / rules.players, effort.precision)
    return plan


def _kind_of(lineup: Lineup, seatings: int, are_thresholds: bool) -> str:
    """Sort the opponents into a row of the limits. A word that is not solved yet counts as any policy."""
    plays = [member.play for member in lineup.chances()]
    tables_are_alike = are_alike(plays) or (lineup.seating == "field" and seatings == len(plays))
    if any(play.remembers for play in plays):
        return "remembering"
    if any(chart_of(play) is None for play in plays):
        return "policies"
    if not tables_are_alike:
        return "charts by seat"
    return "threshold" if are_thresholds else "chart"


def _is_one_cutoff(cutoffs: Sequence[int] | None) -> bool:
    """Tell whether a threshold's cutoffs, which are listed by the number of survivors, are the same from two up."""
    return cutoffs is not None and len(set(cutoffs[2:])) == 1


def _check_effort(effort: Effort, rules: Rules) -> None:
    chance.check_seed(effort.seed)
    if effort.games is not None and effort.paired:
        whole_number("in a comparison, games", effort.games, 1, MAX_PAIRED_GAMES)
    elif effort.games is not None:
        whole_number("games", effort.games, 1, MAX_GAMES)
    check_position(effort.position, rules)
    if (precision := effort.precision) is None:
        return
    if effort.games is not None:
        raise InputError(f"{option('games')} and {option('precision')} both say how long to sample; give one of them")
    if isinstance(precision, bool) or not isinstance(precision, Real) or not FINEST <= precision <= 0.5:
        wanted = either(f"{FINEST:f} to 0.5, as in 0.0001", f"{100 * FINEST:g} to 50 points, as in 0.01")
        raise InputError(f"{option('precision')} must be {wanted}; a finer one would pass the limit on games")


def _require_seat(agent: Agent, plan: ScoringPlan) -> None:
    if agent.is_unsolved:
        refuse(plan.why_not_made(BUILTINS[agent.name]))
    else:
        agent.require_seat()
        fitted(agent.play, plan.rules.players)


def why_no_exploitability(agent: Agent, rules: Rules) -> str | None:
    """Say why perfect play cannot be computed against a table of this agent."""
    why = "only has a score" if agent.only_has_a_score else agent.why_only_games
    if why:
        return f"exploitability is for an agent that depends on the observation alone, and {agent.name} {why}"
    return ScoringPlan(rules, Lineup("alike", (agent,))).why_not("response", "exploitability")


def check_position(position: int | None, rules: Rules) -> None:
    if position is not None:
        whole_number("position", position, 0, rules.players - 1)


def games_for(rules: Rules, decisions: int) -> int:
    """Count the games that hold about this many decisions. A game has about players x counters rounds."""
    return min(max(decisions // (rules.players**2 * rules.counters), 100), DEFAULT_GAMES)
