"""A sweep: run what is not yet finished, and gather each experiment's closing scores by seed."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from agents.comparing.methods import methods_of
from agents.comparing.scoring import score_methods
from agents.isolation.pool import Failure, run_in_subprocesses
from agents.learning.settings import same_settings
from agents.progress import Progress
from agents.recording.matching import was_scored_against
from agents.runs import folder
from agents.runs.curve import read_curve
from agents.runs.record import Record, read_record
from agents.scoring.headroom import HeadroomScale
from agents.scoring.scores import Point, Result
from agents.storage import remove_partial
from agents.sweep.cluster import run_on_cluster
from agents.sweep.jobs import Job, deliver
from agents.sweep.worker import train_job
from chase_env.errors import InputError

logger = logging.getLogger(__name__)


@dataclass
class Experiment:
    """Runs that differ only in their seed."""

    scale: HeadroomScale
    jobs: dict[int | None, Job] = field(default_factory=dict)  # By seed: the runs that were asked for.
    results: dict[int | None, Result] = field(default_factory=dict)  # By seed: all finished runs, earlier ones too.

    @property
    def job(self) -> Job:
        """The first of its jobs, for what they have in common."""
        return next(iter(self.jobs.values()))

    @property
    def asked_results(self) -> list[Result]:
        """The results of the seeds that this sweep asked for, without any that failed."""
        return [self.results[seed] for seed in self.jobs if seed in self.results]

    def find_runs(self, stored: Mapping[Path, Record]) -> dict[int | None, Path]:
        """Find its finished runs by their records, for each seed. A folder's name depends on what its sweep varied."""
        wanted = self.job.record
        runs = {}
        for path, record in stored.items():
            if not same_settings(record, wanted) or record.opponents.seating != wanted.opponents.seating:
                continue
            if was_scored_against(path, record, record.opponents, self.scale.scorer.lineup):
                runs[record.seed] = path
        return runs

    def score(self, stored: Mapping[Path, Record]) -> None:
        """Score all its finished runs, earlier ones too. A self-play run keeps the exploitability that it recorded."""
        scorer = self.scale.scorer
        folders = list(self.find_runs(stored).values())
        for scored in score_methods(methods_of([folders], splits_lists=True), scorer):
            curves = scored.curves(scorer) if scored.method.is_self_play else []
            for record, result, curve in zip_longest(scored.method.records, scored.results(self.scale), curves):
                exploitability = curve[-1].exploitability if curve else None
                self.results[record.seed] = replace(result, exploitability=exploitability)


def run_sweep(
    experiments: Sequence[Experiment], out: Path, cores: int, scheduler: str | None, progress: Progress
) -> tuple[int, dict[str, str]]:
    """Fill in the results. Returns how many runs were started, and why any failed. The caller holds the lock."""
    remove_partial(out)
    stored = finished_runs(out)
    jobs = []
    for experiment in experiments:
        finished = experiment.find_runs(stored)
        jobs += [job for seed, job in experiment.jobs.items() if seed not in finished]
    failures = _train_jobs(jobs, out, cores, scheduler, progress)
    stored = finished_runs(out)
    for experiment in experiments:
        experiment.score(stored)
    return len(jobs), failures


def _train_jobs(
    jobs: Sequence[Job], out: Path, cores: int, scheduler: str | None, progress: Progress
) -> dict[str, str]:
    """Train each into its folder below `out`. Returns why any failed, by name."""
    for job in jobs:
        _check_room(out / job.name)
    failures = {}
    if jobs:
        progress(f"Training: 0 of {len(jobs)} runs done", 0.0)
        finished = run_on_cluster(jobs, scheduler) if scheduler else run_in_subprocesses(train_job, jobs, cores)
        for done, (job, files) in enumerate(finished, start=1):
            if isinstance(files, Failure):
                failures[job.name] = files.cause
            else:
                deliver(out / job.name, files)
            progress(f"Training: {done} of {len(jobs)} runs done", done / len(jobs))
    return failures


def finished_runs(out: Path) -> dict[Path, Record]:
    found = {}
    for path in sorted(out.iterdir()):
        if path.name.startswith("."):
            continue
        with suppress(ValueError, OSError):  # If it is in a job's way, `_check_room` says what is wrong with it.
            record = read_record(path)
            if record.finished and record.built_in:
                found[path] = record
    return found


def closing_scores(
    runs: Mapping[Path, Record], experiments: Sequence[Experiment]
) -> dict[Path, tuple[Record, Point | None]]:
    """Return each run's closing score: this sweep's if it has one, and else the last point of its curve."""
    results = {experiment.job.record.experiment: experiment.results for experiment in experiments}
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


def _check_room(path: Path) -> None:
    """Refuse a run's folder if it is taken. Runs are delivered whole, so anything else there is somebody's own work."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if read_record(path).finished:
        raise InputError(f"{path} holds a run with other rules or settings; choose another --out for this sweep")
    raise InputError(f"{path} is unfinished; finish it with chase train --resume, or move it away")
