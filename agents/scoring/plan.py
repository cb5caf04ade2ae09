"""The plan: which scores are exact, which are sampled and from how many games, and what the ceiling is.

A plan depends only on the rules, the kind of opponents and the effort that was asked for. It does not depend on the
agents that will be scored, so no answer can depend on what was asked before it or beside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

from agents.exact.responses import ignores_counters
from agents.naming import either, option
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup, check_seats
from agents.scoring import limits
from agents.scoring.builtins import BEST, BUILTINS, MYOPIC, ORACLE, Builtin, builtin_of
from agents.scoring.limits import situation_count as situation_count
from agents.scoring.precision import FINEST, MAX_GAMES, MAX_PAIRED_GAMES, games_to_count
from agents.scoring.reach import Reach, reach_of, refuse
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.rules import whole_number
from chase_env.players.padding import fitted
from chase_env.players.play import chart_of

DEFAULT_GAMES = 100_000  # About ±0.25 points at five players.
PLAYERS_GAMES = 10_000
FIELD_FACTOR = 4
PLAYERS_TURNS = 200_000  # The most that a player takes by default. A game gives it up to players x counters.
YARDSTICK_DECISIONS = 60_000_000  # The most work for a sample that nobody asked for.

# How long `best` may take as the ceiling: about a second; the few seconds that a report can spare; as long as the
# exact score of any policy may take; or any time.
Patience = Literal["usual", "report", "while exact", "unlimited"]


class Effort(NamedTuple):
    """How the user wants agents to be scored."""

    position: int | None = None  # The agent's place in the first round. None is uniform.
    games: int | None = None  # If set, every agent is sampled, with this many games.
    seed: int = 0  # Fixes the deals of sampled games.
    patience: Patience = "usual"
    paired: bool = False  # Whether agents will be compared game by game.
    precision: float | None = None  # If set, sampling goes on until half of the interval's width is no more than this.


USUAL_EFFORT = Effort()


@dataclass(frozen=True)
class Plan(Reach):
    """How to score agents at one table. `make_plan` makes it, and a `Scorer` carries it out."""

    effort: Effort
    is_small: bool  # Whether any exact score or exploitability at a table of this size takes a few seconds at most.
    any_policy_is_exact: bool
    charts_are_quick: bool  # Whether a search can afford to score hundreds of charts exactly.
    has_quick_risks: bool  # Whether the risk of losing a round can be counted, without solving the game.
    solves_best: bool  # Whether perfect play is solved for even if no agent plays it.
    ceiling: Builtin | None  # What headroom is measured up to: `perfect`, or MYOPIC where that would take too long.

    @property
    def perfect(self) -> Builtin:
        return ORACLE.at(self)

    def plays_perfectly(self, entrant: Agent) -> bool:
        builtin = builtin_of(entrant)
        return builtin is not None and builtin.at(self) is self.perfect

    def is_exact(self, agent: Agent) -> bool:
        return self.effort.games is None and self.why_not_exact(agent) is None

    def why_not_exact(self, agent: Agent, job: str | None = None) -> str | None:
        """Name the limit that puts this agent's exact win rate out of reach, or return None if it is in reach."""
        if agent.why_only_games:
            return f"policy {agent.name} {agent.why_only_games}, and only games can score it"
        builtin = builtin_of(agent)
        if chart_of(agent.play) is not None:
            limit = self.against.chart
        elif ignores_counters(agent.play) or (builtin and builtin.at(self).as_ceiling):
            limit = self.against.best
        else:
            limit = self.against.policy
        job = job or f"the exact win rate of {agent.name}"
        return self.why_too_many_seatings(job) or limit.refusal(self.rules, job)

    def can_make(self, builtin: Builtin) -> bool:
        return builtin.why_out_of_reach(self) is None

    def why_no_ceiling(self) -> str:
        cheapest = MYOPIC if self.seatings == 1 else ORACLE
        unless = " unless it is asked for" if self.can_make(self.perfect) else ""
        return cheapest.why_out_of_reach(self) or f"perfect play is too costly to solve for at this table{unless}"

    def sampled_games(self, *agents: Agent) -> int:
        """Count the most games that these agents play. Players, who play one game at a time, get fewer."""
        if self.effort.games or not any(agent.is_player for agent in agents):
            return self.effort.games or DEFAULT_GAMES
        # Not knowing the seating adds regret that no agent can avoid, and with it noise.
        wanted = PLAYERS_GAMES * (FIELD_FACTOR if self.seatings > 1 and self.solves_best else 1)
        return min(wanted, PLAYERS_TURNS // (self.rules.players * self.rules.counters))

    def yardstick_games(self, *agents: Agent) -> int:
        """Count the games of a sample that the user did not ask for, such as a threshold's. Long games get fewer."""
        return min(self.sampled_games(*agents), games_for(self.rules, YARDSTICK_DECISIONS))

    @property
    def samples_regret(self) -> bool:
        """Whether a sample measures what the agent's choices gave away, which is far sharper than counting wins."""
        return self.effort.games is None and self.solves_best


def make_plan(rules: Rules, lineup: Lineup, effort: Effort = USUAL_EFFORT, entrants: Sequence[Agent] = ()) -> Plan:
    """Plan the scores, and refuse any opponent or entrant that cannot be seated. Nothing is solved or played yet."""
    check_seats(lineup.seating, lineup.members, rules.players)
    _check_effort(effort, rules)
    plan = _plan(reach_of(rules, lineup), effort)
    for opponent in lineup.members:
        builtin = builtin_of(opponent)
        _require_seat(opponent, reach_of(rules, builtin.assumed_opponents()) if builtin else plan)
    for entrant in entrants:
        _require_seat(entrant, plan)
        if effort.precision and not plan.solves_best and not entrant.is_unsolved and not plan.is_exact(entrant):
            games_to_count(1 / rules.players, effort.precision)
    return plan


def _plan(reach: Reach, effort: Effort) -> Plan:
    rules = reach.rules
    perfect = ORACLE.at(reach)
    too_many = reach.why_too_many_seatings(perfect.word)
    is_small = limits.FEW_SECONDS.allows(rules)
    any_policy_is_exact = not too_many and reach.against.policy.allows(rules)
    are_few = reach.seatings == 1 or reach.seatings * situation_count(rules) <= limits.FEW_SEATED_SITUATIONS
    is_quick = not too_many and reach.against.ceiling.allows(rules) and (are_few or reach.opponents != "policies")
    if effort.patience == "unlimited":
        refuse(perfect.why_out_of_reach(reach))
    is_worth_the_wait = {
        "usual": False,
        "report": is_small and are_few and not perfect.why_out_of_reach(reach),
        "while exact": any_policy_is_exact,
        "unlimited": True,
    }
    sharpens = effort.precision is not None and not perfect.why_out_of_reach(reach)  # It lets regret be sampled.
    solves_best = is_quick or is_worth_the_wait[effort.patience] or sharpens
    can_count = not reach.not_counted or rules.players <= reach.against.ceiling.most_players(rules)
    has_quick_risks = reach.opponents == "threshold" and reach.seatings == 1 and can_count
    # With `games`, the user asked for a quick sample, so `best` is the ceiling only where it can be counted.
    if solves_best and (effort.games is None or has_quick_risks or effort.patience != "usual"):
        ceiling: Builtin | None = perfect
    else:
        ceiling = MYOPIC if has_quick_risks else None
    are_quick_charts = reach.opponents != "policies" and (are_few or reach.opponents != "charts by seat")
    return Plan(
        **vars(reach),
        effort=effort,
        is_small=is_small,
        any_policy_is_exact=any_policy_is_exact,
        charts_are_quick=is_quick and are_quick_charts,
        has_quick_risks=has_quick_risks,
        solves_best=solves_best,
        ceiling=ceiling,
    )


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


def _require_seat(entrant: Agent, solved_at: Reach) -> None:
    if entrant.is_unsolved:
        refuse(BUILTINS[entrant.name].why_out_of_reach(solved_at))
    else:
        entrant.require_seat()
        fitted(entrant.play, solved_at.rules.players)


def require_best_response(rules: Rules, lineup: Lineup, job: str) -> None:
    refuse(BEST.why_out_of_reach(reach_of(rules, lineup), job))


def check_position(position: int | None, rules: Rules) -> None:
    if position is not None:
        whole_number("position", position, 0, rules.players - 1)


def games_for(rules: Rules, decisions: int) -> int:
    """Count the games that hold about this many decisions. A game has about players x counters rounds."""
    return min(max(decisions // (rules.players**2 * rules.counters), 100), DEFAULT_GAMES)
