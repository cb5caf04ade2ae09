"""A run of one of our own learners: a loop around a Recorder, with checkpoints to resume from.

Every file is replaced atomically, and the checkpoint after those that follow from it. So whenever
the process dies, the folder holds weights that load and a checkpoint to resume from.
"""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation.judge import Judge
from agents.exact.written import WrittenPolicy
from agents.learning.learner import Learner, Task, learner_named
from agents.learning.plan import plan_run, with_opponents
from agents.learning.settings import Settings, settings_of
from agents.loading import load_policy
from agents.naming import option
from agents.policies.lineups import Lineup
from agents.progress import Progress, silent
from agents.recording.recorder import Recorder, load_opponents
from agents.recording.scorekeeper import ClosingScore, Scorekeeper
from agents.runs import folder
from agents.runs.curve import Point, curve_of
from agents.runs.record import Record, write_record
from agents.runs.weights import WEIGHTS, kind_of, load_run, write_weights
from agents.specs import Agent
from agents.storage import (
    PARTIAL_SUFFIX,
    Arrays,
    blamed_on,
    read_arrays,
    shaped,
    user_path,
    write_arrays,
    write_atomically,
)
from agents.table_rules import settle_rules
from agents.text import percent
from chase_env import Rules
from chase_env.errors import InputError

CHECKPOINT_FORMAT = 1
CHECKPOINT_SECONDS = 5.0
QUICK_POINTS, SLOW_POINTS = 40, 12  # On the curve, by what a point costs.

logger = logging.getLogger(__name__)


class TrainedRecord(Record):
    @property
    def settings(self) -> Settings:
        return settings_of(self)


@dataclass(frozen=True)
class TrainedRun:
    record: TrainedRecord
    results: list[ClosingScore]  # Against the run's opponents; and for a field, then against each of its members.
    judge: Judge = field(compare=False, repr=False)  # For more yardsticks.


def train(
    out: str | PathLike[str],
    settings: Settings | None = None,
    rules: Rules | None = None,
    resume: bool = False,
    progress: Progress = silent,
) -> TrainedRun:
    """Train into the folder `out`. Ctrl-C saves the run, and raises KeyboardInterrupt as usual."""
    path, settings = user_path(out), settings or Settings()
    plan = partial(plan_run, path, settings, {} if rules is None else asdict(settle_rules(rules, ())), resume)
    return carry_out(path, plan, progress, settings.named_lineup())


def carry_out(out: Path, plan: Callable[[], Record], progress: Progress = silent, vs: Agent = None) -> TrainedRun:
    """Do what `plan` returns. It is asked before anything is written, and again under the lock.

    `vs` is the opponents as the user holds them now. Without it, they are loaded by the record's names.
    """
    record = plan()
    opponents = load_opponents(record.opponents.scored_against() if vs is None else vs, record.rules, progress)
    with folder.locked(out):
        record, results, scorekeeper = _run(out, with_opponents(out, plan(), opponents), opponents, progress)
    return TrainedRun(TrainedRecord(**vars(record)), results, scorekeeper.judges[0])


def _run(
    out: Path, record: Record, opponents: Lineup, progress: Progress
) -> tuple[Record, list[ClosingScore], Scorekeeper]:
    state, steps, curve = _where_it_stopped(out, record)
    progress("Getting ready", 0.0)
    settings = settings_of(record)
    # A resumed run must not meet the deals that it has already learned from.
    seed = int(np.random.SeedSequence([settings.seed or 0, steps]).generate_state(1)[0]) if steps else settings.seed
    task = Task(record.rules, settings.config(record.rules), None if settings.self_play else opponents, seed or 0)
    with learner_named(record.learner).open(task) as learner:
        if state:
            with blamed_on(out / folder.CHECKPOINT):
                learner.restore(state)
        if record.policy and (record.finished or record.held_steps is not None):
            record = _restore_files(out, record, learner, steps)
        if record.finished:
            scorekeeper = Scorekeeper(record, opponents)
            return record, scorekeeper.results(load_run(out, str(out)), steps, progress), scorekeeper
        with Recorder.going_on(out, replace(record, steps_done=steps), opponents, curve, progress) as run:
            _learn(learner, run, progress)
        return run.record, run.results, run.scorekeeper


def _restore_files(out: Path, record: Record, learner: Learner[Any], steps: int) -> Record:
    """A finished policy's files follow from the checkpoint, unless an extension has moved that on."""
    if (out / WEIGHTS).exists() and not record.finished:
        return record
    if record.held_steps not in (None, steps):
        return replace(record, held_steps=None)
    missing = {name: content for name, content in learner.extra_files().items() if not (out / name).exists()}
    for name, content in missing.items():
        write_atomically(out / name, content)
    if not (out / WEIGHTS).exists():
        policy = load_policy(learner.policy(), record.rules)
        write_weights(out, policy if kind_of(policy) else WrittenPolicy.of(policy, record.rules, str(out)))  # type: ignore[arg-type]
        logger.warning("%s was missing, and has been restored from the checkpoint.", out / WEIGHTS)
    return record


def _where_it_stopped(out: Path, record: Record) -> tuple[Arrays | None, int, list[Point]]:
    """The last checkpoint, its steps and the curve up to them. A new run gets its record."""
    path = out / folder.CHECKPOINT
    state, steps, curve = None, 0, []
    if path.exists() or record.steps_done:
        state = read_arrays(path, CHECKPOINT_FORMAT)
        with blamed_on(path):
            steps = int(shaped(state, "steps", ()))
        curve = [kept for kept in curve_of(out, record) if kept.steps <= steps]
    else:
        write_record(out, record)
    for leftover in out.glob(f"**/.*{PARTIAL_SUFFIX}"):
        leftover.unlink()
    return state, steps, curve


def _learn(learner: Learner[Any], run: Recorder, progress: Progress) -> None:
    steps, total = run.record.steps_done, learner.config.steps
    points = QUICK_POINTS if run.scorekeeper.is_quick else SLOW_POINTS
    with _deferred_interrupt() as interrupted:
        run.log(steps, learner.policy())
        _checkpoint(learner, run, steps)
        saved_at = time.monotonic()
        while steps < total and not interrupted.is_set():
            progress(_status(run), steps / total)
            steps += learner.learn(steps / total)
            # Points are closest together at the start, where the curve is steep.
            if (np.sqrt(run.curve[-1].steps / total) + 1 / points) ** 2 * total <= steps < total:
                _sound_state(learner)
                run.log(steps, learner.policy())
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _checkpoint(learner, run, steps)
                saved_at = time.monotonic()
        _checkpoint(learner, run, steps)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _checkpoint(learner: Learner[Any], run: Recorder, steps: int) -> None:
    state = _sound_state(learner)
    if run.record.held_steps is None or steps >= learner.config.steps:
        for name, content in learner.extra_files().items():
            write_atomically(run.out / name, content)
    run.save(steps, learner.policy())
    write_arrays(run.out / folder.CHECKPOINT, state | {"steps": np.array(steps)}, CHECKPOINT_FORMAT)


def _sound_state(learner: Learner[Any]) -> Arrays:
    state = learner.state()
    if not all(np.isfinite(array).all() for array in state.values()):
        raise InputError(f"training diverged, and its last checkpoint stands; try a lower {option('learning_rate')}")
    return state


def _status(run: Recorder) -> str:
    latest = run.curve[-1]
    status = f"{run.record.learner}: wins {percent(latest.win_rate)} against {latest.vs}"
    if latest.needless_losses is not None:
        status += f", loses {latest.needless_losses:.3f} counters a game needlessly"
    measured = [kept.exploitability for kept in run.curve if kept.exploitability is not None]
    return status + (f", exploitability {measured[-1]:.4f}" if measured else "")


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into an event, so that the run can stop between updates. A second stops it at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
