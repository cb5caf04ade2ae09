"""Which exact jobs are in reach against some opponents. Each `why_...` gives a limit in words, or None within it."""

from dataclasses import dataclass, replace
from math import inf

from agents.exact.counting.risks import why_not_counted
from agents.exact.round_solvers import are_alike, common_cutoffs
from agents.policies.lineup import Lineup
from agents.scoring import limits
from agents.scoring.limits import TooLargeError
from chase_env import Rules
from chase_env.players.play import chart_of


@dataclass(frozen=True)
class Reach:
    """The facts about a table that the limits depend on. In each method, `job` is what the message calls the work."""

    rules: Rules
    opponents: str  # Their kind: a key of `limits.AGAINST`.
    seatings: int  # The ways to fill the other seats. `opponents` is the kind of the costliest.
    not_counted: str | None  # Why risks cannot be counted against these thresholds. See `why_not_counted`.
    has_plain_thresholds: bool  # Whether each opponent has one cutoff, however many players are left.

    @property
    def against(self) -> limits.Limits:
        return limits.AGAINST[self.opponents]

    def why_too_many_seatings(self, job: str) -> str | None:
        if self.opponents == "remembering":  # No number of seatings would do.
            return self.against.best.refusal(self.rules, job)
        if self.seatings <= (most := limits.most_seatings(self.rules)):
            return None
        count = f"{self.seatings:,}" if self.seatings < 10**9 else "over a billion"
        return (
            f"at this table, {job} against a field is limited to {most} ways to seat it, and this one has {count}; "
            f"name fewer members, or let one draw fill the table"
        )

    def why_not_solvable(self, job: str) -> str | None:
        """Check a job that needs perfect play against each seating."""
        return self.why_too_many_seatings(job) or self.against.best.refusal(self.rules, job)

    def why_no_best_response(self, job: str) -> str | None:
        """Check a job that needs perfect play against opponents who are known."""
        if self.seatings > 1 and self.opponents != "remembering":
            return (
                f"{job} cannot be computed against a field, because who sits where is hidden; name oracle, which is "
                "told the seating and so is a bound, or memoryless, which plays on the observation alone"
            )
        return self.why_not_solvable(job)

    def why_no_risks(self, job: str) -> str | None:
        """Check a job that needs the risk of losing a round. Against one threshold, that is counted at any size."""
        if self.seatings > 1 or self.opponents != "threshold":
            return self.why_no_best_response(job)
        if not self.not_counted:
            return None
        return replace(self.against.best, states=inf, where=self.not_counted).refusal(self.rules, job)

    def why_no_values(self, job: str) -> str | None:
        """Check a job that needs every situation of the game."""
        too_large = self.why_too_many_seatings(job) or self.against.policy.refusal(self.rules, job)
        if self.opponents == "policies" or self.seatings > 1:  # These need a gigabyte or more beside the values.
            return too_large or limits.CROWDED_VALUES.refusal(self.rules, job)
        return too_large

    def why_no_thresholds_to_read(self, job: str) -> str | None:
        if not self.has_plain_thresholds:
            return f"{job} can only read plain thresholds, such as --field thresholds; name memoryless or oracle"
        return self.why_not_solvable(job)

    def why_no_equilibrium(self, job: str) -> str | None:
        return limits.EQUILIBRIUM.refusal(self.rules, job)

    def why_no_transition_table(self, kinds: int) -> str | None:
        """Check a `TabularEnv` whose player tells apart `kinds` or more turns in each place."""
        job = "a transition table"
        if self.seatings > 1:
            return f"{job} cannot be computed against a field, whose hidden seating is in no state; name the seats"
        places = limits.place_counts(self.rules)
        transitions = sum(2 * count * kinds**2 * (survivors - 1) for survivors, count in places.items())
        return why_too_many_transitions(kinds * sum(places.values()), transitions, "at least") or self.why_no_values(
            job
        )


def reach_of(rules: Rules, lineup: Lineup) -> Reach:
    """Sort the opponents into a row of the limits. A word that is not solved yet counts as any policy."""
    policies = [member.play for member in lineup.chances()]
    seatings = lineup.seating_count(rules.players)
    tables_are_alike = are_alike(policies) or (lineup.seating == "field" and seatings == len(policies))
    cutoffs = [common_cutoffs([policy], rules.players) for policy in policies]
    are_plain = all(own is not None and len(set(own[2:])) == 1 for own in cutoffs)
    if any(policy.remembers for policy in policies):
        return Reach(rules, "remembering", seatings, None, are_plain)
    if tables_are_alike and all(cutoffs):
        return Reach(rules, "threshold", seatings, why_not_counted(rules, cutoffs[0] or ()), are_plain)
    if any(chart_of(policy) is None for policy in policies):
        return Reach(rules, "policies", seatings, None, are_plain)
    return Reach(rules, "chart" if tables_are_alike else "charts by seat", seatings, None, are_plain)


def any_policy_can_be_exact(rules: Rules) -> bool:
    """Tell whether a user's own code can be part of an exact score at this table, as the agent or as an opponent."""
    return any(against.policy.allows(rules) for against in limits.AGAINST.values())


def why_too_many_transitions(states: int, transitions: int, bound: str = "up to") -> str | None:
    if transitions <= limits.MOST_TRANSITIONS:
        return None
    return (
        f"P would have {bound} {states:,} states and {transitions:,} transitions, and the limit is "
        f"{limits.MOST_TRANSITIONS:,} transitions; lower players or counters, or give features with fewer values"
    )


def why_not_tabulated(rules: Rules) -> str | None:
    """Check that a policy can be stored as its answer in every situation of this table."""
    return limits.TABULATED.refusal(rules, "writing out a policy")


def tabulates_other_rules(rules: Rules) -> bool:
    """Tell whether a stored policy also gets answers for other house rules. Larger rounds leave no room for them."""
    return not limits.kings_are_shown(rules)


def refuse(reason: str | None) -> None:
    """Raise a limit's refusal, if there is one."""
    if reason:
        raise TooLargeError(reason)
