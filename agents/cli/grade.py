"""chase grade"""

from dataclasses import dataclass, field
from typing import Any

from agents.cli import output
from agents.cli.flags import RuleFlags, Specs, jobs_at_once
from agents.evaluation.grading import Exam, grade, list_submissions
from agents.evaluation.judge import Yardsticks
from agents.evaluation.sampling import Score, check_sampling
from agents.isolation.apart import Failure
from agents.loading import check_agents
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.policies.probe import try_out
from chase_env.policy import name_of

LONGEST_CAUSE = 300


@dataclass(frozen=True)
class Flags:
    """Score each submission in a process of its own, best first. It is no sandbox: each runs with your rights."""

    files: Specs = ()
    """Submissions: file.py, file.py:Name, a .zip, a run folder, or a folder of those."""
    timeout: float = 60.0
    """Seconds that each may take to load and be scored."""
    vs: str = DEFAULT_OPPONENT
    """What the other seats play."""
    position: int | None = None
    """The submission's place in the first round: 0 acts first, and the last deals (uniform)."""
    games: int | None = None
    """Sample this many games, in place of the exact answer."""
    seed: int = 0
    """Fixes the deals of sampled games."""
    jobs: int | None = None
    """Submissions at a time (one for each core)."""
    json: bool = False
    """Print one JSON object for each submission."""
    csv: bool = False
    """Print CSV, one row for each submission."""
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    output.one_format(flags.json, flags.csv)
    if not flags.files:
        raise ValueError("name the submissions, as in: chase grade submissions/*.py")
    if not flags.timeout > 0:
        raise ValueError(f"--timeout must be more than 0 seconds, got {flags.timeout}")
    at_once = jobs_at_once(flags.jobs)
    rules = flags.rules.resolve([flags.vs])  # One table for all: a submission does not bring its own rules.
    check_sampling(rules, flags.games, flags.seed, flags.position)
    check_agents([flags.vs], rules)
    exam = Exam(rules, flags.vs, flags.position, flags.games, flags.seed)

    with output.working(log_lines=True) as progress:
        judge = exam.judge()
        try_out(judge.opponents, rules)  # Its faults must not be laid at the submissions' door.
        yardsticks = judge.yardsticks if flags.games is None and judge.has_optimum else None
        rows = grade(exam, list_submissions(flags.files), flags.timeout, at_once, progress)

    vs = name_of(judge.opponents)
    records = [_record(name, vs, result, yardsticks) for name, result in rows]
    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    else:
        output.say(f"Against {vs}: {rules}. A fair share is {1 / rules.players:.1%}.")
        _print_table(records)
        if yardsticks:
            output.say(output.yardstick_text(yardsticks))
    failed = sum(record["error"] is not None for record in records)
    output.remark(f"{len(records) - failed} scored, {failed} failed.")


def _record(name: str, vs: str, result: Score | Failure, yardsticks: Yardsticks | None) -> dict[str, Any]:
    if isinstance(result, Failure):
        cause = result.cause if len(result.cause) <= LONGEST_CAUSE else result.cause[: LONGEST_CAUSE - 3] + "..."
        blank = dict.fromkeys(("win_rate", "method", "interval", "headroom"))
        return {"agent": name, "vs": vs, **blank, "error": cause}
    headroom = yardsticks.headroom(result.win_rate) if yardsticks else None
    return output.score_record(name, vs, result) | {"headroom": headroom, "error": None}


def _print_table(records: list[dict[str, Any]]) -> None:
    scores = [None if row["error"] else Score(row["win_rate"], row["interval"]) for row in records]
    columns = {
        "submission": [row["agent"] for row in records],
        "win rate": [output.rate_text(score) if score else "" for score in scores],
        "95% interval": [output.interval_text(row["interval"]) for row in records],
        "method": [row["method"] or "" for row in records],
        "headroom": [output.headroom_text(row["headroom"]) for row in records],
        "error": [row["error"] or "" for row in records],
    }
    output.print_columns(columns, words=("submission", "error"))
