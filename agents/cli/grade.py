"""Score each submission in a process of its own, best first. It is no sandbox: each runs with your rights."""

from typing import Any

from agents.cli import output
from agents.cli.flags import (
    add_formats,
    add_greedy,
    add_opponents,
    add_rules,
    add_sampling,
    chosen_rules,
    jobs_at_once,
    named_opponents,
    sampling,
)
from agents.cli.parser import Flags, Parser
from agents.evaluation.evaluator import prepare
from agents.evaluation.grading import grade, list_submissions
from agents.evaluation.scores import Result, Score
from agents.isolation.pool import Failure
from agents.loading.load import load_lineup
from agents.loading.table_rules import rules_for
from chase_env.errors import InputError

LONGEST_CAUSE = 300


SPECS = "the submissions: file.py, file.py:Name, a .zip, a run folder, or a folder of those."


def add_flags(parser: Parser) -> None:
    parser.flag("--timeout", float, "Seconds that each may take to load and be scored.", 60.0)
    parser.flag("--jobs", int, "Submissions at a time (one for each core).")
    add_sampling(parser)
    add_formats(parser, "submission")
    add_opponents(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    if not flags.specs:
        raise InputError("name the submissions, as in: chase grade submissions/*.py")
    if not flags.timeout > 0:
        raise InputError(f"--timeout must be more than 0 seconds, got {flags.timeout}")
    at_once = jobs_at_once(flags)

    with output.working(log_lines=True) as progress:
        lineup = load_lineup(named_opponents(flags))
        rules = rules_for(lineup.members, chosen_rules(flags))  # A submission does not bring its own rules.
        evaluator, _ = prepare([], lineup, rules, **sampling(flags))
        yardsticks = evaluator.yardsticks if evaluator.plan.ceiling else None
        rows = grade(
            evaluator,
            named_opponents(flags),
            list_submissions(flags.specs),
            flags.timeout,
            at_once,
            flags.greedy,
            progress,
        )
    records = [_record(name, result, lineup.name) for name, result in rows]

    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    else:
        output.say(f"Against {lineup.name}: {rules}. A fair share is {1 / rules.players:.1%}.")
        names, errors = [row["agent"] for row in records], [row["error"] or "" for row in records]
        output.print_columns({"submission": names} | output.score_columns(records) | {"error": errors}, ["error"])
        if yardsticks:
            output.say(output.yardstick_text(yardsticks))
    failed = sum(record["error"] is not None for record in records)
    output.remark(f"{len(records) - failed} scored, {failed} failed.")


def _record(name: str, result: Result | Failure, vs: str) -> dict[str, Any]:
    if isinstance(result, Result):
        return result.record() | {"error": None}
    cause = result.cause if len(result.cause) <= LONGEST_CAUSE else result.cause[: LONGEST_CAUSE - 3] + "..."
    return Result(name, vs, Score(0)).record() | {"win_rate": None, "method": None, "error": cause}
