"""A sweep: run what is not yet finished, and gather each experiment's closing scores by seed."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agents.isolation.pool import Failure, run_in_subprocesses
from agents.learning.settings import settings_of
from agents.loading.load import load
from agents.progress import Progress
from agents.recording.matching import points_against
from agents.recording.scorekeeper import Scorekeeper
from agents.runs import folder
from agents.runs.curve import read_curve
from agents.runs.record import Record, read_record
from agents.scoring.builtins import ORACLE
from agents.scoring.headroom import Scale
from agents.scoring.scores import Point, Result, result_at
from agents.storage import remove_partial
from agents.sweep.cluster import run_on_cluster
from agents.sweep.jobs import Job, deliver
from agents.sweep.worker import train_job
from chase_env.errors import InputError

logger = logging.getLogger(__name__)


@dataclass
class Experiment:
    """Runs that differ only in their seed."""

    scale: Scale
    jobs: dict[int | None, Job] = field(default_factory=dict)  # By seed: the runs that were asked for.
    results: dict[int | None, Result] = field(default_factory=dict)  # By seed: all finished runs, earlier ones too.

    @property
    def job(self) -> Job:
        """The first of its jobs, for what they have in common."""
        return next(iter(self.jobs.values()))

    def add(self, seed: int | None, closing: Point) -> None:
        self.results[seed] = result_at(closing, self.job.record.learner, self.scale.yardsticks)


def run_sweep(
    experiments: Sequence[Experiment], out: Path, cores: int, scheduler: str | None, progress: Progress
) -> tuple[int, dict[str, str]]:
    """Fill in the results. Returns how many runs were started, and why any failed. The caller holds the lock."""
    remove_partial(out)
    stored = finished_runs(out)
    for experiment in experiments:
        _add_earlier_runs(experiment, stored)
    waiting = {job.name: (job, one) for one in experiments for seed, job in one.jobs.items() if seed not in one.results}
    for name in waiting:
        _check_room(out / name)
    jobs = [job for job, _ in waiting.values()]
    failures = {}
    if jobs:
        progress(f"Training: 0 of {len(jobs)} runs done", 0.0)
        finished = run_on_cluster(jobs, scheduler) if scheduler else run_in_subprocesses(train_job, jobs, cores)
        for done, (job, files) in enumerate(finished, start=1):
            if isinstance(files, Failure):
                failures[job.name] = files.cause
            else:
                deliver(out / job.name, files)
                waiting[job.name][1].add(job.record.seed, read_curve(out / job.name / folder.CURVE)[-1])
            progress(f"Training: {done} of {len(jobs)} runs done", done / len(jobs))
    return len(jobs), failures


def finished_runs(out: Path) -> dict[Path, Record]:
    found = {}
    for path in sorted(out.iterdir()):
        with suppress(ValueError, OSError):  # If it is in a job's way, `_check_room` says what is wrong with it.
            if not path.name.startswith(".") and (record := read_record(path)).finished and record.built_in:
                found[path] = record
    return found


def closing_scores(
    runs: Mapping[Path, Record], experiments: Sequence[Experiment]
) -> dict[Path, tuple[Record, Point | None]]:
    """Return each run's closing score: the summary's for this sweep's experiments, and else the last point of its
    curve.
    """
    results = {one.job.record.experiment: one.results for one in experiments}
    found: dict[Path, tuple[Record, Point | None]] = {}
    for path, record in runs.items():
        if result := results.get(record.experiment, {}).get(record.seed):
            found[path] = record, result.point(record.steps_done)
        else:
            try:
                found[path] = record, read_curve(path / folder.CURVE)[-1]
            except (InputError, IndexError) as error:
                found[path] = record, None
                logger.warning("%s keeps its row in runs.csv, but its curve cannot be read: %s", path, error)
    return found


def _add_earlier_runs(experiment: Experiment, stored: Mapping[Path, Record]) -> None:
    """Find the experiment's finished runs by their records. A folder's name depends on what its sweep varied."""
    wanted = experiment.job.record
    scorer = experiment.scale.scorer
    for path, record in stored.items():
        if not _same_settings(record, wanted):
            continue
        points = points_against(path, record, scorer)
        predates_the_oracle = points and scorer.plan.ceiling is ORACLE and points[-1].headroom is None
        if points and not predates_the_oracle:
            experiment.add(record.seed, points[-1])
        elif points or record.opponents.identity == wanted.opponents.identity:  # Or its curve is gone.
            scores = Scorekeeper(record, scorer.lineup).closing_scores(scorer.seat(load(path)), record.steps_done)
            experiment.add(record.seed, scores[0].point(record.steps_done))


def _same_settings(record: Record, wanted: Record) -> bool:
    """Compare two runs' settings. One that the learner has gained since a run was stored counts at its default."""
    first, second = ((one.rules, one.learner, one.opponents.seating) for one in (record, wanted))
    with suppress(ValueError):
        return first == second and settings_of(record).config(record.rules) == settings_of(wanted).config(record.rules)
    return False


def _check_room(path: Path) -> None:
    """Refuse a run's folder if it is taken. Runs are delivered whole, so anything else there is somebody's own work."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if read_record(path).finished:
        raise InputError(f"{path} holds a run with other rules or settings; choose another --out for this sweep")
    raise InputError(f"{path} is unfinished; finish it with chase train --resume, or move it away")
