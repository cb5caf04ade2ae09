"""Seat each agent at a table of each other, or with --table seat them all together."""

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
    mixed_lineups,
)
from agents.cli.parser import Flags, Parser
from agents.cli.tables import print_columns, print_table
from agents.comparing.matrix import mixed_table, payoff_matrix
from agents.comparing.methods import methods_of
from agents.comparing.tournament import Tournament, caption_of, cells_of, records_of
from agents.loading.load import load_all
from agents.loading.table import rules_for
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.scoring.scores import score_record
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
    against = [*(flags.against or ()), *mixed_lineups(flags, fields_apart=True)]
    if flags.against == () or (against and (flags.table or not flags.specs)):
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
        _one_table(flags, [agent for row in rows for agent in row.agents])
    else:
        _print_matrix(flags, result, with_exploitability=not against)


def _print_matrix(flags: Flags, result: Tournament, with_exploitability: bool) -> None:
    """Print it. A row's exploitability is the ceiling of its own column, less a fair share."""
    rules: Any = result.scores[0][0].rules
    gains = {
        name: float(rate) - 1 / rules.players
        for name, rate in zip(result.opponents, result.ceilings, strict=True)
        if rate > 0
    }
    if flags.json or flags.csv:
        records = records_of(result)
        if with_exploitability:
            records = [record | {"exploitability": gains.get(record["agent"])} for record in records]
        output.print_records(records, flags.json)
    elif flags.latex or flags.markdown:
        print(result.to_latex() if flags.latex else result.to_markdown())
    else:
        columns = [(title, cells) for title, *cells in zip(*cells_of(result), strict=True)]
        if with_exploitability:
            cells = [output.exploitability_text(gains.get(name)) or "not solved" for name in result.agents]
            columns.append(("exploitability", [*cells, ""][: len(columns[0][1])]))
        print_table(columns)
        output.say(caption_of(result))


def _one_table(flags: Flags, agents: list[Agent]) -> None:
    trained = any(agent.spec and agent.spec.form in ("run", "zip") for agent in agents)
    size = {} if trained or "players" in chosen_rules(flags) else {"players": len(agents)}
    rules = rules_for(agents, chosen_rules(flags) | size)
    if len(agents) > rules.players:
        raise InputError(f"{len(agents)} agents do not fit at {rules.players} seats; raise --players")
    agents = agents + load_all([DEFAULT_OPPONENT] * (rules.players - len(agents)))
    with output.working() as progress:
        scores = mixed_table(agents, rules, chosen_effort(flags), progress)
    names = [agent.name for agent in agents]
    if flags.json or flags.csv:
        return output.print_records(
            [score_record(name, "table", score) for name, score in zip(names, scores, strict=True)], flags.json
        )
    output.say(f"One table, seats rotated over the same deals (sampled): {rules}.")
    intervals = [output.interval_text(score.interval) for score in scores]
    print_columns({"agent": names, "win rate": [*map(output.rate_text, scores)], "95% interval": intervals})
