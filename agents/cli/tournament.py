"""chase tournament"""

from dataclasses import dataclass, field

from agents.cli import output
from agents.cli.flags import Maybe, RuleFlags, Specs
from agents.evaluation.sampling import Score, check_sampling
from agents.evaluation.tournament import mixed_table, round_robin
from agents.loading import check_agents, load_policy
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.specs import parse_spec
from agents.text import margin_text, percent
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.players.policy import name_of


@dataclass(frozen=True)
class Flags:
    """Seat each agent at a table of each other, or with --table seat them all together."""

    agents: Specs = ()
    """Two or more specs."""
    table: bool = False
    """One mixed game, a seat for each agent in the order named. Spare seats play threshold:6."""
    games: Maybe[int] = None
    """Sample this many games, in place of exact answers (100,000 where sampling is the only way)."""
    seed: int = 0
    """Fixes the deals of sampled games."""
    json: bool = False
    """Print one JSON object for each result."""
    csv: bool = False
    """Print CSV, one row for each result."""
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    output.one_format(flags.json, flags.csv)
    if len(flags.agents) < 2:
        raise InputError("name two or more agents, as in: chase tournament threshold:6 informed:6 random")
    rules = _rules(flags)
    check_sampling(rules, flags.games, flags.seed)
    for vs in [DEFAULT_OPPONENT] if flags.table else flags.agents:
        check_agents(flags.agents, rules, vs)
    (_one_table if flags.table else _matrix)(flags, rules)


def _rules(flags: Flags) -> Rules:
    trained = any(parse_spec(spec).kind in ("run", "zip") for spec in flags.agents)
    if flags.table and not trained and "players" not in flags.rules.chosen():
        return flags.rules.resolve(flags.agents, players=len(flags.agents))
    return flags.rules.resolve(flags.agents)


def _matrix(flags: Flags, rules: Rules) -> None:
    with output.working() as progress:
        matrix = round_robin(flags.agents, rules, flags.games, flags.seed, progress)
    rows = list(zip(matrix.names, matrix.scores, matrix.exploitabilities, strict=True))
    if flags.json or flags.csv:
        records = [
            output.score_record(name, vs, score) | {"exploitability": exploitability}
            for name, scores, exploitability in rows
            for vs, score in zip(matrix.names, scores, strict=True)
        ]
        output.print_records(records, flags.json)
        return
    output.say(f"Win rate of each row against a table of each column: {rules}.")
    output.print_table(
        ["agent", *matrix.names, "exploitability"],
        [[name, *map(_cell, scores), output.exploitability_text(gain) or "too costly"] for name, scores, gain in rows],
    )
    sampled = any(score.interval for scores in matrix.scores for score in scores)
    output.say("A cell with ± is sampled, with its 95% interval; the rest are exact." if sampled else "All are exact.")


def _cell(score: Score) -> str:
    return percent(score.win_rate) + margin_text(score.interval)


def _one_table(flags: Flags, rules: Rules) -> None:
    spare = rules.players - len(flags.agents)
    if spare < 0:
        raise InputError(f"{len(flags.agents)} agents do not fit at {rules.players} seats; raise --players")
    with output.working() as progress:
        specs = [*flags.agents, *[DEFAULT_OPPONENT] * spare]
        loaded = {spec: load_policy(spec, rules, progress=progress) for spec in dict.fromkeys(specs)}
        seats = [loaded[spec] for spec in specs]
        results = list(zip(seats, mixed_table(seats, rules, flags.games, flags.seed, progress), strict=True))
    if flags.json or flags.csv:
        output.print_records([output.score_record(name_of(one), "table", score) for one, score in results], flags.json)
        return
    output.say(f"One table, seats rotated over the same deals (sampled): {rules}.")
    rows = [[name_of(one), output.rate_text(score), output.interval_text(score.interval)] for one, score in results]
    output.print_table(["agent", "win rate", "95% interval"], rows)
