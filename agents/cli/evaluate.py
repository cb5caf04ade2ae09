"""Seat each agent in turn at a table of the opponents, and print how often it wins."""

from collections.abc import Iterator
from typing import Any

from agents.baselines.charts import each_cutoff
from agents.baselines.informed import informed
from agents.cli import output
from agents.cli.flags import (
    add_greedy,
    add_marks,
    add_opponents,
    add_rules,
    add_sampling,
    chosen_effort,
    chosen_marks,
    chosen_rules,
    flags_for,
    named_opponents,
)
from agents.cli.parser import Flags, Parser
from agents.cli.tables import print_columns
from agents.loading.load import load, load_all, load_lineup
from agents.loading.table_rules import rules_for
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup
from agents.runs.record import read_record
from agents.scoring.builtins import BAYES, BEST, MEMORYLESS, MYOPIC, ORACLE, RECORDS, TUNED
from agents.scoring.headroom import Scale
from agents.scoring.leads import lead
from agents.scoring.plan import Patience, Plan, make_plan, require_best_response
from agents.scoring.scorer import exploitability_of, make_scorer
from agents.scoring.scores import Result

SPECS = "threshold:7, best, a run folder, file.py:Name... With none, a range from random to best."


def add_flags(parser: Parser) -> None:
    parser.epilog = (
        "Specs that are made for the table: " + "; ".join(f"{one.word}, {one.help}" for one in RECORDS) + "."
    )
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
        effort = chosen_effort(flags)._replace(paired=paired, patience=_patience(flags))
        plan = make_plan(rules, lineup, effort, named)
        if flags.exploitability:
            for entrant in named[: len(flags.specs)] or [load("random")]:
                require_best_response(rules, Lineup("alike", (entrant,)), "exploitability")
        scorer = make_scorer(plan, lineup, progress)
        seated = scorer.seat_all(named)
        scale = Scale(scorer)
        agents = seated[: len(flags.specs)] or _ladder(scale)
        baseline = seated[-1] if paired else None
        results = scale.results(agents)
        agents = [scorer.as_scored(agent) for agent in agents]
        records = [_record(scale, *pair, baseline, flags.exploitability) for pair in zip(agents, results, strict=True)]
        yardsticks = scale.yardsticks if scorer.plan.ceiling else None

    if marks:
        records = [record | {"mark": marks.of(record["win_rate"])} for record in records]
    for remark in _remarks(scorer.plan, agents, results, is_ladder=not flags.specs):
        output.remark(remark)
    if named_opponents(flags, default=None) is None and (advice := _trained_elsewhere(agents)):
        output.remark(advice)
    if flags.json:
        return output.print_records(records, as_json=True)
    position = "" if flags.position is None else f", from position {flags.position}"
    output.say(f"Against {lineup.name}{position}: {rules}. A fair share is {1 / rules.players:.1%}.")
    columns = {"agent": [agent.label for agent in agents]} | output.score_columns(records)
    leads = [
        output.points_text(row["difference"], row["difference_interval"]) if "difference" in row else ""
        for row in records
    ]
    columns[f"points over {baseline.name if baseline else TUNED.word}"] = leads
    columns["exploitability"] = [output.exploitability_text(record.get("exploitability")) for record in records]
    print_columns(columns)
    if counts := sorted({result.score.games for result in results if result.score.games}):
        output.say(output.sample_text(counts, scorer.plan.samples_regret))
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how much of the gap between those two an agent has closed.")


def _patience(flags: Flags) -> Patience:
    if flags.headroom:
        return "unlimited"
    return "while exact" if not flags.specs and flags.games is None else "usual"


def _ladder(scale: Scale) -> list[Agent]:
    """List random play, every threshold, the best informed rule, tuned, and the solver's own that are in reach."""
    scorer = scale.scorer
    plan = scorer.plan
    candidates = each_cutoff(informed)
    rates = [score.win_rate for score in scorer.scores(candidates)]
    best_informed = candidates[rates.index(max(rates))]
    builtins = [TUNED, MYOPIC]
    if plan.seatings > 1 and plan.charts_are_quick and plan.can_make(MEMORYLESS):
        builtins += [MEMORYLESS, BAYES]
    if plan.solves_best or plan.any_policy_is_exact:
        builtins.append(plan.perfect)
    solved = [scorer.solved(builtin) for builtin in builtins if plan.can_make(builtin)]
    return [scorer.seat(load("random")), *scale.thresholds, best_informed, *solved]


def _record(scale: Scale, agent: Agent, result: Result, baseline: Agent | None, exploit: bool) -> dict[str, Any]:
    scorer = scale.scorer
    record = result.record() | ({"plays": agent.play.source.name} if agent.label != agent.name else {})
    if ahead := lead(scorer, agent, baseline) if baseline else scale.lead_over_tuned(agent):
        record["baseline"] = baseline.name if baseline else TUNED.word
        record |= {"difference": ahead.difference, "difference_interval": ahead.interval}
    if exploit:
        record["exploitability"] = exploitability_of(agent, scorer.rules, scorer.progress)
    return record


def _trained_elsewhere(agents: list[Agent]) -> str | None:
    """Say if a run trained against others than the default opponents, and how to score it against them."""
    for agent in agents:
        if agent.spec and agent.spec.form == "run":
            own = read_record(agent.spec.path).opponents
            if own.scored_label != DEFAULT_OPPONENT:
                how = f"add {flags_for(own)}" if own.are_specs else "give them to agents.evaluate as vs="
                return f"{agent.name} trained against other opponents. To score it against those, {how}"
    return None


def _remarks(plan: Plan, agents: list[Agent], results: list[Result], is_ladder: bool) -> Iterator[str]:
    players = [agent for agent in agents if agent.why_only_games]
    too_large = [agent for agent in agents if not agent.why_only_games and not plan.is_exact(agent)]
    if plan.effort.games is None:
        for agent in (*players, *too_large[:1]):
            yield f"Sampled, because {plan.why_not_exact(agent)}."
    if plan.effort.games is None and not all(result.ceiling for result in results):
        how = " with --headroom" if plan.can_make(plan.perfect) else ""
        yield f"No headroom: {plan.why_no_ceiling()}{how}."
    usual = (MYOPIC, BEST) if plan.seatings == 1 else (MEMORYLESS, ORACLE)
    if plan.effort.games and plan.solves_best and players:
        yield "--games counts wins. For a sharper score than the default, give --precision in its place."
    if is_ladder and (left_out := {builtin.word for builtin in usual} - {agent.name for agent in agents}):
        yield f"This list leaves out what is out of reach here: {' and '.join(sorted(left_out))}."
