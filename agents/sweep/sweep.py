"""A sweep: run what is not yet finished, then sum up each setting across its seeds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agents.evaluation.judge import Judge, Yardsticks
from agents.evaluation.pairing import Headroom
from agents.evaluation.sampling import score_at
from agents.evaluation.seeds import interquartile_mean, interval_over_seeds, mean_headroom
from agents.isolation.apart import Failure
from agents.learning.settings import settings_of
from agents.loading import load_lineup
from agents.progress import Progress, silent
from agents.runs import folder
from agents.runs.curve import Point, read_curve
from agents.runs.record import read_record
from agents.sweep.dispatch import on_cluster, on_local_cores
from agents.sweep.jobs import Job, deliver
from chase_env import Rules


@dataclass(frozen=True)
class Summary:
    job: Job  # The first of the seeds.
    finals: list[Point]  # Each finished seed's closing score.
    yardsticks: Yardsticks

    @property
    def win_rate(self) -> float:
        return float(interquartile_mean([final.win_rate for final in self.finals]))

    @property
    def interval(self) -> tuple[float, float] | None:
        rates = [final.win_rate for final in self.finals]
        return interval_over_seeds(rates, [score_at(final).interval for final in self.finals])

    @property
    def headroom(self) -> Headroom | None:
        return mean_headroom([self.yardsticks.headroom_at(final) for final in self.finals])

    @property
    def exploitability(self) -> float | None:
        measured = [final.exploitability for final in self.finals if final.exploitability is not None]
        return float(interquartile_mean(measured)) if measured else None


@dataclass(frozen=True)
class Sweep:
    summaries: list[Summary]
    skipped: int
    failures: dict[str, str]  # Why, by run.


def run_sweep(
    jobs: Sequence[Job], out: Path, cores: int = 1, scheduler: str | None = None, progress: Progress = silent
) -> Sweep:
    judges: dict[tuple[Rules, str], Judge] = {}
    for job in jobs:  # Loading each opponent now finds a faulty one before any run starts.
        rules, rivals = job.record.rules, job.record.opponents
        if (rules, rivals.scored_label) not in judges:
            judges[rules, rivals.scored_label] = Judge(rules, load_lineup(rivals.scored_against(), rules, progress))

    with folder.locked(out):
        places = _places(jobs, out)
        waiting = [job for job in jobs if not _is_finished(job, places[job.name])]
        failures = {}
        if waiting:
            progress(f"Training: 0 of {len(waiting)} runs done", 0.0)
            results = on_cluster(waiting, scheduler) if scheduler else on_local_cores(waiting, cores)
            for done, (job, result) in enumerate(results, start=1):
                if isinstance(result, Failure):
                    failures[job.name] = result.cause
                else:
                    deliver(out / job.name, result)
                progress(f"Training: {done} of {len(waiting)} runs done", done / len(waiting))

    summaries: dict[tuple[object, ...], Summary] = {}
    for job in (job for job in jobs if job.name not in failures):
        yardsticks = judges[job.record.rules, job.record.opponents.scored_label].yardsticks
        summary = summaries.setdefault(job.record.experiment, Summary(job, [], yardsticks))
        summary.finals.append(_closing_score(places[job.name]))
    return Sweep(list(summaries.values()), len(jobs) - len(waiting), failures)


def _places(jobs: Sequence[Job], out: Path) -> dict[str, Path]:
    """A run's name depends on what its sweep varied, so an earlier sweep may have done it under another."""
    done = {}
    for path in sorted(out.iterdir()):
        with suppress(ValueError, OSError):
            if not path.name.startswith(".") and (record := read_record(path)).finished:
                done[record.experiment, record.seed] = path
    return {job.name: done.get((job.record.experiment, job.record.seed), out / job.name) for job in jobs}


def _is_finished(job: Job, path: Path) -> bool:
    """A run is delivered whole, so anything else in its place is somebody's own work, and is left alone."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return False
    record = read_record(path)
    if not record.built_in or (record.rules, settings_of(record)) != (job.record.rules, settings_of(job.record)):
        raise ValueError(f"{path} holds a run with other rules or settings; choose another --out for this sweep")
    if not record.finished:
        raise ValueError(f"{path} is unfinished; finish it with chase train --resume, or move it away")
    _closing_score(path)
    return True


def _closing_score(path: Path) -> Point:
    curve = read_curve(path / folder.CURVE)
    if not curve or curve[-1].steps != read_record(path).steps_done:
        raise ValueError(f"{path / folder.CURVE} is damaged: it stops before the run does")
    return curve[-1]
