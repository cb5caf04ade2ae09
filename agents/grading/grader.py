"""Scoring other people's files. Each only answers observations, from a process of its own."""

import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from agents.evaluation.headroom import Scale
from agents.evaluation.scores import Result
from agents.evaluation.survey import Survey, survey
from agents.evaluation.table import Table
from agents.grading.notes import Habits, habits_of, notes_on
from agents.grading.submissions import Submission, open_submission
from agents.loading.load import load
from agents.loading.python_file import FilePolicy
from agents.loading.specs import PERFECT
from agents.policies.agent import Entrant
from agents.policies.greedy import greedily
from agents.progress import Progress, silent
from chase_env.errors import InputError

MOST_BYTES = 4 * 2**30
POLL_SECONDS = 0.05
LOADING = "while it was loaded; a file should load what it has learned, and not train again"
PLAYING = "while it was asked for its actions; a function of a whole batch of observations is far quicker"


class Assignment(NamedTuple):
    """What is the same for the whole class."""

    file: str
    name: str | None
    greedy: bool
    finds_mistakes: bool
    seconds: float


@dataclass(frozen=True)
class Grade:
    submission: Submission
    result: Result | None = None
    error: str | None = None
    survey: Survey | None = None
    habits: Habits | None = None
    notes: list[str] = field(default_factory=list)


def grade(
    scale: Scale, assignment: Assignment, submissions: Sequence[Submission], at_once: int, progress: Progress = silent
) -> list[Grade]:
    """Best first, and failures last."""
    grader = _Grader(scale.table, assignment)
    with ThreadPoolExecutor(at_once) as threads:
        futures = [threads.submit(copy_context().run, grader.grade, one) for one in submissions]
        try:
            while waiting := wait(futures, POLL_SECONDS).not_done:
                done = len(futures) - len(waiting)
                progress(f"Grading: {done} of {len(futures)} done", done / len(futures))
                grader.stop_the_late()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for process in list(grader.running):
                process.stop("grading was stopped")
    grades = [future.result() for future in futures]
    played = {one.submission.name: (one.result.score, one.habits) for one in grades if one.result and one.habits}
    notes = notes_on(played, scale.table) if played else {}
    grades = [replace(one, notes=notes.get(one.submission.name, [])) for one in grades]
    return sorted(grades, key=lambda one: -one.result.score.win_rate if one.result else 1)


class _Grader:
    def __init__(self, table: Table, assignment: Assignment) -> None:
        self.running: set[FilePolicy] = set()
        self._table = table
        self._assignment = assignment
        self._own = threading.local()

    def grade(self, submission: Submission) -> Grade:
        assignment, process = self._assignment, None
        with tempfile.TemporaryDirectory(prefix="chase-", ignore_cleanup_errors=True) as scratch:
            try:
                spec = open_submission(submission, assignment.file, assignment.name, Path(scratch))
                if spec.form in ("file", "zip"):
                    self.running.add(process := FilePolicy(spec, confined=MOST_BYTES))
                return self._score(submission, process.load() if process else load(spec), process)
            except InputError as error:
                return Grade(submission, error=" ".join(str(error).split()))
            finally:
                if process:
                    self.running.discard(process)
                    process.stop("it has been graded")

    def stop_the_late(self) -> None:
        seconds = self._assignment.seconds
        for process in list(self.running):
            if (asked_at := process.asked_at) and process.seconds + time.monotonic() - asked_at > seconds:
                doing = PLAYING if process.questions else LOADING
                process.stop(f"timed out: it ran past the time limit of {seconds:g} s {doing}")

    def _score(self, submission: Submission, entrant: Entrant, process: FilePolicy | None) -> Grade:
        scale = self._scale()
        agent = scale.table.seat(greedily(entrant) if self._assignment.greedy else entrant)
        (result,) = scale.results([agent])
        used_solver, studied = agent.solved_as in PERFECT, None
        habits = habits_of(agent, scale.table)
        with suppress(InputError):  # It has its score already, and must not lose it here.
            if process:
                used_solver, process.seconds = bool(process.describe().get("used_solver")), 0.0
            if self._assignment.finds_mistakes and scale.table.plan.ceiling:
                studied = survey(scale.table, agent)
        habits = habits._replace(used_solver=used_solver, is_run=bool(agent.spec and agent.spec.form == "run"))
        return Grade(submission, replace(result, agent=submission.spec), survey=studied, habits=habits)

    def _scale(self) -> Scale:
        """This thread's own, because a table remembers its work without a lock."""
        if not hasattr(self._own, "scale"):
            table, plan = self._table, self._table.plan
            effort: dict[str, Any] = {"games": plan.games, "seed": plan.seed, "position": plan.position}
            self._own.scale = Scale(Table(table.rules, table.lineup, **effort))
        return self._own.scale
