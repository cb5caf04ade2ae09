"""chase grade"""

from dataclasses import dataclass, field
from typing import Any

from agents.cli import output
from agents.cli.flags import Maybe, OpponentFlags, RuleFlags, Specs, jobs_at_once
from agents.evaluation.evaluator import prepare
from agents.evaluation.grading import grade, list_submissions
from agents.evaluation.scores import Result, Score
from agents.isolation.pool import Failure
from chase_env.errors import InputError

LONGEST_CAUSE = 300


@dataclass(frozen=True)
class Flags:
    """Score each submission in a process of its own, best first. It is no sandbox: each runs with your rights."""

    files: Specs = ()
    """Submissions: file.py, file.py:Name, a .zip, a run folder, or a folder of those."""
    timeout: float = 60.0
    """Seconds that each may take to load and be scored."""
    position: Maybe[int] = None
    """The submission's place in the first round: 0 acts first, and the last deals (uniform)."""
    games: Maybe[int] = None
    """Sample this many games, in place of the exact answer."""
    seed: int = 0
    """Fixes the deals of sampled games."""
    jobs: Maybe[int] = None
    """Submissions at a time (one for each core)."""
    json: bool = False
    """Print one JSON object for each submission."""
    csv: bool = False
    """Print CSV, one row for each submission."""
    opponents: OpponentFlags = field(default_factory=OpponentFlags)
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    output.one_format(flags.json, flags.csv)
    if not flags.files:
        raise InputError("name the submissions, as in: chase grade submissions/*.py")
    if not flags.timeout > 0:
        raise InputError(f"--timeout must be more than 0 seconds, got {flags.timeout}")
    at_once = jobs_at_once(flags.jobs)

    with output.working(log_lines=True) as progress:
        lineup = flags.opponents.lineup()
        rules = flags.rules.resolve(lineup.members)  # One table for all: a submission does not bring its own rules.
        evaluator, _ = prepare([], lineup, rules, position=flags.position, games=flags.games, seed=flags.seed)
        yardsticks = evaluator.yardsticks if evaluator.plan.ceiling else None
        rows = grade(
            evaluator, flags.opponents.named(), list_submissions(flags.files), flags.timeout, at_once, progress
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
