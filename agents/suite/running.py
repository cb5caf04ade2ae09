"""Deciding which runs a call must train, and training them: functions in this process, our learners in others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from agents.isolation.pool import Failure, run_in_subprocesses
from agents.learning.resuming import new_record
from agents.learning.settings import Settings, same_settings
from agents.loading.load import load
from agents.naming import either, option
from agents.progress import Progress
from agents.runs.folder import is_run
from agents.runs.record import read_record
from agents.suite.functions import Learn, train_by
from agents.suite.judge import Judge
from agents.suite.results import Outcome, Results
from agents.suite.storing import our_files, store_run
from agents.sweep.jobs import Files, Job, pack
from agents.sweep.worker import train_job
from chase_env.compiling.threads import usable_cores
from chase_env.errors import InputError

UNFINISHED = "it was stopped before it had finished"
OVERDRAFT = 0.1  # A run may pass its budget by this share, so that it can finish a batch.


@dataclass
class Entrant:
    """A method that is to be trained: a user's function, or else the learner that its results name."""

    results: Results
    learn: Learn | None
    failures: dict[tuple[str, int], Outcome] = field(default_factory=dict)  # In this call, by task and seed.


class Run(NamedTuple):
    """One seed of one task, by one method."""

    entrant: Entrant
    judge: Judge
    seed: int

    @property
    def folder(self) -> Path:
        return self.entrant.results.run_of(self.judge.task.name, self.seed)

    @property
    def stored(self) -> Outcome | None:
        """Its stored outcome, if it has finished before."""
        outcome = self.entrant.results.outcome_of(self.judge.task.name, self.seed)
        return outcome if outcome and outcome.gap is not None else None


def must_be_trained(run: Run, resume: bool, overwrite: bool) -> bool:
    """Tell whether to train this run. Raise InputError if that would replace a result without the user's word."""
    stored = run.stored
    if stored is None:
        return True
    if stored.task != run.judge.description:
        change = f"is of another task called {run.judge.task.name}"
    elif run.entrant.learn:
        return overwrite or (resume and stored.is_outdated)
    elif _has_other_settings(run):
        change = "has other settings or steps than this task gives it now"
    else:
        return stored.is_outdated
    if not overwrite:
        fix = f"choose another {option('out')}, or replace it with {either('overwrite=True', '--overwrite')}"
        raise InputError(f"{run.folder} {change}; to see the stored results, name {run.entrant.results.folder}, {fix}")
    return True


def train_runs(runs: Sequence[Run], progress: Progress) -> None:
    """Train and score the runs, and store each as it finishes."""
    for results, group in groupby(runs, lambda run: run.entrant.results):
        with results.editing():  # From now on, a stopped call shows no cell that lacks seeds or mixes in older ones.
            for run in group:
                waiting = Outcome(task=run.judge.description, reason=UNFINISHED)
                _set_outcome(run, replace(run.stored, is_outdated=True) if run.stored else waiting)
    _train_by_functions([run for run in runs if run.entrant.learn], progress)
    _train_our_learners([run for run in runs if not run.entrant.learn], progress)


def _train_by_functions(runs: Sequence[Run], progress: Progress) -> None:
    for done, run in enumerate(runs):
        entrant, judge, seed = run
        assert entrant.learn is not None
        if any(task == judge.task.name for task, _ in entrant.failures):
            continue  # Its cell is empty whatever the other seeds do.
        method = entrant.results.folder.name
        progress(f"{method}: {judge.task.name}, seed {seed}", done / len(runs))
        run.folder.mkdir(parents=True, exist_ok=True)  # So that the function can save its own files there.
        earlier = our_files(run.folder, method)
        try:
            outcome, files = train_by(entrant.learn, method, judge, seed)
        except InputError as error:
            _note_failure(run, str(error))
            continue
        with entrant.results.editing():
            store_run(run.folder, files, earlier)
            _set_outcome(run, _held_to_the_budget(outcome, judge))


def _train_our_learners(runs: Sequence[Run], progress: Progress) -> None:
    jobs = []
    run_of_job = {}
    for run in runs:
        try:
            jobs.append(_job_of(run))
            run_of_job[id(jobs[-1])] = run
        except InputError as error:
            _note_failure(run, str(error).partition(";")[0])  # The rest of the message is advice for `train`.
    if jobs:
        progress(f"Training: 0 of {len(jobs)} runs done", 0.0)
    for done, (job, files) in enumerate(run_in_subprocesses(train_job, jobs, usable_cores()), start=1):
        run = run_of_job[id(job)]
        if isinstance(files, Failure):
            _note_failure(run, files.cause)
        else:
            _store_our_run(run, files)
        progress(f"Training: {done} of {len(jobs)} runs done", done / len(jobs))


def _store_our_run(run: Run, files: Files) -> None:
    results = run.entrant.results
    with results.editing():
        store_run(run.folder, files, our_files(run.folder, str(results.learner)))
        _set_outcome(run, Outcome(task=run.judge.description, reason=UNFINISHED))  # Until it has been scored.
    gap, interval = run.judge.gap(load(run.folder))
    outcome = Outcome(task=run.judge.description, gap=gap, interval=interval, steps=read_record(run.folder).steps_done)
    with results.editing():
        _set_outcome(run, _held_to_the_budget(outcome, run.judge))


def _job_of(run: Run) -> Job:
    """Plan the run as `train` would, given only the task."""
    judge = run.judge
    settings = Settings(
        algo=run.entrant.results.learner,
        vs=judge.vs,
        seed=run.seed,
        steps=judge.task.steps,
        reward=judge.task.environment["reward"],
        memory=judge.task.environment["memory"],
    )
    specs, files = pack(judge.training.lineup)
    record = new_record(settings, judge.rules, judge.opponents)
    return Job(record=record, varied={}, home=Path.cwd(), opponents=specs, files=files)


def _has_other_settings(run: Run) -> bool:
    return is_run(run.folder) and not same_settings(read_record(run.folder), _job_of(run).record)


def _held_to_the_budget(outcome: Outcome, judge: Judge) -> Outcome:
    budget = judge.task.steps
    if outcome.steps and outcome.steps > (1 + OVERDRAFT) * budget:
        return replace(outcome, reason=f"it took {outcome.steps:,} steps, and the task allows {budget:,}")
    return outcome


def _note_failure(run: Run, reason: str) -> None:
    """Show the failure in this call's scorecard. It is stored only where it takes the place of no finished run."""
    failure = Outcome(task=run.judge.description, reason=reason)
    run.entrant.failures[run.judge.task.name, run.seed] = failure
    with run.entrant.results.editing():
        if run.stored is None:
            _set_outcome(run, failure)


def _set_outcome(run: Run, outcome: Outcome) -> None:
    run.entrant.results.set_outcome(run.judge.task.name, run.seed, outcome)
