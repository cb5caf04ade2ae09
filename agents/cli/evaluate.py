"""Seat each agent in turn at a table of the opponents, and print how often it wins."""

from collections.abc import Iterator
from typing import Any

from agents.cli import output
from agents.cli.flags import add_greedy, add_opponents, add_rules, add_sampling, chosen_rules, named_opponents, sampling
from agents.cli.parser import Flags, Parser
from agents.evaluation.evaluator import Evaluator, check, exploitability_of, prepare
from agents.evaluation.scores import Result
from agents.loading.load import load, load_all, load_lineup
from agents.loading.table_rules import rules_for
from agents.planning.plan import Plan
from agents.policies.agent import Agent, Lineup
from agents.policies.baselines import CUTOFFS

SPECS = "threshold:7, best, a run folder, file.py:Name... With none, a range from random to best."


def add_flags(parser: Parser) -> None:
    add_sampling(parser)
    parser.flag("--baseline", str, "Add each agent's lead over this one. Sampled leads are paired on the same deals.")
    parser.flag("--headroom", bool, "Measure it against perfect play even where that takes long, as against a network.")
    parser.flag("--exploitability", bool, "Add how much a best response gains against a table of each agent.")
    parser.flag("--json", bool, "Print one JSON object a line, and nothing else.")
    add_opponents(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    with output.working() as progress:
        paired = flags.baseline is not None
        named = load_all([*flags.specs, *[flags.baseline] * paired], flags.greedy)
        lineup = load_lineup(named_opponents(flags))
        rules = rules_for([*named, *lineup.members], chosen_rules(flags))
        effort = sampling(flags) | {"paired": paired}
        plan = check(named, lineup, rules, **effort)
        for agent in (named[: len(flags.specs)] or [load("random")]) * flags.exploitability:
            check([], Lineup("alike", (agent,)), rules).require("best", "exploitability")
        solves_best = flags.headroom or (not flags.specs and flags.games is None and plan.any_policy_is_exact)
        evaluator, named = prepare(
            named, lineup, rules, progress, patience="unlimited" if solves_best else "usual", **effort
        )
        agents, baseline = named[: len(flags.specs)] or _ladder(evaluator), named[-1] if paired else None
        results = evaluator.results(agents)
        records = [
            _record(evaluator, *pair, baseline, flags.exploitability) for pair in zip(agents, results, strict=True)
        ]
        yardsticks = evaluator.yardsticks if evaluator.plan.ceiling else None

    for remark in _remarks(evaluator.plan, agents, is_ladder=not flags.specs):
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
        output.say(output.sample_text(counts, evaluator.plan.samples_regret))
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how much of the gap between those two an agent has closed.")


def _ladder(evaluator: Evaluator) -> list[Agent]:
    """Random play, every threshold, the best informed rule, tuned, and myopic and best where they are in reach."""
    plan, informed = evaluator.plan, [load(f"informed:{cutoff}") for cutoff in CUTOFFS]
    rates = [score.win_rate for score in evaluator.scores(informed)]
    words = ["tuned"] + ["myopic"] * (not plan.why_not_solved("myopic"))
    words += ["best"] * (plan.solves_best or plan.any_policy_is_exact)
    return [load("random"), *evaluator.thresholds, informed[rates.index(max(rates))], *map(evaluator.solved, words)]


def _record(
    evaluator: Evaluator, agent: Agent, result: Result, baseline: Agent | None, exploit: bool
) -> dict[str, Any]:
    record = result.record() | ({"plays": agent.policy.name} if agent.kind == "tuned" else {})
    if lead := evaluator.compare(agent, baseline) if baseline else evaluator.lead_over_tuned(agent):
        record["baseline"] = baseline.name if baseline else "tuned"
        record |= {"difference": lead.difference, "difference_interval": lead.interval}
    if exploit:
        record["exploitability"] = exploitability_of(agent, evaluator.rules, evaluator.progress)
    return record


def _remarks(plan: Plan, agents: list[Agent], is_ladder: bool) -> Iterator[str]:
    sequential = [agent for agent in agents if agent.kind == "sequential"]
    too_large = [agent for agent in agents if agent not in sequential and not plan.is_exact(agent)]
    for agent in (*sequential, *too_large[:1]) if plan.games is None else ():
        yield f"Sampled, because {plan.why_not_exact(agent)}."
    if plan.games is None and not all(map(plan.ceiling_for, agents)):
        yield f"No headroom: {plan.why_no_ceiling}{'' if plan.why_not_solved('best') else ' with --headroom'}."
    if is_ladder and (left_out := {"myopic", "best"} - {agent.kind for agent in agents}):
        yield f"This list leaves out what is out of reach here: {' and '.join(sorted(left_out))}."
