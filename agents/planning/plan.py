"""The plan: which scores are exact, which are sampled and from how many games, and what the ceiling is.

A plan depends only on the rules, the kind of opponents and the effort that was asked for. It does not know which
agents will be scored, so no answer can depend on what was asked before it or beside it.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from agents.exact.counting.risks import why_not_counted
from agents.exact.responses import Response
from agents.exact.round_solvers import are_alike, common_cutoffs
from agents.planning import limits
from agents.planning.limits import TooLargeError
from agents.planning.limits import situation_count as situation_count
from agents.policies.agent import Agent, Entrant
from agents.policies.lineup import Lineup, check_seats
from chase_env import Rules
from chase_env.game import chance
from chase_env.game.rules import whole_number
from chase_env.players.policy import chart_of

DEFAULT_GAMES = 100_000  # About ±0.25 points at five players.
PLAYERS_GAMES = 10_000
FIELD_FACTOR = 4
MAX_GAMES = 10**9
MAX_PAIRED_GAMES = 10**8  # A comparison keeps a byte for each agent's result in each game.
YARDSTICK_DECISIONS = 60_000_000  # The most work for a sample that nobody asked for.

# How long `best` may take as the ceiling: about a second, the few seconds that a report can spare, or any time.
Patience = Literal["usual", "report", "unlimited"]


@dataclass(frozen=True)
class Plan:
    """How to score agents at one table. `make_plan` makes it, and a `Table` carries it out."""

    rules: Rules
    opponents: str  # Their kind: a key of `limits.AGAINST`.
    seatings: int  # The ways to fill the other seats. `opponents` is the kind of the costliest.
    not_counted: str | None  # Why risks cannot be counted against these thresholds. See `why_not_counted`.
    has_plain_thresholds: bool  # Whether each opponent has one cutoff, however many players are left.
    is_small: bool  # Whether any exact score or exploitability at a table of this size takes a few seconds at most.
    any_policy_is_exact: bool
    charts_are_quick: bool  # Whether a search can afford to score hundreds of charts exactly.
    has_quick_risks: bool  # Whether the risk of losing a round can be counted, without solving the game.
    solves_best: bool  # Whether perfect play is solved for even if no agent plays it.
    ceiling: str | None  # What headroom is measured up to: `perfect`, or "myopic" where that would take too long.
    position: int | None  # The agent's place in the first round. None is uniform.
    games: int | None  # If set, every agent is sampled, with this many games.
    seed: int  # Fixes the deals of sampled games.
    paired: bool  # Whether agents will be compared game by game.

    @property
    def perfect(self) -> str:
        """The word for perfect play here."""
        return "best" if self.seatings == 1 else "oracle"

    def plays_perfectly(self, agent: Agent) -> bool:
        """Against one seating, the three words are one policy."""
        return agent.solved_as in (("best", "oracle", "memoryless") if self.seatings == 1 else ("oracle",))

    def is_exact(self, agent: Agent) -> bool:
        return self.games is None and self.why_not_exact(agent) is None

    def why_not_exact(self, agent: Agent, job: str | None = None) -> str | None:
        """The limit that puts this agent's exact win rate out of reach, or None if it is in reach."""
        plays, against = agent.plays, limits.AGAINST[self.opponents]
        if agent.why_only_games:
            return f"policy {agent.name} {agent.why_only_games}, and only games can score it"
        if chart_of(plays) is not None:
            limit = against.chart
        elif self.plays_perfectly(agent) or agent.solved_as == "myopic" or _ignores_counters(plays):
            limit = against.best
        else:
            limit = against.policy
        job = job or f"the exact win rate of {agent.name}"
        return _too_many_seatings(self.rules, self.seatings, job) or limit.refusal(self.rules, job)

    def why_not_solved(self, word: str, job: str | None = None) -> str | None:
        """Why the solved spec `word` is out of reach, or None if it is in reach."""
        if word == "bayes":
            if not self.has_plain_thresholds:
                return "bayes can only read plain thresholds, such as --field thresholds; name memoryless or oracle"
            return self.why_not_solved(self.perfect, job or word)
        if self.seatings > 1 and word not in ("tuned", "equilibrium"):
            return self._why_not_against_a_field(word, job or word)
        if word == "tuned" or (word == "myopic" and self.opponents == "threshold" and not self.not_counted):
            return None
        limit = limits.EQUILIBRIUM if word == "equilibrium" else limits.AGAINST[self.opponents].best
        if word == "myopic" and self.not_counted:
            limit = replace(limit, states=inf, where=self.not_counted)
        return limit.refusal(self.rules, job or word)

    def _why_not_against_a_field(self, word: str, job: str) -> str | None:
        if word in ("best", "myopic"):
            return (
                f"{job} cannot be computed against a field, because who sits where is hidden; name oracle, which is "
                "told the seating and so is a bound, or memoryless, which plays on the observation alone"
            )
        if word == "memoryless":
            return why_no_values(self, job)
        too_many = _too_many_seatings(self.rules, self.seatings, job)
        return too_many or limits.AGAINST[self.opponents].best.refusal(self.rules, job)

    def require(self, word: str, job: str | None = None) -> None:
        refuse(self.why_not_solved(word, job))

    def sampled_games(self, *agents: Agent) -> int:
        """The most games that these agents play. Players, who play one game at a time, get fewer."""
        if self.games or not any(agent.is_player for agent in agents):
            return self.games or DEFAULT_GAMES
        # Not knowing the seating adds regret that no agent can avoid, and with it noise.
        return PLAYERS_GAMES * (FIELD_FACTOR if self.seatings > 1 and self.solves_best else 1)

    def yardstick_games(self, *agents: Agent) -> int:
        """The same for a sample that nobody asked for. Long games get fewer."""
        return min(self.sampled_games(*agents), games_for(self.rules, YARDSTICK_DECISIONS))

    @property
    def samples_regret(self) -> bool:
        """Whether a sample measures what the agent's choices gave away, which is far sharper than counting wins."""
        return self.games is None and self.solves_best


def make_plan(
    rules: Rules,
    lineup: Lineup[Entrant],
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
    patience: Patience = "usual",
    paired: bool = False,
) -> Plan:
    """Check a question, and plan its answer. Nothing is solved, and no policy is asked anything."""
    check_seats(lineup.seating, lineup.members, rules.players)
    chance.check_seed(seed)
    if games is not None:
        whole_number(
            "in a comparison, games" if paired else "games", games, 1, MAX_PAIRED_GAMES if paired else MAX_GAMES
        )
    check_position(position, rules)
    opponents, seatings, not_counted = _sort_opponents(lineup, rules)
    against, is_small = limits.AGAINST[opponents], limits.FEW_SECONDS.allows(rules)
    perfect = "best" if seatings == 1 else "oracle"
    too_many = _too_many_seatings(rules, seatings, perfect)
    if patience == "unlimited":
        refuse(too_many or against.best.refusal(rules, perfect))
    are_few = seatings == 1 or seatings * situation_count(rules) <= limits.FEW_SEATED_SITUATIONS
    is_quick = not too_many and against.ceiling.allows(rules) and (are_few or opponents != "policies")
    solves_best = (
        is_quick or patience == "unlimited" or (patience == "report" and is_small and are_few and not too_many)
    )
    few_players = rules.players <= against.ceiling.most_players(rules)
    has_quick_risks = opponents == "threshold" and seatings == 1 and (not not_counted or few_players)
    # With `games`, the user asked for a quick sample, so `best` is the ceiling only where it can be counted.
    best_is_ceiling = solves_best and (games is None or has_quick_risks or patience != "usual")
    return Plan(
        rules=rules,
        opponents=opponents,
        seatings=seatings,
        not_counted=not_counted,
        has_plain_thresholds=all(_is_a_plain_threshold(member, rules) for member in lineup.chances()),
        is_small=is_small,
        any_policy_is_exact=not too_many and against.policy.allows(rules),
        charts_are_quick=is_quick and opponents != "policies" and (are_few or opponents != "charts by seat"),
        has_quick_risks=has_quick_risks,
        solves_best=solves_best,
        ceiling=perfect if best_is_ceiling else "myopic" if has_quick_risks else None,
        position=position,
        games=games,
        seed=seed,
        paired=paired,
    )


def _sort_opponents(lineup: Lineup[Entrant], rules: Rules) -> tuple[str, int, str | None]:
    """A plan's `opponents`, `seatings` and `not_counted`. A word that is not solved yet counts as any policy."""
    policies: list[Any] = [member.plays if isinstance(member, Agent) else member for member in lineup.chances()]
    seatings = lineup.seating_count(rules.players)
    tables_are_alike = are_alike(policies) or (lineup.seating == "field" and seatings == len(policies))
    cutoffs = [common_cutoffs([policy], rules.players) for policy in policies]
    if tables_are_alike and all(cutoffs):
        return "threshold", seatings, why_not_counted(rules, cutoffs[0] or ())
    if any(chart_of(policy) is None for policy in policies):
        return "policies", seatings, None
    return "chart" if tables_are_alike else "charts by seat", seatings, None


def _is_a_plain_threshold(member: Entrant, rules: Rules) -> bool:
    cutoffs = (
        common_cutoffs([member.policy], rules.players) if isinstance(member, Agent) and not member.is_player else None
    )
    return cutoffs is not None and len(set(cutoffs[2:])) == 1


def _ignores_counters(policy: object) -> bool:
    return type(policy) is Response and policy.ignores_counters


def _too_many_seatings(rules: Rules, seatings: int, job: str) -> str | None:
    if seatings <= (most := limits.most_seatings(rules)):
        return None
    count = f"{seatings:,}" if seatings < 10**9 else "over a billion"
    return (
        f"at this table, {job} against a field is limited to {most} ways to seat it, and this one has {count}; "
        f"name fewer members, or let one draw fill the table"
    )


def why_no_ceiling(plan: Plan) -> str:
    unless = "" if plan.why_not_solved(plan.perfect) else " unless it is asked for"
    cheapest = "myopic" if plan.seatings == 1 else "oracle"
    return plan.why_not_solved(cheapest) or f"perfect play is too costly to solve for at this table{unless}"


def why_no_values(plan: Plan, job: str) -> str | None:
    """Why a job that needs every situation of the game is out of reach, or None if it is in reach."""
    too_many = _too_many_seatings(plan.rules, plan.seatings, job)
    too_large = too_many or limits.AGAINST[plan.opponents].policy.refusal(plan.rules, job)
    if plan.opponents == "policies" or plan.seatings > 1:  # These need a gigabyte or more beside the values.
        return too_large or limits.CROWDED_VALUES.refusal(plan.rules, job)
    return too_large


def why_no_table(plan: Plan, kinds: int) -> str | None:
    """The same for a transition table, if a player tells apart `kinds` or more turns in each place."""
    if plan.seatings > 1:
        return (
            "a transition table cannot be computed against a field, whose hidden seating is in no state; name the seats"
        )
    places = limits.place_counts(plan.rules)
    transitions = sum(2 * count * kinds**2 * (survivors - 1) for survivors, count in places.items())
    too_large = why_no_transitions(kinds * sum(places.values()), transitions, "at least")
    return too_large or why_no_values(plan, "a transition table")


def check_position(position: int | None, rules: Rules) -> None:
    if position is not None:
        whole_number("position", position, 0, rules.players - 1)


def games_for(rules: Rules, decisions: int) -> int:
    """How many games hold about this many decisions. A game has about players x counters rounds."""
    return min(max(decisions // (rules.players**2 * rules.counters), 100), DEFAULT_GAMES)


def why_no_transitions(states: int, transitions: int, bound: str = "up to") -> str | None:
    """Why a transition table of this size is not made, or None if it is."""
    if transitions <= limits.MOST_TRANSITIONS:
        return None
    return (
        f"P would have {bound} {states:,} states and {transitions:,} transitions, and the limit is "
        f"{limits.MOST_TRANSITIONS:,} transitions; lower players or counters, or give features with fewer values"
    )


def why_not_tabulated(rules: Rules) -> str | None:
    """Why a policy cannot be stored as its answer in every situation of this table, or None if it can."""
    return limits.TABULATED.refusal(rules, "writing out a policy")


def tabulates_other_rules(rules: Rules) -> bool:
    """Whether a stored policy also gets answers for other house rules. In larger rounds there is no room for them."""
    return not limits.kings_are_shown(rules)


def refuse(reason: str | None) -> None:
    """Raise a limit's refusal, if there is one."""
    if reason:
        raise TooLargeError(reason)
