"""Agents against each other: each at a table of each, or all at one table."""

from collections.abc import Sequence
from typing import Any

from agents.evaluation.evaluator import check, prepare, seat_lineup
from agents.evaluation.sampling import play_together
from agents.evaluation.scores import Score
from agents.loading.load import fit
from agents.policies.agent import Agent, Lineup
from agents.policies.probe import Probe, screen
from agents.progress import Progress, silent
from chase_env import Rules


def can_be_opponents(agents: Sequence[Agent], rules: Rules) -> list[Agent]:
    """All but those that toss coins or remember."""
    return [one for one in agents if one.policy is None or screen(fit(one, rules), rules).kind != "sequential"]


def round_robin(
    agents: Sequence[Agent], opponents: Sequence[Agent], rules: Rules, progress: Progress = silent, **effort: Any
) -> tuple[list[list[Score]], list[float | None]]:
    """Scores [agent][opponent], and each opponent's exploitability where that is quick.

    A cell is what `chase eval ROW --vs COLUMN` gives, so a row `best` is solved anew for each column.
    """
    lineups = [Lineup("alike", (opponent,)) for opponent in opponents]
    for lineup in lineups:
        check(agents, lineup, rules, **effort)
    columns, exploitabilities = [], []
    for lineup in lineups:
        evaluator, seated = prepare(agents, lineup, rules, progress, patience="report", **effort)
        columns.append(evaluator.scores(seated))
        exploitabilities.append(evaluator.optimum() - 1 / rules.players if evaluator.plan.solves_best else None)
    return [list(row) for row in zip(*columns, strict=True)], exploitabilities


def mixed_table(agents: Sequence[Agent], rules: Rules, progress: Progress = silent, **effort: Any) -> list[Score]:
    """Each agent's sampled win rate, with one agent a seat in the order of play."""
    everyone = Lineup("field", tuple(agents))
    plan = check([], everyone, rules, **effort)
    seats = seat_lineup(everyone, rules, progress).members
    probes = [Probe(agent, rules) for agent in dict.fromkeys(seats)]
    scores = play_together([agent.policy for agent in seats], rules, plan.sampled_games(), plan.seed, progress)
    for probe in probes:
        probe.require_unchanged()
    return scores
