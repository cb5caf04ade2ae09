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
from agents.loading.load import load_all, load_lineups
from agents.loading.table_rules import rules_for
from agents.policies.agent import Entrant
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup
from agents.scoring.scores import Score, score_record
from agents.scoring.tournament import mixed_table, payoff_matrix, why_no_column
from agents.text import margin_text, percent
from chase_env.errors import InputError

SPECS = "two or more agents, or with --against one or more."


def add_flags(parser: Parser) -> None:
    parser.flag("--against", str, "The opponents, a column for each (the agents themselves).", takes="list")
    parser.flag("--table", bool, "One game for all, seated in the order named. Spare seats play threshold:6.")
    add_field(parser)
    add_sampling(parser, position=False)
    add_formats(parser, "result")
    add_statistics(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    has_columns = bool(mixed_lineups(flags)) or flags.against is not None
    if has_columns and (flags.table or flags.against == () or not flags.specs):
        raise InputError("--against and --field need agents before them and opponents after them, and no --table")
    if len(flags.specs) < 2 and not has_columns:
        raise InputError("name two or more agents, as in: chase tournament threshold:6 informed:6 random")
    with output.working():
        agents = load_all(flags.specs, flags.greedy)
    (_one_table if flags.table else _matrix)(flags, agents)


def _matrix(flags: Flags, agents: list[Entrant]) -> None:
    against = [*(flags.against or ()), *mixed_lineups(flags)]
    is_square = not against
    with output.working() as progress:
        lineups = load_lineups(against)
        rules = rules_for([*agents, *(one for lineup in lineups for one in lineup.members)], chosen_rules(flags))
        left_out = {one: why for one in agents if is_square and (why := why_no_column(one, agents, rules))}
        if is_square:  # If none can be an opponent, the refusal says why.
            lineups = [Lineup("alike", (one,)) for one in [one for one in agents if one not in left_out] or agents]
        matrix, found = payoff_matrix(agents, lineups, rules, chosen_effort(flags), progress, is_square)
    gains = {lineup.members[0]: gain for lineup, gain in zip(lineups, found, strict=True)}
    for agent, why in left_out.items():
        output.remark(f"{agent.name} has no column: it {why}.")
    if flags.json or flags.csv:
        records = [
            score_record(agent.name, vs, score) | ({"exploitability": gains.get(agent)} if is_square else {})
            for agent, row in zip(agents, matrix.scores, strict=True)
            for vs, score in zip(matrix.opponents, row, strict=True)
        ]
        return output.print_records(records, flags.json)
    output.say(f"Win rate of each row against a table of each column: {rules}.")
    columns = [(name, [_cell(row[column]) for row in matrix.scores]) for column, name in enumerate(matrix.opponents)]
    costs = [output.exploitability_text(gains.get(one)) or ("not solved" if one in gains else "") for one in agents]
    if is_square:
        columns.append(("exploitability", costs))
    output.print_table([("agent", matrix.agents), *columns])
    sampled = any(score.interval for row in matrix.scores for score in row)
    output.say("A cell with ± is sampled, with its 95% interval; the rest are exact." if sampled else "All are exact.")


def _cell(score: Score) -> str:
    return percent(score.win_rate) + margin_text(score.interval)


def _one_table(flags: Flags, agents: list[Entrant]) -> None:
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
    output.print_columns({"agent": names, "win rate": [*map(output.rate_text, scores)], "95% interval": intervals})
