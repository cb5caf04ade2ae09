"""Seat each agent at a table of each other, or with --table seat them all together."""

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
from agents.comparing.contenders import Group, list_methods
from agents.comparing.matrix import mixed_table, payoff_matrix, why_no_column
from agents.comparing.methods import rules_for_all, single_agents
from agents.comparing.tournament import Tournament, caption_of, cells_of, records_of
from agents.loading.load import load_all, load_lineups
from agents.loading.table_rules import rules_for
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup
from agents.scoring.scores import score_record
from chase_env.errors import InputError

SPECS = "two or more agents, or with --against one or more. A sweep's folder stands for its methods."


def add_flags(parser: Parser) -> None:
    parser.flag("--against", str, "The opponents, a column for each (the agents themselves).", takes="list")
    parser.flag("--table", bool, "One game for all, seated in the order named. Spare seats play threshold:6.")
    add_field(parser)
    add_sampling(parser, position=False)
    add_formats(parser, "result")
    parser.flag("--latex", bool, "Print a booktabs table.")
    parser.flag("--markdown", bool, "Print a Markdown table.")
    add_statistics(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    has_columns = bool(mixed_lineups(flags)) or flags.against is not None
    if has_columns and (flags.table or flags.against == () or not flags.specs):
        raise InputError("--against and --field need agents before them and opponents after them, and no --table")
    if sum([flags.json, flags.csv, flags.latex, flags.markdown]) > 1 or (
        flags.table and (flags.latex or flags.markdown)
    ):
        raise InputError("give one of --json, --csv, --latex and --markdown; --table takes only the first two")
    with output.working():
        rows = list_methods(flags.specs, flags.greedy)
        agents = [] if has_columns else single_agents(rows)
    if len(agents) < 2 and not has_columns:
        raise InputError("name two or more agents, as in: chase tournament threshold:6 informed:6 random")
    if flags.table:
        _one_table(flags, agents)
    elif has_columns:
        _print_matrix(flags, _against_columns(flags, rows))
    else:
        _print_matrix(flags, *_against_each_other(flags, rows, agents))


def _against_columns(flags: Flags, rows: list[Group]) -> Tournament:
    with output.working() as progress:
        lineups = load_lineups([*(flags.against or ()), *mixed_lineups(flags)])
        rules = rules_for_all(rows, lineups, chosen_rules(flags))
        return payoff_matrix(rows, lineups, rules, chosen_effort(flags), progress)


def _against_each_other(flags: Flags, rows: list[Group], agents: list[Agent]) -> tuple[Tournament, list[float | None]]:
    """Return the matrix, and each row's exploitability, which is the ceiling of its column less a fair share."""
    with output.working() as progress:
        rules = rules_for(agents, chosen_rules(flags))
        left_out = {one: why for one in agents if (why := why_no_column(one, agents, rules))}
        columns = [one for one in agents if one not in left_out] or agents  # With none left, the refusal says why.
        effort = chosen_effort(flags)._replace(patience="report")
        result = payoff_matrix(rows, [Lineup("alike", (one,)) for one in columns], rules, effort, progress)
    for agent, why in left_out.items():
        output.remark(f"{agent.name} has no column: it {why}.")
    gains = {
        one: float(rate) - 1 / rules.players for one, rate in zip(columns, result.ceilings, strict=True) if rate > 0
    }
    return result, [gains.get(agent) for agent in agents]


def _print_matrix(flags: Flags, result: Tournament, exploitability: list[float | None] | None = None) -> None:
    if flags.json or flags.csv:
        records = records_of(result)
        if exploitability:
            gains = [gain for gain in exploitability for _ in result.opponents]
            records = [record | {"exploitability": gain} for record, gain in zip(records, gains, strict=True)]
        output.print_records(records, flags.json)
    elif flags.latex or flags.markdown:
        print(result.to_latex() if flags.latex else result.to_markdown())
    else:
        columns = [(title, cells) for title, *cells in zip(*cells_of(result), strict=True)]
        if exploitability:
            cells = [output.exploitability_text(gain) or "not solved" for gain in exploitability]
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
