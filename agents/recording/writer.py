"""Writing a run folder as a loop logs its policies. The `Recorder` and our own learners both do so here.

When `log` returns, the point and any network are on disk. So a loop that dies leaves all that it logged.
"""

import logging
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from agents.loading.load import load
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.progress import Progress, progress_line
from agents.recording.keeping import Keeper, Logged, NotStorableError
from agents.recording.scorekeeper import Scorekeeper
from agents.recording.tensorboard_log import EventLog
from agents.runs import folder
from agents.runs.curve import CurveFile
from agents.runs.record import MOST_STEPS, RECORD, Record, record_text, write_record
from agents.runs.weights import POLICY_FILES, content_of, file_of, stored_kind
from agents.scoring.checking import still_answers_alike
from agents.scoring.scores import Point, Result, Score
from agents.storage import write_together
from chase_env.errors import InputError
from chase_env.game.rules import whole_number

logger = logging.getLogger(__name__)


class RunWriter:
    """Goes on with a run folder from its `record` and its `curve` so far. The caller holds the folder's lock."""

    agent: Agent  # What the closing scores are of.

    def __init__(
        self,
        out: Path,
        record: Record,
        lineup: Lineup,
        curve: list[Point],
        progress: Progress,
        keep_policy: bool = True,
    ) -> None:
        self.out = out.absolute()  # The loop may change the working folder.
        self.record = record
        self.results: list[Result] = []  # The closing scores.
        self.scorekeeper = Scorekeeper(record, lineup, progress)
        self._keeper = Keeper(self.scorekeeper.scorer, keep_policy)
        self._progress = progress
        self._began = time.time() - record.seconds
        self._curve = CurveFile(self.out / folder.CURVE, curve)
        self._events = EventLog(self.out / folder.TENSORBOARD, self._began)
        self._latest: Logged | None = None
        self._latest_results: list[Result] = []  # Of the curve's last point.
        self._is_on_disk = False  # Whether the folder holds the latest policy.
        self._extends = record.held_steps is not None  # A finished run keeps its policy until its extension finishes.
        self._overwrites = False  # Whether the folder still holds an earlier run.
        self._lock = ExitStack()
        self._closed = False

    @property
    def curve(self) -> list[Point]:
        """The points so far, as `curve.csv` has them."""
        return self._curve.points

    @progress_line()
    def log(self, steps: int, policy: Any) -> Score:
        """Score the policy, add that point to the learning curve, and make the policy the run's own.

        Args:
            steps: The training steps taken so far. A point at the same steps is replaced.
            policy: Anything that `evaluate` takes. It is copied, so training may go on.

        Returns:
            The point's `Score`. At most tables it is a quick estimate, which `close` replaces with a full score.

        Raises:
            InputError: If the steps go backwards, the policy fails or could not be stored, or the run is closed.
                The run is left as it was.
        """
        steps = self._checked_steps(steps)
        seconds = time.time() - self._began
        logged = self._take(policy)
        scoring_began = time.monotonic()
        results = self.scorekeeper.points(logged.copy, steps)
        self._keep(steps, seconds, logged, scoring_seconds=time.monotonic() - scoring_began)
        self._add_points(results)
        return replace(results[0].score, exploitability=results[0].exploitability)

    @progress_line()
    def save(self, steps: int, policy: Any) -> None:
        """Make the policy the run's own, without taking the time to score it.

        Args:
            steps: The training steps taken so far.
            policy: Anything that `evaluate` takes.

        Raises:
            InputError: If the steps go backwards, the policy fails or could not be stored, or the run is closed.
                The run is left as it was.
        """
        steps = self._checked_steps(steps)
        seconds = time.time() - self._began
        self._keep(steps, seconds, self._take(policy))

    @progress_line()
    def close(self) -> None:
        """Store the latest policy, and put its full score in the last point and in `results`.

        Leaving a `with` block calls this. If it is interrupted or fails, the run stays open: call it again.
        """
        if self._closed:
            return
        closing_began = time.time()
        try:
            if self._latest is not None:
                self._finish(self._latest)
        finally:
            self._began += time.time() - closing_began  # In case the loop goes on, after a close that has failed.
        self._release()

    def __enter__(self) -> Self:
        return self

    @progress_line()
    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        """Close the run. If the loop has raised, keep its policy but give it no closing score."""
        if error is None or self._closed:
            return self.close()
        try:
            if self._latest is not None and not self._extends:
                self._store(self._latest)
        except (ValueError, OSError) as failure:  # The loop's own error is the one to raise.
            logger.warning("%s keeps its curve, but not its last policy: %s", self.out, failure)
        self._release()

    def _release(self) -> None:
        self._closed = True
        self._lock.close()

    def _checked_steps(self, steps: int) -> int:
        if self._closed:
            raise InputError(f"the recorder of {self.out} is closed; log inside its with block")
        steps = whole_number("steps", steps, 0, MOST_STEPS)
        if steps < self.record.steps_done:
            raise InputError(
                f"steps must not go backwards: got {steps:,} after {self.record.steps_done:,}; count from the start "
                "of the run (in Stable-Baselines3, learn again with reset_num_timesteps=False)"
            )
        return steps

    def _take(self, policy: Any) -> Logged:
        """Check and copy a policy. Nothing is written yet."""
        agent = load(policy)
        if agent.is_player and self._latest and self._latest.is_kept:
            raise NotStorableError(
                f"{agent.name} has a method act, so it cannot be stored in place of the policy that {self.out} holds; "
                "log its network, or give it a Recorder of its own"
            )
        logged = self._keeper.take(agent)
        replaces_a_policy = self._overwrites and any((self.out / name).exists() for name in POLICY_FILES)
        if logged.is_kept and replaces_a_policy:  # The earlier run's policy may go only once this one is on disk.
            return self._keeper.ready_to_write(logged, self._progress)
        return logged

    def _keep(self, steps: int, seconds: float, logged: Logged, scoring_seconds: float = 0.0) -> None:
        """Make this the latest policy. Weights or a graph are written now, and a snapshot waits for the close."""
        record = replace(
            self.record,
            steps_done=steps,
            finished=False,
            seconds=round(seconds, 2),
            scoring_seconds=round(self.record.scoring_seconds + scoring_seconds, 2),
        )
        writes_now = logged.is_kept and logged.is_ready_to_write and not self._extends
        if writes_now:
            self._write_with_policy(record, logged.copy)
        elif record.policy and record.held_steps is None:  # The folder keeps an older policy for now.
            self._write(replace(record, held_steps=self.record.steps_done))
        else:
            self._write(record)
        self._latest = logged
        self._is_on_disk = writes_now
        if self._overwrites:
            self._remove_other_policy_files()
            (self.out / folder.CURVE).unlink(missing_ok=True)
            self._events.show([])
            self._overwrites = False

    def _store(self, logged: Logged) -> Agent:
        """Write the latest policy, unless it is on disk or is not to be kept. Returns the agent to score."""
        if logged.is_kept and not self._is_on_disk:
            logged = self._keeper.ready_to_write(logged, self._progress)
            self._write_with_policy(self.record, logged.copy)
            self._latest = logged
            self._is_on_disk = True
        return logged.copy

    def _finish(self, logged: Logged) -> None:
        self._warn_if_trained_on(logged.live)
        if logged.is_kept or _plays_as_logged(logged):
            self.agent = self.scorekeeper.scorer.seat(self._store(logged))
            self._add_points(self.scorekeeper.closing_scores(self.agent, self.record.steps_done))
        if self.curve:
            self._write(replace(self.record, finished=True, steps_done=self.curve[-1].steps))
            self.results = self._latest_results

    def _warn_if_trained_on(self, live: Agent) -> None:
        with suppress(InputError):  # What it needed to play may be gone by now.
            if not still_answers_alike(live):
                message = "%s has changed since the last log, so %s has it as it was at %s steps. To keep it, log last."
                logger.warning(message, live.name, self.out, f"{self.record.steps_done:,}")

    def _add_points(self, results: list[Result]) -> None:
        """Add a point for each result, at the steps and the seconds of the latest log."""
        against_the_run, *against_members = results
        in_order = [*against_members, against_the_run]  # So that the curve ends with the run's own score.
        self._curve.add([result.point(self.record.steps_done, self.record.seconds) for result in in_order])
        self._latest_results = results
        self._events.show(self.curve)

    def _write(self, record: Record) -> None:
        write_record(self.out, record)
        self.record = record

    def _write_with_policy(self, record: Record, agent: Agent) -> None:
        policy = agent.play.source
        record = replace(record, policy=stored_kind(policy), held_steps=None)
        write_together({self.out / file_of(record.policy): content_of(policy), self.out / RECORD: record_text(record)})
        self.record = record
        self._remove_other_policy_files()

    def _remove_other_policy_files(self) -> None:
        for name in POLICY_FILES:
            if self.record.policy is None or name != file_of(self.record.policy):
                (self.out / name).unlink(missing_ok=True)


def _plays_as_logged(logged: Logged) -> bool:
    """Tell whether a policy that is not stored can still be given a closing score. If not, its last point stands."""
    if logged.copy.is_player:  # It has no trial to be held to, so only a copy can be trusted.
        return logged.copy is not logged.live
    return still_answers_alike(logged.copy)
