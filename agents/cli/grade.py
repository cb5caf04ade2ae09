"""Score each submission in a process of its own, best first. It is no sandbox: each runs with your rights."""

from contextlib import ExitStack
from pathlib import Path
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
from agents.evaluation.headroom import Scale
from agents.evaluation.scores import Result, Score
from agents.evaluation.table import set_table
from agents.grading.feedback import page_names, write_feedback
from agents.grading.grader import Assignment, Grade, grade
from agents.grading.submissions import list_submissions
from agents.loading.load import load_lineup
from agents.loading.table_rules import rules_for
from agents.report.ownership import claimed
from agents.storage import user_path
from chase_env.errors import InputError

SPECS = "a folder, in which each file, folder or zip is a submission; or the submissions themselves."
LONGEST_CAUSE = 300


def add_flags(parser: Parser) -> None:
    parser.flag("--file", str, "The file to grade in each student's folder or zip.", "policy.py")
    parser.flag("--name", str, "The agent's name in that file (policy).")
    parser.flag("--feedback", Path, "A folder for a page for each submission, with its mistakes or its error.")
    parser.flag("--timeout", float, "Seconds that each may take to load and be scored.", 60.0)
    parser.flag("--jobs", int, "Submissions at a time (one for each core).")
    add_sampling(parser)
    add_formats(parser, "submission")
    add_opponents(parser)
    add_greedy(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    if not flags.specs:
        raise InputError("name the submissions, as in: chase grade submissions")
    if Path(flags.file).name != flags.file or not flags.file.lower().endswith(".py"):
        raise InputError(f"--file must be the name of a Python file, such as policy.py, got {flags.file!r}")
    if not flags.timeout > 0:
        raise InputError(f"--timeout must be more than 0 seconds, got {flags.timeout}")
    at_once, feedback = jobs_at_once(flags), flags.feedback and user_path(flags.feedback)
    submissions = list_submissions(flags.specs, flags.file, feedback)
    pages = page_names(submissions)
    with output.working(log_lines=True) as progress, ExitStack() as stack:
        lineup = load_lineup(named_opponents(flags))
        rules = rules_for(lineup.members, chosen_rules(flags))  # A submission does not bring its own rules.
        if feedback:
            stack.enter_context(claimed(feedback, pages.values(), "feedback"))
        scale = Scale(set_table([], lineup, rules, **sampling(flags))[0])
        yardsticks = scale.yardsticks if scale.table.plan.ceiling else None
        assignment = Assignment(flags.file, flags.name, flags.greedy, bool(feedback), flags.timeout)
        grades = grade(scale, assignment, submissions, at_once, progress)
        if feedback:
            write_feedback(feedback, pages, grades, scale)
    records = [_record(one, lineup.name) for one in grades]

    if flags.json or flags.csv:
        output.print_records(records, flags.json)
    else:
        output.say(f"Against {lineup.name}: {rules}. A fair share is {1 / rules.players:.1%}.")
        words = {"notes": ["; ".join(one.notes) for one in grades], "error": [row["error"] or "" for row in records]}
        names = [one.submission.name for one in grades]
        output.print_columns({"submission": names} | output.score_columns(records) | words, words)
        if yardsticks:
            output.say(output.yardstick_text(yardsticks))
    failed = sum(one.error is not None for one in grades)
    output.remark(f"{len(grades) - failed} scored, {failed} failed.")
    if any(one.notes for one in grades):
        output.remark("A note is a hint, and no proof: simple agents often play alike.")
    if feedback:
        output.remark(f"Wrote a page for each: {feedback}")


def _record(one: Grade, vs: str) -> dict[str, Any]:
    unscored = Result(one.submission.spec, vs, Score(0)).record() | {"win_rate": None, "method": None}
    error = one.error and (one.error if len(one.error) <= LONGEST_CAUSE else one.error[: LONGEST_CAUSE - 3] + "...")
    scored = one.result.record() if one.result else unscored
    return {"submission": one.submission.name} | scored | {"notes": one.notes, "error": error}
