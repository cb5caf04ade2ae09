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
from agents.cli.tables import print_table
from agents.comparing.methods import Method, agents_of, methods_of
from agents.comparing.scoring import Scored, lead_of, score_methods
from agents.loading.load import load
from agents.loading.table import set_table
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.progress import Progress
from agents.scoring.builtins import BAYES, BEST, MEMORYLESS, MYOPIC, ORACLE, RECORDS, TUNED
from agents.scoring.headroom import HeadroomScale
from agents.scoring.limits import refuse
from agents.scoring.plan import why_no_exploitability
from agents.scoring.scorer import Scorer, exploitability_if_any
from agents.scoring.seeds import across_seeds, middle_of
from agents.text_table import Row, table_of
from chase_env.errors import InputError

SPECS = "threshold:7, best, a run's or a sweep's folder, file.py:Name... With none, a range from random to best."


def add_flags(parser: Parser) -> None:
    solved_specs = "; ".join(f"{builtin.word}, {builtin.help}" for builtin in RECORDS)
    parser.epilog = f"Specs that are made for the table: {solved_specs}."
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
        methods, scorer = _seated_methods(flags, progress, timed=bool(marks))
        baseline = None if flags.baseline is None else methods.pop()
        if flags.exploitability:
            for agent in agents_of(methods) or [load("random")]:  # Random play stands for the ladder's agents.
                refuse(why_no_exploitability(agent, scorer.rules))
        scale = HeadroomScale(scorer)
        if not methods:
            methods = [Method(agents=[agent], records=[], name=agent.name) for agent in _ladder(scale)]
        scored = score_methods(methods, scorer)
        records = [_record(scale, method, baseline, flags.exploitability) for method in scored]
        yardsticks = scale.yardsticks if scorer.plan.ceiling else None
    if marks:
        for record in records:
            record["mark"] = marks.of(record["win_rate"])
    for remark in _remarks(scorer, scored, records, is_ladder=not flags.specs):
        output.remark(remark)
    if named_opponents(flags, default=None) is None and (advice := _trained_elsewhere(methods)):
        output.remark(advice)
    if flags.json:
        output.print_records(records, as_json=True)
        return

    output.say(output.heading(scorer))
    ceilings = output.ceilings_in(records)
    baseline_name = baseline.name if baseline else TUNED.word
    print_table(table_of([_row(record, ceilings, baseline_name) for record in records]))
    if sample_sizes := _sample_sizes(scored):
        output.say(output.sample_text(sample_sizes, scorer.plan.samples_regret))
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how much of the gap between those two an agent has closed.")


def _seated_methods(flags: Flags, progress: Progress, timed: bool) -> tuple[list[Method], Scorer]:
    """Load the agents, set their table and seat them. Any --baseline is the last of the methods."""
    is_paired = flags.baseline is not None
    specs = [*flags.specs, flags.baseline] if is_paired else flags.specs
    methods = methods_of(specs, flags.greedy, timed)
    if is_paired:
        _require_one_baseline(flags.baseline, methods)
    agents = agents_of(methods)
    effort = chosen_effort(flags)._replace(paired=is_paired, solve_best=flags.headroom)
    scorer = set_table(agents, named_opponents(flags), chosen_rules(flags), effort, progress)
    ladder_ends_with_best = not flags.specs and flags.games is None and scorer.plan.any_policy_is_exact
    scorer = scorer.solving_best(ladder_ends_with_best)
    seated = dict(zip(agents, scorer.seat_all(agents), strict=True))
    return [replace(method, agents=[seated[agent] for agent in method.agents]) for method in methods], scorer


def _require_one_baseline(spec: str, methods: list[Method]) -> None:
    """Refuse a --baseline that stands for several methods, as a sweep's folder may, or for none."""
    baselines = [method.name for method in methods if method.entry == spec]
    if len(set(baselines)) != 1:
        raise InputError(
            f"--baseline must be one agent or one method, and {spec} holds {len(set(baselines))}: "
            f"{'; '.join(baselines) or 'it is no run'}; name one run, or a folder with only one method's runs"
        )


def _ladder(scale: HeadroomScale) -> list[Agent]:
    """List the agents that are scored when none is named: from random play, through the simple rules, to the best."""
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


def _record(scale: HeadroomScale, scored: Scored, baseline: Method | None, with_exploitability: bool) -> dict[str, Any]:
    """Make the record that --json prints for one method."""
    scorer = scale.scorer
    first_seed = scored.agents[0]
    record = across_seeds(scored.results(scale)).record()
    record["agent"] = scored.method.name
    if first_seed.label != first_seed.name:
        record["plays"] = first_seed.play.source.name
    lead = None
    if baseline:
        lead = lead_of(scored.method, baseline, scorer)
    elif len(scored.agents) == 1:
        lead = scale.lead_over_tuned(first_seed)
    if lead:
        record["baseline"] = baseline.name if baseline else TUNED.word
        record["difference"] = lead.difference
        record["difference_interval"] = lead.interval
    if with_exploitability:
        record["exploitability"] = middle_of([exploitability_if_any(scorer, agent) for agent in scored.agents])
    return record


def _row(record: dict[str, Any], ceilings: set[str], baseline_name: str) -> Row:
    row = {"agent": record["agent"]}
    if "plays" in record:
        row["agent"] += f" ({record['plays']})"
    row |= output.score_cells(record, ceilings)
    lead = output.points_text(record["difference"], record["difference_interval"]) if "difference" in record else ""
    row[f"points over {baseline_name}"] = lead
    row["exploitability"] = output.exploitability_text(record.get("exploitability"))
    return row


def _sample_sizes(scored: list[Scored]) -> list[int]:
    """List the numbers of games that were sampled, smallest first."""
    sizes: set[int] = set()
    for method in scored:
        sizes.update(score.games for score in method.scores if score.games)
    return sorted(sizes)


def _trained_elsewhere(methods: list[Method]) -> str | None:
    """Say if a run trained against others than the default opponents, and how to score it against them."""
    for method in methods:
        if not method.records:
            continue
        opponents = method.records[0].opponents
        if opponents.scored_label != DEFAULT_OPPONENT:
            how = f"add {flags_for(opponents)}" if opponents.are_specs else "give them to agents.evaluate as vs="
            return f"{method.name} trained against other opponents. To score it against those, {how}"
    return None


def _remarks(scorer: Scorer, scored: list[Scored], records: list[dict[str, Any]], is_ladder: bool) -> Iterator[str]:
    """Say why a score is sampled, or why a column or a row is missing."""
    plan = scorer.plan
    agents = [scorer.as_scored(method.agents[0]) for method in scored]
    never_exact = [agent for agent in agents if agent.why_only_games]
    if plan.effort.games is None:
        too_large = [agent for agent in agents if not agent.why_only_games and not plan.is_exact(agent)]
        for agent in never_exact + too_large[:1]:  # The table's size is one reason for all.
            yield f"Sampled, because {plan.why_not_exact(agent)}."
        if not all(record["ceiling"] for record in records):
            how = " with --headroom" if plan.can_make(plan.perfect) else ""
            yield f"No headroom: {plan.why_no_ceiling()}{how}."
    elif plan.solves_best and never_exact:
        yield "--games counts wins. For a sharper score than the default, give --precision in its place."
    if is_ladder:
        top_rungs = (MYOPIC, BEST) if plan.seatings == 1 else (MEMORYLESS, ORACLE)
        names = {agent.name for agent in agents}
        if left_out := sorted(builtin.word for builtin in top_rungs if builtin.word not in names):
            yield f"This list leaves out what is out of reach here: {' and '.join(left_out)}."
