"""Taking a method through the tasks: our learners as a sweep's jobs, and a user's function in this process."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from agents.learning.resuming import new_record
from agents.learning.settings import Settings, same_settings
from agents.loading.load import load
from agents.progress import Progress
from agents.recording.matching import stored_form
from agents.recording.recorder import Recorder
from agents.runs.folder import is_run
from agents.runs.record import read_record
from agents.suite.results import UNFINISHED, Outcome, Results
from agents.suite.tasks import VERSION, Judge, Task
from agents.sweep.jobs import Job, pack
from agents.sweep.sweep import train_jobs
from chase_env.errors import InputError, describe_error

STEPS_A_TABLE = 1024  # At least. Our learners' own numbers of tables would leave a short run only a few updates.
Learn = Callable[[Task, int], Any]

logger = logging.getLogger(__name__)


def run_learners(
    methods: Sequence[Results], judges: Sequence[Judge], seeds: list[int], out: Path, cores: int, progress: Progress
) -> None:
    """Train and score whatever is not finished."""
    jobs = []
    unscored = []
    for results, judge, seed in product(methods, judges, seeds):
        run = results.run_of(judge.task.name, seed)
        try:
            job = _job(str(results.learner), judge, seed, run.relative_to(out))
        except InputError as error:
            results.note(judge.task.name, seed, str(error).partition(";")[0])  # Its fix is for `train`.
            continue
        if not is_run(run) or not (record := read_record(run)).finished or not same_settings(record, job.record):
            jobs.append(job)
        elif isinstance(results.outcomes.get(judge.task.name, {}).get(seed), tuple):
            continue
        results.note(judge.task.name, seed, UNFINISHED)
        unscored.append((results, judge, seed, job.name))
    failures = train_jobs(jobs, out, cores, None, progress)
    for done, (results, judge, seed, name) in enumerate(unscored):
        progress(f"Scoring {name}", done / len(unscored))
        results.note(judge.task.name, seed, failures.get(name) or judge.gap(load(out / name)))


def _job(learner: str, judge: Judge, seed: int, place: Path) -> Job:
    task = judge.task
    given = {name: task.environment[name] for name in ("reward", "memory")}
    settings: Any = Settings(algo=learner, vs=judge.vs, seed=seed, steps=task.steps, **given).completed(judge.rules)
    settings = replace(settings, tables=min(settings.tables, task.steps // STEPS_A_TABLE))
    lineup = judge.training.lineup
    record = new_record(settings, judge.rules, stored_form(lineup, judge.rules, task.self_play))
    return Job(record, {}, Path.cwd(), *pack(lineup), place=place.as_posix())


def run_function(learn: Learn, results: Results, judges: Sequence[Judge], seeds: list[int], progress: Progress) -> None:
    """Train and score each seed of each task. A task ends at its first failure."""
    results.remove_runs()
    for judge, seed in product(judges, seeds):
        results.note(judge.task.name, seed, UNFINISHED)
    for done, judge in enumerate(judges):
        for count, seed in enumerate(seeds):
            progress(
                f"{results.folder.name}: {judge.task.name}, seed {seed}", (done + count / len(seeds)) / len(judges)
            )
            results.note(judge.task.name, seed, outcome := _one_run(learn, results, judge, seed))
            if isinstance(outcome, str):
                break


def _one_run(learn: Learn, results: Results, judge: Judge, seed: int) -> Outcome:
    task = judge.task
    try:
        agent = learn(replace(task, environment=dict(task.environment)), seed)
        gap = judge.gap(load(agent))
    except Exception as error:  # A user's function can raise anything.
        return str(error) if isinstance(error, InputError) else describe_error(error)
    try:
        _record(agent, results, judge, seed)
    except InputError as error:
        return str(error)
    return gap


def _record(agent: Any, results: Results, judge: Judge, seed: int) -> None:
    """Write the agent's run folder. One that cannot be stored gets a folder with only its score."""
    task = judge.task
    run = results.run_of(task.name, seed)
    facts = run, judge.rules, judge.vs, results.folder.name, seed, {"suite": VERSION, "task": task.name}
    try:
        with Recorder(*facts, overwrite=True) as recorder:
            recorder.log(task.steps, agent)
    except InputError as error:
        with Recorder(*facts, keep_policy=False, overwrite=True) as recorder:  # This raises if the cause was another.
            recorder.log(task.steps, agent)
        logger.warning("%s has a score, but no policy: %s", run, str(error).partition(";")[0])
