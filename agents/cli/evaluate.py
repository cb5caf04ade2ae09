"""Seat each agent in turn at a table of the opponents, and print how often it wins."""

from collections.abc import Iterator
from typing import Any

from agents.cli import output
from agents.cli.flags import (
    add_greedy,
    add_marks,
    add_opponents,
    add_rules,
    add_sampling,
    chosen_marks,
    chosen_rules,
    named_opponents,
    sampling,
)
from agents.cli.parser import Flags, Parser
from agents.evaluation.comparing import lead
from agents.evaluation.headroom import Scale, family
from agents.evaluation.scores import Result
from agents.evaluation.table import exploitability_of, plan_table, set_table
from agents.loading.load import load, load_all, load_lineup
from agents.loading.table_rules import rules_for
from agents.planning.plan import Plan, why_no_ceiling
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from chase_env.players.policy import name_of

SPECS = "threshold:7, best, a run folder, file.py:Name... With none, a range from random to best."


def add_flags(parser: Parser) -> None:
    add_sampling(parser)
    parser.flag("--baseline", str, "Add each agent's lead over this one. Sampled leads are paired on the same deals.")
    parser.flag("--headroom", bool, "Measure it against perfect play even where that takes long, as against a network.")
    parser.flag("--exploitability", bool, "Add how much a best response gains against a table of each agent.")
    parser.flag("--json", bool, "Print one JSON object a line, and nothing else.")
    add_marks(parser)
    add_opponents(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    marks = chosen_marks(flags)
    with output.working() as progress:
        paired = flags.baseline is not None
        named = load_all([*flags.specs, flags.baseline] if paired else flags.specs, flags.greedy, timed=bool(marks))
        lineup = load_lineup(named_opponents(flags))
        rules = rules_for([*named, *lineup.members], chosen_rules(flags))
        effort = sampling(flags) | {"paired": paired}
        plan = plan_table(named, lineup, rules, **effort)
        if flags.exploitability:
            for entrant in named[: len(flags.specs)] or [load("random")]:
                plan_table([], Lineup("alike", (entrant,)), rules).require("best", "exploitability")
        solves_best = flags.headroom or (not flags.specs and flags.games is None and plan.any_policy_is_exact)
        patience = "unlimited" if solves_best else "usual"
        table, seated = set_table(named, lineup, rules, progress, patience=patience, **effort)
        scale = Scale(table)
        agents, baseline = seated[: len(flags.specs)] or _ladder(scale), seated[-1] if paired else None
        results = scale.results(agents)
        agents = [table.as_scored(agent) for agent in agents]
        records = [_record(scale, *pair, baseline, flags.exploitability) for pair in zip(agents, results, strict=True)]
        yardsticks = scale.yardsticks if table.plan.ceiling else None

    if marks:
        records = [record | {"mark": marks.of(record["win_rate"])} for record in records]
    for remark in _remarks(table.plan, agents, results, is_ladder=not flags.specs):
        output.remark(remark)
    if flags.json:
        return output.print_records(records, as_json=True)
    position = "" if flags.position is None else f", from position {flags.position}"
    output.say(f"Against {lineup.name}{position}: {rules}. A fair share is {1 / rules.players:.1%}.")
    columns = {"agent": [agent.label for agent in agents]} | output.score_columns(records)
    leads = [
        output.points_text(row["difference"], row["difference_interval"]) if "difference" in row else ""
        for row in records
    ]
    columns[f"points over {baseline.name if baseline else 'tuned'}"] = leads
    columns["exploitability"] = [output.exploitability_text(record.get("exploitability")) for record in records]
    output.print_columns(columns)
    if counts := sorted({result.score.games for result in results if result.score.games}):
        output.say(output.sample_text(counts, table.plan.samples_regret))
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how much of the gap between those two an agent has closed.")


def _ladder(scale: Scale) -> list[Agent]:
    """Random play, every threshold, the best informed rule, tuned, and the solver's own that are in reach."""
    table, informed, words = scale.table, family("informed"), ["tuned"]
    rates = [score.win_rate for score in table.scores(informed)]
    if not table.plan.why_not_solved("myopic"):
        words.append("myopic")
    if table.plan.seatings > 1 and table.plan.charts_are_quick and not table.plan.why_not_solved("memoryless"):
        words += ["memoryless", "bayes"] if table.plan.has_plain_thresholds else ["memoryless"]
    if table.plan.solves_best or table.plan.any_policy_is_exact:
        words.append(table.plan.perfect)
    return [table.seat(load("random")), *scale.thresholds, informed[rates.index(max(rates))], *map(table.solved, words)]


def _record(scale: Scale, agent: Agent, result: Result, baseline: Agent | None, exploit: bool) -> dict[str, Any]:
    table = scale.table
    record = result.record() | ({"plays": name_of(agent.policy)} if agent.solved_as == "tuned" else {})
    if ahead := lead(table, agent, baseline) if baseline else scale.lead_over_tuned(agent):
        record["baseline"] = baseline.name if baseline else "tuned"
        record |= {"difference": ahead.difference, "difference_interval": ahead.interval}
    if exploit:
        record["exploitability"] = exploitability_of(agent, table.rules, table.progress)
    return record


def _remarks(plan: Plan, agents: list[Agent], results: list[Result], is_ladder: bool) -> Iterator[str]:
    players = [agent for agent in agents if agent.why_only_games]
    too_large = [agent for agent in agents if not agent.why_only_games and not plan.is_exact(agent)]
    for agent in (*players, *too_large[:1]) if plan.games is None else ():
        yield f"Sampled, because {plan.why_not_exact(agent)}."
    if plan.games is None and not all(result.ceiling for result in results):
        yield f"No headroom: {why_no_ceiling(plan)}{'' if plan.why_not_solved(plan.perfect) else ' with --headroom'}."
    usual = {"myopic", "best"} if plan.seatings == 1 else {"memoryless", "oracle"}
    if is_ladder and (left_out := usual - {agent.name for agent in agents}):
        yield f"This list leaves out what is out of reach here: {' and '.join(sorted(left_out))}."
