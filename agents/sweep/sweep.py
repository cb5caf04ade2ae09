"""A sweep: run what is not yet finished, then sum up each setting across its seeds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agents.evaluation.judge import Judge, Yardsticks
from agents.evaluation.matching import may_be_same, points_against
from agents.evaluation.pairing import Headroom
from agents.evaluation.sampling import score_at
from agents.evaluation.seeds import interquartile_mean, interval_over_seeds, mean_headroom
from agents.isolation.apart import Failure
from agents.learning.settings import settings_of
from agents.progress import Progress, silent
from agents.recording.scorekeeper import Scorekeeper
from agents.runs import folder
from agents.runs.curve import Point, read_curve
from agents.runs.record import Record, read_record
from agents.runs.weights import load_run
from agents.sweep.dispatch import on_cluster, on_local_cores
from agents.sweep.jobs import Job, deliver
from chase_env.errors import InputError


@dataclass(frozen=True)
class ExperimentScores:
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
    summaries: list[ExperimentScores]
    with_earlier_seeds: list[ExperimentScores]  # The same experiments, over all the seeds that the folder has.
    skipped: int
    failures: dict[str, str]  # Why, by run.


def run_sweep(
    jobs: Sequence[Job],
    judges: Mapping[str, Judge],
    out: Path,
    cores: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Sweep:
    """`judges` has each job's, by its name. The caller holds the folder's lock."""
    stored = _finished_runs(out)
    earlier = {job.record.experiment: job for job in jobs}
    finals = {name: _closing_scores(job, judges[job.name], stored) for name, job in earlier.items()}
    waiting = [job for job in jobs if job.record.seed not in finals[job.record.experiment]]
    for job in waiting:
        _check_room(out / job.name)
    failures = {}
    if waiting:
        progress(f"Training: 0 of {len(waiting)} runs done", 0.0)
        results = on_cluster(waiting, scheduler) if scheduler else on_local_cores(waiting, cores)
        for done, (job, result) in enumerate(results, start=1):
            if isinstance(result, Failure):
                failures[job.name] = result.cause
            else:
                deliver(out / job.name, result)
                finals[job.record.experiment][job.record.seed] = read_curve(out / job.name / folder.CURVE)[-1]
            progress(f"Training: {done} of {len(waiting)} runs done", done / len(waiting))

    asked: dict[tuple[object, ...], ExperimentScores] = {}
    for job in (job for job in jobs if job.name not in failures):
        summary = asked.setdefault(job.record.experiment, ExperimentScores(job, [], judges[job.name].yardsticks))
        summary.finals.append(finals[job.record.experiment][job.record.seed])
    everything = [replace(summary, finals=list(finals[name].values())) for name, summary in asked.items()]
    return Sweep(list(asked.values()), everything, len(jobs) - len(waiting), failures)


def _finished_runs(out: Path) -> dict[Path, Record]:
    found = {}
    for path in sorted(out.iterdir()):
        with suppress(ValueError, OSError):  # If it is in a job's way, `_check_room` says what is wrong with it.
            if not path.name.startswith(".") and (record := read_record(path)).finished and record.built_in:
                found[path] = record
    return found


def _closing_scores(job: Job, judge: Judge, stored: Mapping[Path, Record]) -> dict[int | None, Point]:
    """By seed, for the runs of this job's experiment. A run's name is no guide: it depends on what its sweep varied."""
    scores = {}
    for path, record in stored.items():
        rivals, wanted = record.opponents, job.record.opponents
        alike = (rivals.seating, len(rivals.members)) == (wanted.seating, len(wanted.members))
        if not alike or not all(map(may_be_same, rivals.members, wanted.members)) or not _same_settings(record, job):
            continue
        if points := points_against(path, record, judge):
            scores[record.seed] = points[-1]
        elif rivals.identity == wanted.identity:  # Its curve is gone.
            policy = load_run(path, str(path))
            (result, *_) = Scorekeeper(record, judge.opponents).results(policy, record.steps_done, judge.progress)
            scores[record.seed] = result.point(record.steps_done)
    return scores


def _same_settings(record: Record, job: Job) -> bool:
    """A setting that the learner has gained since counts at its default."""
    if (record.rules, record.learner) != (job.record.rules, job.record.learner):
        return False
    with suppress(ValueError):
        return settings_of(record).config(record.rules) == settings_of(job.record).config(record.rules)
    return False


def _check_room(path: Path) -> None:
    """A run is delivered whole, so anything else in its place is somebody's own work, and is left alone."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if read_record(path).finished:
        raise InputError(f"{path} holds a run with other rules or settings; choose another --out for this sweep")
    raise InputError(f"{path} is unfinished; finish it with chase train --resume, or move it away")
