"""Win rates and exploitability.

An agent may be a spec, a path, a policy, a function of the observations or a live model. `vs` is one opponent, a list
with one for each other seat, or a `Field`. Without `rules`, those that the agents were trained or solved for apply.
"""

import reprlib
from collections.abc import Sequence
from typing import Any

from agents.evaluation.evaluator import Evaluator, check, exploitability_of, prepare, seat_lineup
from agents.evaluation.scores import Comparison, Score
from agents.evaluation.tournament import Tournament, payoff_matrix
from agents.loading.load import load, load_all, load_lineup
from agents.loading.table_rules import chosen_in, rules_for
from agents.policies.agent import Agent, Lineup, split_vs
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.progress import Progress, silent
from chase_env import Rules
from chase_env.errors import InputError


def evaluate(
    agent: Any,
    vs: Any = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    solve_best: bool = False,
) -> Score:
    """How often `agent` wins: exactly where the limits allow, and else in sampled games. `chase eval` prints this.

    A sample is far sharper where `best` is solved. `solve_best` solves it even where that takes long.
    """
    patience = "unlimited" if solve_best else "usual"
    evaluator, seated = load_table([agent], vs, rules, position=position, games=games, seed=seed, patience=patience)
    return evaluator.scores(seated)[0]


def compare(
    a: Any,
    b: Any,
    vs: Any = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
) -> Comparison:
    """How much more often `a` wins than `b`. Where that is sampled, both play the same deals."""
    evaluator, seated = load_table([a, b], vs, rules, position=position, games=games, seed=seed, paired=True)
    return evaluator.compare(*seated)


def tournament(
    agents: Sequence[Any],
    against: Sequence[Any] | None = None,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
) -> Tournament:
    """Each agent's win rate against each of `against`, or by default against a table of each agent."""
    for name, named in {"agents": agents, "against": agents if against is None else against}.items():
        if split_vs(named)[0] != "seats" or not len(named):
            raise InputError(f"{name} must be a list with one or more entries, got {reprlib.repr(named)}")
    rows = load_all(agents)
    lineups = [Lineup("alike", (row,)) for row in rows] if against is None else [*map(load_lineup, against)]
    rules = rules_for([*rows, *(member for lineup in lineups for member in lineup.members)], chosen_in(rules))
    return payoff_matrix(rows, lineups, rules, games=games, seed=seed)[0]


def exact_win_rate(policy: Any, opponents: Any, rules: Rules | None = None, position: int | None = None) -> float:
    """The true chance that `policy` wins at a table of `opponents`. Past the limits it raises TooLargeError."""
    evaluator, seated = load_table([policy], opponents, rules, position=position)
    return evaluator.win_rates(seated, position)[0]


def exploitability(policy: Any, rules: Rules | None = None, progress: Progress = silent) -> float:
    """The win rate of `best` against a table of `policy`, less a fair share."""
    if split_vs(policy)[0] != "alike":
        raise InputError("exploitability is of one policy at every seat; for a policy a seat, use nash_conv")
    agent = load(policy)
    return exploitability_of(agent, rules_for([agent], chosen_in(rules)), progress)


def nash_conv(policies: Sequence[Any], rules: Rules | None = None, progress: Progress = silent) -> float:
    """For one policy a seat, in the order of play: the sum of what each seat would gain by playing `best`."""
    if split_vs(policies)[0] != "seats":
        raise InputError(f"nash_conv takes a list with one policy for each seat, got {reprlib.repr(policies)}")
    everyone = load_lineup(policies)
    rules = rules_for(everyone.members, chosen_in(rules))
    if len(policies) != rules.players:
        raise InputError(
            f"a table of {rules.players} needs {rules.players} policies, one a seat, got {len(policies)}; "
            "name one for each, or give rules with that many players"
        )
    for others in _each_seats_opponents(everyone):
        check([], others, rules).require("best", "nash_conv")
    lineups = _each_seats_opponents(seat_lineup(everyone, rules, progress))
    optima = {others: prepare([], others, rules, progress)[0].optimum() for others in dict.fromkeys(lineups)}
    return sum(optima[others] for others in lineups) - 1  # As they play now, the seats' win rates add up to one.


def load_table(
    named: Sequence[Any], vs: Any, rules: Rules | None, progress: Progress = silent, **effort: Any
) -> tuple[Evaluator, list[Agent]]:
    """From a public function's arguments to an evaluator, and the agents ready to play."""
    agents, lineup = load_all(named), load_lineup(vs)
    return prepare(agents, lineup, rules_for([*agents, *lineup.members], chosen_in(rules)), progress, **effort)


def _each_seats_opponents(everyone: Lineup) -> list[Lineup]:
    seats = everyone.members
    return [Lineup("seats", seats[seat + 1 :] + seats[:seat]) for seat in range(len(seats))]
