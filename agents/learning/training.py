"""A run of one of our own learners: a loop that logs to the run folder, with checkpoints to resume from.

Every file is replaced atomically, and the checkpoint after those that follow from it. So whenever
the process dies, the folder holds weights that load and a checkpoint to resume from.
"""

import logging
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from agents.learning import resuming
from agents.learning.learner import Learner, Task, learner_named, require_learner
from agents.learning.settings import Settings, changed_defaults, settings_of
from agents.loading.load import load, load_lineup
from agents.loading.table import chosen_in, public, rules_for
from agents.naming import option, setting_text
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.progress import Progress, on_the_line
from agents.recording.keeping import Keeper
from agents.recording.matching import stored_form
from agents.recording.recorder import seat_for_a_run
from agents.recording.scorekeeper import against_each_threshold
from agents.recording.writer import RunWriter
from agents.runs import folder
from agents.runs.curve import curve_of
from agents.runs.record import SELF, Record, write_record
from agents.runs.weights import content_of, file_of
from agents.scoring.headroom import HeadroomScale
from agents.scoring.scorer import scorer_for
from agents.scoring.scores import Point, Result
from agents.storage import (
    Arrays,
    blamed_on,
    locked,
    read_arrays,
    remove_partial,
    shaped,
    user_path,
    write_arrays,
    write_atomically,
)
from agents.text import percent
from chase_env import Rules
from chase_env.errors import InputError

CHECKPOINT_FORMAT = 1
CHECKPOINT_SECONDS = 5.0
QUICK_POINTS = 40  # How many points a curve gets if each is quick to score.
SLOW_POINTS = 12

logger = logging.getLogger(__name__)


class TrainedRecord(Record):
    @property
    def settings(self) -> Settings:
        return settings_of(self)


@dataclass(frozen=True)
class TrainedRun:
    """A finished run, which is what `train` returns. To use its policy, name the run's folder as an agent.

    Attributes:
        record: What `run.json` holds, such as `rules`, `steps_done` and `seconds`, and the completed `settings`.
        results: A list of `Result`. The first is against the run's opponents. For a `chase_env.Field`, one against a
            table of each member follows. After self-play with memory, one against each threshold does.
    """

    record: TrainedRecord
    results: list[Result]
    scale: HeadroomScale = field(compare=False, repr=False)  # For more scores against the same opponents.
    agent: Agent = field(compare=False, repr=False)  # What the results are of.


@public
def train(
    out: str | PathLike[str],
    settings: Settings | None = None,
    rules: Rules | None = None,
    resume: bool = False,
    progress: Progress = on_the_line,
) -> TrainedRun:
    """Train one of our learners, and save it in a run folder with its learning curve.

    Ctrl-C saves the run, and then raises KeyboardInterrupt as usual.

    Args:
        out: The run folder. It must be new or empty, unless the run is resumed.
        settings: The learner and its `Settings`. By default, PPO against "threshold:6".
        rules: The table. By default five players have three counters each.
        resume: Go on from the last checkpoint in `out`. Only `steps` may differ from the run's first settings.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `TrainedRun`, with the final score in its `results`.

    Raises:
        InputError: If a setting is impossible, the folder is taken, or the learner's libraries are not installed.

    Example:
        >>> import agents
        >>> from chase_env import Rules
        >>> run = agents.train("runs/table", agents.Settings(algo="tabular", steps=100_000), Rules(players=3))
        >>> round(run.results[0].score.win_rate, 2)
        0.37
    """
    return train_under(user_path(out), settings or Settings(), chosen_in(rules), resume, progress)


def train_under(
    out: Path, settings: Settings, chosen: Mapping[str, Any], resume: bool, progress: Progress
) -> TrainedRun:
    """Do what `train` does, with only the `chosen` fields of the rules given.

    All is checked before anything is written.
    """
    if stored := resuming.stored_run(out, resume):
        record = resuming.resumed(out, stored, settings, chosen)
        given = settings.vs is not None
        require_learner(record.learner)
        opponents = load_lineup(settings.scored_against() if given else record.opponents.scored_against())
        lineup = seat_for_a_run(opponents, record.rules, progress)
        record = resuming.against(out, record, lineup, (settings if given else settings_of(record)).self_play)
    else:
        if resume and not chosen and settings.given().keys() <= {"steps"}:
            raise InputError(
                f"{out} holds no record of a run, so its settings are not known; "
                f"start it again with its settings, and without {option('resume')}"
            )
        if resume:
            logger.warning("%s holds no run to go on with, so a new one starts with the settings given.", out)
        opponents = load_lineup(settings.scored_against())
        rules = rules_for(opponents.members, chosen)
        require_learner(str(settings.completed(rules).algo))  # Refuses bad settings before an opponent is solved.
        lineup = seat_for_a_run(opponents, rules, progress)
        record = resuming.new_record(settings, rules, stored_form(lineup, rules, settings.self_play))
        if changed := changed_defaults(settings, rules):
            listed = " ".join(setting_text(name, value) for name, value in changed.items())
            logger.info("The settings given have changed these defaults: %s", listed)
    with locked(out):
        if resuming.stored_run(out, resume) != stored:
            raise InputError(f"another process is writing to {out}, or has just done so; try again")
        run = carry_out(out, record, lineup, progress)
    if record.opponents.seating == SELF and run.agent.play.memory:  # It has no exact exploitability to be judged by.
        run.results.extend(against_each_threshold(replace(run.agent, name=str(out)), record.rules, progress))
    return run


def carry_out(out: Path, record: Record, lineup: Lineup, progress: Progress = on_the_line) -> TrainedRun:
    """Train from wherever the folder has got to, up to the steps that `record` asks for."""
    state, steps, curve = _where_it_stopped(out, record)
    progress("Getting ready", 0.0)
    settings = settings_of(record)
    # A resumed run must not meet the deals that it has already learned from.
    seed = settings.seed or 0
    if steps:
        seed = int(np.random.SeedSequence([seed, steps]).generate_state(1)[0])
    opponents = None if settings.self_play else lineup.policies
    task = Task(rules=record.rules, config=settings.config(record.rules), opponents=opponents, seed=seed)
    with learner_named(record.learner).open(task) as learner:
        if state:
            with blamed_on(out / folder.CHECKPOINT):
                learner.restore(state)
        if record.policy and (record.finished or record.held_steps is not None):
            record = _restore_files(out, record, lineup, learner, steps)
        if record.finished:
            run = RunWriter(out, record, lineup, curve, progress)
            run.agent = run.scorekeeper.scorer.seat(load(out))
            run.results = run.scorekeeper.closing_scores(run.agent, steps)
        else:
            with RunWriter(out, replace(record, steps_done=steps), lineup, curve, progress) as run:
                _learn(learner, run, progress)
    results = [replace(result, agent=str(out)) for result in run.results]
    return TrainedRun(
        record=TrainedRecord(**vars(run.record)), results=results, scale=run.scorekeeper.scales[0], agent=run.agent
    )


def _restore_files(out: Path, record: Record, lineup: Lineup, learner: Learner[Any], steps: int) -> Record:
    """Write a finished run's missing files again from its checkpoint, unless that has since been trained further."""
    policy_file = out / file_of(record.policy)
    if policy_file.exists() and not record.finished:
        return record
    if record.held_steps not in (None, steps):
        return replace(record, held_steps=None)
    for name, content in learner.extra_files().items():
        if not (out / name).exists():
            write_atomically(out / name, content)
    if not policy_file.exists():
        keeper = Keeper(scorer_for([], lineup, record.rules), keeps_policy=True)
        restored = keeper.ready_to_write(keeper.take(load(learner.policy())), on_the_line)
        write_atomically(policy_file, content_of(restored.copy.play.source))
        logger.warning("%s was missing, and has been restored from the checkpoint.", policy_file)
    return record


def _where_it_stopped(out: Path, record: Record) -> tuple[Arrays | None, int, list[Point]]:
    """Return the last checkpoint, its steps and the curve up to them. A new run gets its record."""
    path = out / folder.CHECKPOINT
    state = None
    steps = 0
    curve = []
    if path.exists() or record.steps_done:
        state = read_arrays(path, CHECKPOINT_FORMAT)
        with blamed_on(path):
            steps = int(shaped(state, "steps", ()))
        curve = [kept for kept in curve_of(out, record) if kept.steps <= steps]
    else:
        write_record(out, record)
    remove_partial(out)
    return state, steps, curve


def _learn(learner: Learner[Any], run: RunWriter, progress: Progress) -> None:
    steps = run.record.steps_done
    total = learner.config.steps
    points = QUICK_POINTS if run.scorekeeper.points_are_quick else SLOW_POINTS
    with _deferred_interrupt() as interrupted:
        run.log(steps, learner.policy())
        _checkpoint(learner, run, steps)
        saved_at = time.monotonic()
        while steps < total and not interrupted.is_set():
            progress(_status(run), steps / total)
            steps += learner.learn(steps / total)
            # Points are closest together at the start, where the curve is steep.
            next_point_at = (np.sqrt(run.curve[-1].steps / total) + 1 / points) ** 2 * total
            if next_point_at <= steps < total:
                _sound_state(learner)
                run.log(steps, learner.policy())
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                _checkpoint(learner, run, steps)
                saved_at = time.monotonic()
        _checkpoint(learner, run, steps)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _checkpoint(learner: Learner[Any], run: RunWriter, steps: int) -> None:
    state = _sound_state(learner)
    if run.record.held_steps is None or steps >= learner.config.steps:
        for name, content in learner.extra_files().items():
            write_atomically(run.out / name, content)
    run.save(steps, learner.policy())
    write_arrays(run.out / folder.CHECKPOINT, state | {"steps": np.array(steps)}, CHECKPOINT_FORMAT)


def _sound_state(learner: Learner[Any]) -> Arrays:
    """Return the learner's state, or raise InputError if any number in it is NaN or infinite."""
    state = learner.state()
    if not all(np.isfinite(array).all() for array in state.values()):
        raise InputError(f"training diverged, and its last checkpoint stands; try a lower {option('learning_rate')}")
    return state


def _status(run: RunWriter) -> str:
    latest = run.curve[-1]
    status = f"{run.record.learner}: wins {percent(latest.win_rate)} against {latest.vs}"
    if latest.needless_losses is not None:
        status += f", loses {latest.needless_losses:.3f} counters a game needlessly"
    measured = [kept.exploitability for kept in run.curve if kept.exploitability is not None]
    if measured:
        status += f", exploitability {measured[-1]:.4f}"
    return status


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
