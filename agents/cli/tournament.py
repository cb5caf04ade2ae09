"""Seat each agent at a table of each other, or with --table seat them all together."""

import math
from dataclasses import replace
from typing import Any

from agents.cli import output
from agents.cli.flags import (
    add_field,
    add_formats,
    add_greedy,
    add_rules,
    add_sampling,
    add_statistics,
    chosen_effort,
    chosen_rules,
    seats_and_fields,
)
from agents.cli.parser import Flags, Parser
from agents.cli.tables import print_table
from agents.comparing.matrix import mixed_table, payoff_matrix
from agents.comparing.methods import agents_of, methods_of
from agents.comparing.tournament import Tournament, records_of, text_table_of
from agents.loading.load import load_all
from agents.loading.table import rules_for
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.scoring.scores import Score, score_record
from agents.text_table import Row, table_of
from chase_env.errors import InputError

SPECS = "two or more agents, or with --against one or more. A sweep's folder stands for its methods."


def add_flags(parser: Parser) -> None:
    parser.flag("--against", str, "The opponents, a column for each (the agents themselves).", takes="list")
    parser.flag("--table", bool, "One game for all, seated in the order named. Spare seats play threshold:6.")
    add_field(parser)
    add_sampling(parser, position=False)
    add_formats(parser, "result", as_tables=True)
    add_statistics(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    against = list(flags.against or ()) + seats_and_fields(flags, fields_apart=True)
    has_no_rows = flags.table or not flags.specs
    if flags.against == () or (against and has_no_rows):
        raise InputError("--against and --field need agents before them and opponents after them, and no --table")
    if flags.table and (flags.latex or flags.markdown):
        raise InputError("--table takes only --json or --csv")
    with output.working() as progress:
        rows = methods_of(flags.specs, flags.greedy)
        if len(rows) < 2 and not against:
            raise InputError("name two or more agents, as in: chase tournament threshold:6 informed:6 random")
        if not flags.table:
            result = payoff_matrix(rows, against or None, chosen_rules(flags), chosen_effort(flags), progress)
    if flags.table:
        _one_table(flags, agents_of(rows))
    else:
        _print_matrix(flags, result, with_exploitability=not against)


def _print_matrix(flags: Flags, result: Tournament, with_exploitability: bool) -> None:
    """Print the payoff matrix. A row's exploitability is the ceiling of its own column, less a fair share."""
    rules: Any = result.scores[0][0].rules
    exploitability = {}
    for name, ceiling in zip(result.opponents, result.ceilings, strict=True):
        if not math.isnan(ceiling):
            exploitability[name] = float(ceiling) - 1 / rules.players
    if flags.json or flags.csv:
        records = records_of(result)
        if with_exploitability:
            for record in records:
                record["exploitability"] = exploitability.get(record["agent"])
        output.print_records(records, flags.json)
    elif flags.latex:
        print(result.to_latex())
    elif flags.markdown:
        print(result.to_markdown())
    else:
        table = text_table_of(result)
        if with_exploitability:
            cells = [output.exploitability_text(exploitability.get(name)) or "not solved" for name in result.agents]
            cells += [""] * table.footer_rows
            rows = [[*row, cell] for row, cell in zip(table.rows, cells, strict=True)]
            table = replace(table, titles=[*table.titles, "exploitability"], rows=rows)
        print_table(table)


def _one_table(flags: Flags, agents: list[Agent]) -> None:
    """Seat all the agents at one table. It has a seat for each, unless a flag or a trained model sets its size."""
    chosen = chosen_rules(flags)
    has_a_trained_agent = any(agent.spec and agent.spec.form in ("run", "zip") for agent in agents)
    if not has_a_trained_agent:
        chosen.setdefault("players", len(agents))
    rules = rules_for(agents, chosen)
    if len(agents) > rules.players:
        raise InputError(f"{len(agents)} agents do not fit at {rules.players} seats; raise --players")
    agents = agents + load_all([DEFAULT_OPPONENT] * (rules.players - len(agents)))
    with output.working() as progress:
        scores = mixed_table(agents, rules, chosen_effort(flags), progress)
    names = [agent.name for agent in agents]
    if flags.json or flags.csv:
        records = [score_record(name, "table", score) for name, score in zip(names, scores, strict=True)]
        output.print_records(records, flags.json)
        return
    output.say(f"One table, seats rotated over the same deals (sampled): {rules}.")
    print_table(table_of(list(map(_seat_row, names, scores))))


def _seat_row(name: str, score: Score) -> Row:
    return {"agent": name, "win rate": output.rate_text(score), "95% interval": output.interval_text(score.interval)}
