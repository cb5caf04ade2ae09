"""The solver, for whatever people hold: specs, paths, functions and live models."""

from collections.abc import Sequence

from agents.exact import limits
from agents.exact.solver import Solver
from agents.loading import check_agents, load_policy
from agents.progress import Progress, silent
from agents.specs import Agent
from agents.table_rules import settle_rules
from chase_env import Rules


class AnswerKey(Solver):
    """The truth about one seat at a table where everyone else plays `opponents`.

    `position` is the player's place in the first round: 0 acts first, None is uniform.
    """

    def __init__(self, rules: Rules | None, opponents: Agent, progress: Progress = silent) -> None:
        rules = settle_rules(rules, [opponents])
        super().__init__(rules, load_policy(opponents, rules, progress=progress), progress)

    def win_rate(self, policy: Agent, position: int | None = None) -> float:
        return self.win_rates([policy], position)[0]

    def win_rates(self, policies: Sequence[Agent], position: int | None = None) -> list[float]:
        """Several policies share the work that depends on the opponents alone."""
        return super().win_rates([load_policy(one, self.rules, self, self.progress) for one in policies], position)


def exact_win_rate(policy: Agent, opponents: Agent, rules: Rules | None = None, position: int | None = None) -> float:
    """The true chance that `policy` wins at a table of `opponents`. Past the limits it raises TooLargeError."""
    rules = settle_rules(rules, [policy, opponents])
    check_agents([policy, opponents], rules)
    return AnswerKey(rules, opponents).win_rate(policy, position)


def exploitability(policy: Agent, rules: Rules | None = None, progress: Progress = silent) -> float:
    """The win rate of `best` against a table of `policy`, less a fair share."""
    rules = settle_rules(rules, [policy])
    limits.ANY_POLICY.require(rules, "exploitability")
    return AnswerKey(rules, policy, progress).exploitability()
