"""The plan: which scores are exact, which are sampled and from how many games, and what the ceiling is.

A plan depends only on the rules, the kind of opponents and the effort that was asked for. It does not know which
agents will be scored, so no answer can depend on what was asked before it or beside it.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from agents.exact.counting.risks import why_not_counted
from agents.exact.round_solvers import are_alike, common_cutoffs
from agents.planning import limits
from agents.planning.limits import TooLargeError
from agents.policies.agent import Agent, Lineup, check_seats
from chase_env import Rules
from chase_env.game import chance
from chase_env.game.rules import whole_number
from chase_env.players.policy import chart_of

DEFAULT_GAMES = 100_000  # About ±0.25 points at five players.
SEQUENTIAL_GAMES = 10_000
MAX_GAMES = 10**9
MAX_PAIRED_GAMES = 10**8  # A comparison keeps a byte for each agent's result in each game.
YARDSTICK_DECISIONS = 60_000_000  # The most work for a sample that nobody asked for.
TINY_GAME = 30_000  # Situations. Up to here an exact score is as quick as a sampled one.
STEPS_A_SITUATION = 1.4  # Between two measures of exploitability. That keeps them to about a twelfth of PPO's time.

# How long `best` may take as the ceiling: about a second, the few seconds that a report can spare, or any time.
Patience = Literal["usual", "report", "unlimited"]


@dataclass(frozen=True)
class Plan:
    """How to score agents at one table. `make_plan` makes it, and an `Evaluator` carries it out."""

    rules: Rules
    opponents: str  # Their kind: a key of `limits.AGAINST`.
    not_counted: str | None  # Why risks cannot be counted against these thresholds. See `why_not_counted`.
    position: int | None  # The agent's place in the first round. None is uniform.
    games: int | None  # If set, every agent is sampled, with this many games.
    seed: int  # Fixes the deals of sampled games.
    patience: Patience
    paired: bool  # Whether agents will be compared game by game.

    # Exact or sampled.

    def is_exact(self, agent: Agent) -> bool:
        return self.games is None and self.why_not_exact(agent) is None

    def why_not_exact(self, agent: Agent, job: str | None = None) -> str | None:
        """The limit that puts this agent's exact win rate out of reach, or None if it is in reach."""
        if agent.kind == "sequential":
            return f"policy {agent.name} {agent.why_sequential}, and only games can score it"
        column = {"chart": "chart", "tuned": "chart", "best": "best", "myopic": "best"}.get(agent.kind, "policy")
        return getattr(self._limits, column).refusal(self.rules, job or f"the exact win rate of {agent.name}")

    @property
    def samples_regret(self) -> bool:
        """Whether a sample measures what the agent's choices gave away, which is far sharper than counting wins."""
        return self.games is None and self.solves_best

    def sampled_games(self, *agents: Agent) -> int:
        """The most games that these agents play. Those that play one game at a time get fewer."""
        return self.games or (SEQUENTIAL_GAMES if any(one.kind == "sequential" for one in agents) else DEFAULT_GAMES)

    def yardstick_games(self, *agents: Agent) -> int:
        """The same for a sample that nobody asked for. Long games get fewer."""
        return min(self.sampled_games(*agents), games_for(self.rules, YARDSTICK_DECISIONS))

    def margin_wanted(self, agent: Agent) -> float:
        """A sample of regret stops once the interval reaches no further than this from the win rate."""
        return 0.0005 if agent.kind == "sequential" else 0.0002

    def leads_over_tuned(self, agent: Agent) -> bool:
        """Whether to add the agent's paired lead over `tuned`: its interval is wide, and `best` cannot narrow it."""
        return (
            not self.is_exact(agent) and not self.solves_best and (self.games is None or not self.any_policy_is_exact)
        )

    # What can be solved.

    def why_not_solved(self, word: str, job: str | None = None) -> str | None:
        """Why the solved spec `word` is out of reach, or None if it is in reach."""
        if word == "tuned" or (word == "myopic" and self.opponents == "threshold" and not self.not_counted):
            return None
        limit = limits.EQUILIBRIUM if word == "equilibrium" else self._limits.best
        if word == "myopic" and self.not_counted:
            limit = replace(limit, states=inf, where=self.not_counted)
        return limit.refusal(self.rules, job or word)

    def require(self, word: str, job: str | None = None) -> None:
        refuse(self.why_not_solved(word, job))

    def why_no_values(self, job: str) -> str | None:
        """Why a job that needs every situation of the game is out of reach, or None if it is in reach."""
        return self._limits.policy.refusal(self.rules, job)

    def why_no_table(self, kinds: int) -> str | None:
        """The same for a transition table, if a player tells apart `kinds` or more turns in each place."""
        places = limits.place_counts(self.rules)
        transitions = sum(2 * count * kinds**2 * (survivors - 1) for survivors, count in places.items())
        too_large = why_no_transitions(kinds * sum(places.values()), transitions, "at least")
        return too_large or self.why_no_values("a transition table")

    # The ceiling.

    @property
    def solves_best(self) -> bool:
        """Whether `best` is solved for even if no agent is `best`."""
        in_a_report = self.patience == "report" and self.opponents != "field" and self.is_small
        return self.patience == "unlimited" or in_a_report or self._limits.ceiling.allows(self.rules)

    @property
    def has_quick_risks(self) -> bool:
        """Whether the risk of losing a round can be counted, without solving the game."""
        few_players = self.rules.players <= self._limits.ceiling.most_players(self.rules)
        return self.opponents == "threshold" and (not self.not_counted or few_players)

    @property
    def ceiling(self) -> str | None:
        """What headroom is measured up to: "best", or "myopic" where `best` would take too long.

        With `games`, the user asked for a quick sample, so `best` is used only where it can be counted.
        """
        if self.solves_best and (self.games is None or self.has_quick_risks or self.patience != "usual"):
            return "best"
        return "myopic" if self.has_quick_risks else None

    def ceiling_for(self, agent: Agent) -> str | None:
        """`best` has been solved if it is the agent, so it is its own ceiling. That changes no other agent's."""
        return "best" if agent.kind == "best" and (self.games is None or self.has_quick_risks) else self.ceiling

    @property
    def why_no_ceiling(self) -> str:
        unless = "" if self.why_not_solved("best") else " unless it is asked for"
        return self.why_not_solved("myopic") or f"perfect play is too costly to solve for at this table{unless}"

    # Work that comes unasked, and so must be quick.

    @property
    def is_small(self) -> bool:
        """Whether any exact score or exploitability at this table takes a few seconds at most."""
        return limits.FEW_SECONDS.allows(self.rules)

    def meets_every_threshold(self, agent: Agent) -> bool:
        """Whether a report scores the agent exactly against each threshold as well."""
        return self.is_small and agent.kind != "sequential"

    def closes_fully(self, agent: Agent) -> bool:
        """Whether a run ends with the score that `evaluate` gives, and not with a smaller count of wins."""
        return self.solves_best or (self.is_small and self.is_exact(agent))

    @property
    def adviser(self) -> str:
        """Who gives a player hints: "myopic" where that spares them a wait for "best"."""
        return "myopic" if self.opponents == "threshold" and not self.solves_best else "best"

    @property
    def any_policy_is_exact(self) -> bool:
        return self._limits.policy.allows(self.rules)

    @property
    def charts_are_quick(self) -> bool:
        """Whether a search can afford to score hundreds of charts exactly."""
        return self.opponents != "policies" and self._limits.ceiling.allows(self.rules)

    def curve_method(self, agent: Agent) -> Literal["exact", "regret", "needless", "wins"]:
        """How a point on a learning curve is scored. `Evaluator.curve_point` explains each method."""
        if limits.situation_count(self.rules) <= TINY_GAME and self.opponents != "field":
            return "exact" if self.is_exact(agent) else "regret"
        if not self.prices_turns:
            return "wins"
        return "regret" if self.solves_best else "needless"

    @property
    def prices_turns(self) -> bool:
        """Whether the solver can say what each choice costs, quickly enough for a learning curve."""
        return self.has_quick_risks or (self.charts_are_quick and self.is_small)

    @property
    def exploitability_interval(self) -> float:
        """How many steps of self-play lie between two measures of exploitability."""
        situations = limits.situation_count(self.rules)
        return 0 if situations <= TINY_GAME else STEPS_A_SITUATION * situations

    @property
    def _limits(self) -> limits.Limits:
        return limits.AGAINST[self.opponents]


def make_plan(
    rules: Rules,
    lineup: Lineup,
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
        whole_number("in a comparison, " * paired + "games", games, 1, MAX_PAIRED_GAMES if paired else MAX_GAMES)
    check_position(position, rules)
    policies = [member.policy for member in lineup.members]
    if cutoffs := common_cutoffs(policies, rules.players):
        opponents = "threshold"
    elif lineup.seating == "field" and not are_alike(policies):
        opponents = "field"
    elif any(chart_of(policy) is None for policy in policies):
        opponents = "policies"
    else:
        opponents = "chart" if are_alike(policies) else "charts by seat"
    not_counted = why_not_counted(rules, cutoffs) if cutoffs else None
    plan = Plan(rules, opponents, not_counted, position, games, seed, patience, paired)
    if patience == "unlimited":
        plan.require("best")
    return plan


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
    return not limits.when_rounds_are_larger(rules)


def refuse(reason: str | None) -> None:
    """Raise a limit's refusal, if there is one."""
    if reason:
        raise TooLargeError(reason)
