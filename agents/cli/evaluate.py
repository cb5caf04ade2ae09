"""Seat each agent in turn at a table of the opponents, and print how often it wins."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agents.baselines.charts import each_cutoff
from agents.baselines.informed import informed
from agents.cli import output
from agents.cli.flags import (
    add_marks,
    add_sampling,
    add_table,
    chosen_effort,
    chosen_marks,
    chosen_rules,
    flags_for,
    named_opponents,
)
from agents.cli.parser import Flags, Parser
from agents.cli.tables import print_columns
from agents.comparing.methods import Method, methods_of
from agents.comparing.scoring import Scored, lead_of, score_methods
from agents.loading.load import load
from agents.loading.table import set_table
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.scoring.builtins import BAYES, BEST, MEMORYLESS, MYOPIC, ORACLE, RECORDS, TUNED
from agents.scoring.headroom import Scale
from agents.scoring.limits import refuse
from agents.scoring.plan import why_no_exploitability
from agents.scoring.scorer import Scorer, exploitability_if_any
from agents.scoring.seeds import across_seeds, middle_of
from chase_env.errors import InputError

SPECS = "threshold:7, best, a run's or a sweep's folder, file.py:Name... With none, a range from random to best."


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
    add_table(parser)


def run(flags: Flags) -> None:
    marks = chosen_marks(flags)
    with output.working() as progress:
        paired = flags.baseline is not None
        methods = methods_of([*flags.specs, flags.baseline] if paired else flags.specs, flags.greedy, timed=bool(marks))
        if paired:
            _require_one_baseline(flags.baseline, methods)
        agents = [agent for method in methods for agent in method.agents]
        effort = chosen_effort(flags)._replace(paired=paired, solve_best=flags.headroom)
        scorer = set_table(agents, named_opponents(flags), chosen_rules(flags), effort, progress)
        scorer = scorer.solving_best(not flags.specs and flags.games is None and scorer.plan.any_policy_is_exact)
        scale = Scale(scorer)
        seated = dict(zip(agents, scorer.seat_all(agents), strict=True))
        methods = [replace(method, agents=[seated[agent] for agent in method.agents]) for method in methods]
        baseline = methods.pop() if paired else None
        if flags.exploitability:
            for agent in [agent for method in methods for agent in method.agents] or [load("random")]:
                refuse(why_no_exploitability(agent, scorer.rules))
        scored = score_methods(methods or [Method([agent], [], name=agent.name) for agent in _ladder(scale)], scorer)
        records = [_record(scale, one, baseline, flags.exploitability) for one in scored]
        yardsticks = scale.yardsticks if scorer.plan.ceiling else None
    if marks:
        records = [record | {"mark": marks.of(record["win_rate"])} for record in records]
    for remark in _remarks(scorer, scored, records, is_ladder=not flags.specs):
        output.remark(remark)
    if named_opponents(flags, default=None) is None and (advice := _trained_elsewhere(methods)):
        output.remark(advice)
    if flags.json:
        return output.print_records(records, as_json=True)
    output.say(output.table_text(scorer))
    names = [f"{row['agent']} ({row['plays']})" if "plays" in row else row["agent"] for row in records]
    columns = {"agent": names} | output.score_columns(records)
    columns[f"points over {baseline.name if baseline else TUNED.word}"] = [
        output.points_text(row["difference"], row["difference_interval"]) if "difference" in row else ""
        for row in records
    ]
    columns["exploitability"] = [output.exploitability_text(record.get("exploitability")) for record in records]
    print_columns(columns)
    if counts := sorted({score.games for one in scored for score in one.scores if score.games}):
        output.say(output.sample_text(counts, scorer.plan.samples_regret))
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how much of the gap between those two an agent has closed.")


def _require_one_baseline(spec: str, methods: list[Method]) -> None:
    """Refuse a --baseline that stands for several methods, as a sweep's folder may, or for none."""
    baselines = [method.name for method in methods if method.entry == spec]
    if len(set(baselines)) != 1:
        raise InputError(
            f"--baseline must be one agent or one method, and {spec} holds {len(set(baselines))}: "
            f"{'; '.join(baselines) or 'it is no run'}; name one run, or a folder with only one method's runs"
        )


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


def _record(scale: Scale, scored: Scored, baseline: Method | None, with_exploitability: bool) -> dict[str, Any]:
    scorer = scale.scorer
    method, (agent, *other_seeds), _ = scored
    record = across_seeds(scored.results(scale)).record() | {"agent": method.name}
    if agent.label != agent.name:
        record["plays"] = agent.play.source.name
    if ahead := lead_of(method, baseline, scorer) if baseline else not other_seeds and scale.lead_over_tuned(agent):
        record["baseline"] = baseline.name if baseline else TUNED.word
        record |= {"difference": ahead.difference, "difference_interval": ahead.interval}
    if with_exploitability:
        record["exploitability"] = middle_of([exploitability_if_any(scorer, one) for one in scored.agents])
    return record


def _trained_elsewhere(methods: list[Method]) -> str | None:
    """Say if a run trained against others than the default opponents, and how to score it against them."""
    for method in methods:
        if method.records and (own := method.records[0].opponents).scored_label != DEFAULT_OPPONENT:
            how = f"add {flags_for(own)}" if own.are_specs else "give them to agents.evaluate as vs="
            return f"{method.name} trained against other opponents. To score it against those, {how}"
    return None


def _remarks(scorer: Scorer, scored: list[Scored], records: list[dict[str, Any]], is_ladder: bool) -> Iterator[str]:
    plan = scorer.plan
    agents = [scorer.as_scored(one.agents[0]) for one in scored]
    players = [agent for agent in agents if agent.why_only_games]
    too_large = [agent for agent in agents if not agent.why_only_games and not plan.is_exact(agent)]
    if plan.effort.games is None:
        for agent in (*players, *too_large[:1]):
            yield f"Sampled, because {plan.why_not_exact(agent)}."
    if plan.effort.games is None and not all(record["ceiling"] for record in records):
        how = " with --headroom" if plan.can_make(plan.perfect) else ""
        yield f"No headroom: {plan.why_no_ceiling()}{how}."
    usual = (MYOPIC, BEST) if plan.seatings == 1 else (MEMORYLESS, ORACLE)
    if plan.effort.games and plan.solves_best and players:
        yield "--games counts wins. For a sharper score than the default, give --precision in its place."
    if is_ladder and (left_out := {builtin.word for builtin in usual} - {agent.name for agent in agents}):
        yield f"This list leaves out what is out of reach here: {' and '.join(sorted(left_out))}."
