"""Scoring other people's files. Each only answers observations, from a process of its own."""

import os
import re
import sys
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
from agents.grading.submissions import UNPACKED, Submission, open_submission
from agents.loading.load import load
from agents.loading.python_file import FilePolicy
from agents.loading.specs import PERFECT
from agents.policies.agent import Entrant
from agents.policies.greedy import greedily
from agents.progress import Progress, silent
from chase_env.errors import InputError

MOST_BYTES = 4 * 2**30
USUAL_SECONDS = 60.0
SECONDS_A_QUESTION = 0.002  # On top of those. A dict keyed by str(obs), the slowest honest agent known, takes a fifth.
SPARE_DISK = 2**25  # Bytes. With less than this free, a submission's failure may not be its own.
LONGEST_ERROR = 400
POLL_SECONDS = 0.05
LOADING = "while it was loaded; a file should load what it has learned, and not train again"
PLAYING = "while it was asked for its actions; a function of a whole batch of observations is far quicker"


class Assignment(NamedTuple):
    """What is the same for the whole class."""

    file: str
    name: str | None
    greedy: bool
    finds_mistakes: bool
    seconds: float | None  # None for a limit that grows with the questions.


@dataclass(frozen=True)
class Grade:
    submission: Submission
    file: str | None = None  # The one that was graded.
    result: Result | None = None
    error: str | None = None
    survey: Survey | None = None
    habits: Habits | None = None
    notes: list[str] = field(default_factory=list)


def grade(
    scale: Scale, assignment: Assignment, submissions: Sequence[Submission], at_once: int, progress: Progress = silent
) -> list[Grade]:
    """Best first, and failures last. A fault of this machine raises OSError, and is nobody's failure."""
    grader = _Grader(scale.table, assignment)
    with ThreadPoolExecutor(at_once) as threads:
        futures = [threads.submit(copy_context().run, grader.grade, one) for one in submissions]
        try:
            while waiting := wait(futures, POLL_SECONDS).not_done:
                done = [future.result() for future in futures if future not in waiting]
                progress(f"Grading: {len(done)} of {len(futures)} done", len(done) / len(futures))
                grader.stop_the_late()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in futures if future.running()], POLL_SECONDS).not_done:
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
        with tempfile.TemporaryDirectory(prefix="chase-", ignore_cleanup_errors=True) as scratch:
            graded = self._grade_in(Path(scratch).resolve(), submission)
        if graded.error:
            _require_spare_disk()
        return graded

    def stop_the_late(self) -> None:
        fixed = self._assignment.seconds
        for process in list(self.running):
            if asked_at := process.asked_at:
                waited = time.monotonic() - asked_at
                limit = fixed or USUAL_SECONDS + SECONDS_A_QUESTION * process.questions
                # What quick answers have saved is not for a question on which it hangs.
                for_this_one = fixed or USUAL_SECONDS + SECONDS_A_QUESTION * process.latest_questions
                if process.seconds + waited > limit or waited > for_this_one:
                    passed = for_this_one if waited > for_this_one else limit
                    doing = PLAYING if process.questions else LOADING
                    process.stop(f"timed out: it ran past the time limit of {passed:.4g} s {doing}")

    def _grade_in(self, scratch: Path, submission: Submission) -> Grade:
        if submission.problem:
            return Grade(submission, error=submission.problem)
        graded, process = Grade(submission), None
        try:
            if submission.parts is None:
                return self._score(graded, load(submission.spec), None)
            spec = open_submission(submission, self._assignment.file, self._assignment.name, scratch)
            graded = replace(graded, file=spec.text)
            self.running.add(process := FilePolicy(spec, confined=MOST_BYTES))
            return self._score(graded, process.load(), process)
        except InputError as error:
            return replace(graded, error=_for_a_student(str(error), scratch))
        finally:
            if process:
                self.running.discard(process)
                process.stop("it has been graded")

    def _score(self, graded: Grade, entrant: Entrant, process: FilePolicy | None) -> Grade:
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
        habits = habits._replace(used_solver=used_solver, is_run=bool(process and process.spec.form == "run"))
        return replace(graded, result=replace(result, agent=graded.submission.spec), survey=studied, habits=habits)

    def _scale(self) -> Scale:
        """This thread's own, because a table remembers its work without a lock."""
        if not hasattr(self._own, "scale"):
            table, plan = self._table, self._table.plan
            effort: dict[str, Any] = {"games": plan.games, "seed": plan.seed, "position": plan.position}
            self._own.scale = Scale(Table(table.rules, table.lineup, **effort))
        return self._own.scale


def _require_spare_disk() -> None:
    try:
        with tempfile.TemporaryFile() as probe:
            probe.write(bytes(SPARE_DISK))
    except OSError as error:
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error


def _for_a_student(error: str, scratch: Path) -> str:
    """On one line, short, and without the folders of the teacher's machine."""
    error = error.replace(f"{scratch}{os.sep}", "").replace(str(scratch), ".").replace(UNPACKED, "")
    folders = sys.prefix, sys.base_prefix, Path(__file__).parents[2], Path.cwd(), Path.home(), tempfile.gettempdir()
    for folder in sorted((str(one) for one in folders if Path(one).name), key=len, reverse=True):
        error = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w.-])", "...", error)
    error = " ".join(error.split())
    # Its end says which line failed, and what to do.
    return error if len(error) <= LONGEST_ERROR else f"{error[: LONGEST_ERROR - 125]} ... {error[-120:]}"
