"""The solver, for whatever people hold: specs, paths, functions and live models."""

import reprlib
from collections.abc import Sequence

from agents.exact.solver import Solver
from agents.loading import check_agents, check_exploitable, load_lineup, load_policy
from agents.policies.copies import frozen_lineup
from agents.policies.lineups import kind_of_lineup, map_lineup, members
from agents.progress import Progress, silent
from agents.specs import Agent
from agents.table_rules import settle_rules
from chase_env import Rules
from chase_env.errors import InputError


class AnswerKey(Solver):
    """The truth about one seat at a table of `opponents`: one for all, or a list with one for each other seat.

    `position` is the player's place in the first round: 0 acts first, None is uniform. The key keeps a copy of the
    opponents as they are now. If it cannot, and they change, it raises a ValueError.
    """

    def __init__(self, rules: Rules | None, opponents: Agent, progress: Progress = silent) -> None:
        rules = settle_rules(rules, members(opponents))
        super().__init__(rules, frozen_lineup(load_lineup(opponents, rules, progress), rules), progress)
        self.check_opponents()

    def win_rate(self, policy: Agent, position: int | None = None) -> float:
        return self.win_rates([policy], position)[0]

    def win_rates(self, policies: Sequence[Agent], position: int | None = None) -> list[float]:
        """Several policies share the work that depends on the opponents alone."""
        return super().win_rates([load_policy(one, self.rules, self, self.progress) for one in policies], position)


def exact_win_rate(policy: Agent, opponents: Agent, rules: Rules | None = None, position: int | None = None) -> float:
    """The true chance that `policy` wins at a table of `opponents`. Past the limits it raises TooLargeError."""
    rules = settle_rules(rules, [policy, *members(opponents)])
    check_agents([policy], rules, opponents)
    solver = Solver(rules, load_lineup(opponents, rules))
    return solver.win_rate(load_policy(policy, rules, solver), position)


def exploitability(policy: Agent, rules: Rules | None = None, progress: Progress = silent) -> float:
    """The win rate of `best` against a table of `policy`, less a fair share."""
    rules = settle_rules(rules, [policy])
    if kind_of_lineup(policy) != "alike":
        raise InputError("exploitability is of one policy at every seat; for a policy a seat, use nash_conv")
    check_exploitable([policy], rules)
    return Solver(rules, load_policy(policy, rules, progress=progress), progress).exploitability()


def nash_conv(policies: Sequence[Agent], rules: Rules | None = None, progress: Progress = silent) -> float:
    """For one policy a seat, in the order of play: the sum of what each seat would gain by playing `best`."""
    if kind_of_lineup(policies) != "seats":
        raise InputError(f"nash_conv takes a list with one policy for each seat, got {reprlib.repr(policies)}")
    rules = settle_rules(rules, policies)
    if len(policies) != rules.players:
        raise InputError(
            f"a table of {rules.players} needs {rules.players} policies, one a seat, got {len(policies)}; "
            "name one for each, or give rules with that many players"
        )
    for seat in range(rules.players):
        check_exploitable([[*policies[seat + 1 :], *policies[:seat]]], rules, "nash_conv")
    seats = map_lineup(lambda one: load_policy(one, rules, progress=progress), policies)
    lineups = [[*seats[seat + 1 :], *seats[:seat]] for seat in range(rules.players)]
    distinct = {tuple(map(id, others)): others for others in lineups}
    optima = {who: Solver(rules, others, progress).optimum() for who, others in distinct.items()}
    # As they play now, the seats' win rates add up to one.
    return sum(optima[tuple(map(id, others))] for others in lineups) - 1
