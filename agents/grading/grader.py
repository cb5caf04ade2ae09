"""Scoring other people's files. Each only answers observations, from a process of its own."""

import os
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from agents.explaining.lessons import Explanation, explanation_of
from agents.grading.notes import Habits, habits_of, notes_on
from agents.grading.submissions import UNPACKED, USUAL_FILE, MissingFileError, Submission, is_named, open_submission
from agents.isolation.time_limit import TimeLimit
from agents.loading.file_policy import agent_in
from agents.loading.load import load
from agents.loading.python_file import FileProcess, UndefinedError
from agents.loading.specs import parse_spec
from agents.policies.agent import Agent, Spec
from agents.policies.greedy import greedily
from agents.progress import Progress, on_the_line
from agents.scoring.builtins import uses_solver
from agents.scoring.headroom import HeadroomScale
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Result
from agents.scoring.survey import Survey, survey
from agents.storage import require_spare_disk
from agents.text import shortened, without_local_folders
from chase_env.errors import InputError

MOST_BYTES = 4 * 2**30
SPARE_DISK = 2**25  # Bytes. With less than this free, a submission's failure may not be its own.
LONGEST_ERROR = 400
POLL_SECONDS = 0.05


class Assignment(NamedTuple):
    """What is the same for the whole class."""

    file: str | None  # None unless the teacher has named one.
    name: str | None
    greedy: bool
    finds_mistakes: bool
    seconds: float | None  # None for a limit that grows with the questions.
    scratch: Path

    @property
    def title(self) -> str:
        """The file and the agent that the teacher asked for, as in "task1.py:Careful". It is empty by default."""
        if self.name:
            return f"{self.file or USUAL_FILE}:{self.name}"
        return self.file or ""


@dataclass(frozen=True, eq=False)
class Grade:
    """What came of one submission: a `result`, or else an `error`."""

    submission: Submission
    file: str | None = None  # The one that was graded.
    result: Result | None = None
    error: str | None = None
    lacks_the_task: bool = False  # Whether the error is that it has no file, or no agent, of the name asked for.
    explanation: Explanation | None = None
    survey: Survey | None = None
    habits: Habits | None = None
    notes: list[str] = field(default_factory=list)


def grade(
    scale: HeadroomScale,
    assignment: Assignment,
    submissions: Sequence[Submission],
    at_once: int,
    progress: Progress = on_the_line,
) -> list[Grade]:
    """Grade them all, and return the best first. A fault of this machine raises OSError."""
    grader = _Grader(scale.scorer, assignment)
    with ThreadPoolExecutor(at_once) as threads:
        futures = [threads.submit(copy_context().run, grader.grade, submission) for submission in submissions]
        try:
            while waiting := wait(futures, POLL_SECONDS).not_done:
                done = [future.result() for future in futures if future not in waiting]
                progress(f"Grading: {len(done)} of {len(futures)} done", len(done) / len(futures))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            while wait([future for future in futures if future.running()], POLL_SECONDS).not_done:
                for process in grader.processes:
                    process.stop("grading was stopped")
    grades = [future.result() for future in futures]
    played = {}
    for graded in grades:
        if graded.result and graded.habits:
            played[graded.submission.name] = graded.result.score, graded.habits
    notes = notes_on(played, scale.scorer) if played else {}
    grades = [replace(graded, notes=notes.get(graded.submission.name, [])) for graded in grades]
    return sorted(grades, key=lambda graded: -graded.result.score.win_rate if graded.result else 1)  # Errors go last.


class _Grader:
    """Grades submissions from several threads at once. It keeps their `processes`, so that Ctrl-C can stop them."""

    def __init__(self, scorer: Scorer, assignment: Assignment) -> None:
        self.processes: list[FileProcess] = []
        self._scorer = scorer
        self._assignment = assignment
        self._per_thread = threading.local()

    def grade(self, submission: Submission) -> Grade:
        graded = Grade(submission, error=submission.problem)
        if graded.error:
            return graded
        with ExitStack() as stack:
            folder = tempfile.TemporaryDirectory(dir=self._assignment.scratch, ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(folder))
            try:
                spec = self._spec_of(submission, scratch)
                if spec.form in ("baseline", "solved"):
                    return self._score(graded, load(spec), None)
                graded = replace(graded, file=spec.text)
                process = FileProcess(spec, TimeLimit(self._assignment.seconds), MOST_BYTES)
                self.processes.append(process)
                stack.callback(process.close)
                return self._score(graded, agent_in(process), process)
            except InputError as error:
                require_spare_disk(SPARE_DISK)
                lacks_the_task = isinstance(error, MissingFileError | UndefinedError)
                return replace(graded, error=_for_a_student(str(error), scratch), lacks_the_task=lacks_the_task)

    def _spec_of(self, submission: Submission, scratch: Path) -> Spec:
        if submission.parts is not None:
            return open_submission(submission, self._assignment.file, self._assignment.name, scratch)
        spec = parse_spec(submission.spec)
        if (file := self._assignment.file) and not is_named(str(spec.path.absolute()), file):
            raise MissingFileError(f"it is {spec.path.name or spec.text}, and the task is {file}")
        name = spec.name or self._assignment.name or ""
        return replace(spec, text=spec.path.name or spec.text, name=name)  # A student's page shows no folder.

    def _score(self, graded: Grade, entrant: Agent, process: FileProcess | None) -> Grade:
        scale = self._scale()
        agent = scale.scorer.seat(greedily(entrant) if self._assignment.greedy else entrant)
        (result,) = scale.results([agent])
        used_solver = uses_solver(agent)
        habits = habits_of(agent, scale.scorer)
        with suppress(InputError):  # It has its score already, and must not lose it here.
            if process and process.limit:
                used_solver = bool(process.describe().get("used_solver"))
                process.limit.spent = 0.0  # The questions for its feedback get a time limit of their own.
            if self._assignment.finds_mistakes:
                if scale.scorer.plan.ceiling:
                    graded = replace(graded, survey=survey(scale.scorer, agent))
                graded = replace(graded, explanation=replace(explanation_of(agent, scale), agent="It", policy=None))
        habits = habits._replace(used_solver=used_solver, is_run=bool(process and process.spec.form == "run"))
        return replace(graded, result=replace(result, agent=graded.submission.spec), habits=habits)

    def _scale(self) -> HeadroomScale:
        """Return this thread's own scale, because a scorer has no lock."""
        if not hasattr(self._per_thread, "scale"):
            self._per_thread.scale = HeadroomScale(Scorer(self._scorer.plan, self._scorer.lineup))
        return self._per_thread.scale


def _for_a_student(error: str, scratch: Path) -> str:
    """Put an error on one short line, without the folders of the teacher's machine."""
    error = error.replace(f"{scratch}{os.sep}", "").replace(str(scratch), ".").replace(UNPACKED, "")
    return shortened(" ".join(without_local_folders(error).split()), LONGEST_ERROR)
