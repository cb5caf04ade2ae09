"""A run folder for any training loop. Our own learners use it too.

Each point is on disk before `log` returns, so a loop that dies leaves all that it logged.
"""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any, Self
from weakref import WeakValueDictionary

from agents.loading.load import load, load_lineup
from agents.loading.snapshot import copy_if_possible
from agents.loading.specs import is_self
from agents.loading.table import chosen_in, public, rules_for
from agents.policies.agent import Agent, agent_of
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup, check_seats
from agents.progress import Progress, on_the_line, progress_line
from agents.recording.keeping import Keeper
from agents.recording.matching import stored_form
from agents.recording.scorekeeper import Scorekeeper
from agents.recording.tensorboard_log import EventLog, event_files
from agents.runs import folder
from agents.runs.curve import CurveFile
from agents.runs.record import MOST_STEPS, RECORD, Record, plain_data, read_record, write_record
from agents.runs.weights import POLICY_FILES, file_of, stored_kind, write_policy
from agents.scoring.checking import still_answers_alike
from agents.scoring.scorer import seat_opponents
from agents.scoring.scores import Point, Result, Score
from agents.storage import locked, user_path
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.rules import whole_number

logger = logging.getLogger(__name__)

_recorders: WeakValueDictionary[Path, "Recorder"] = WeakValueDictionary()  # This process's latest, for each folder.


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
        self._curve = CurveFile(self.out / folder.CURVE, curve)
        self.results: list[Result] = []  # The closing scores.
        self.scorekeeper = Scorekeeper(record, lineup, progress)
        self._keeper = Keeper(self.scorekeeper.scorer, keep_policy)
        self._progress = progress
        self._began = time.time() - record.seconds
        self._events = EventLog(self.out / folder.TENSORBOARD, self._began)
        self._latest: Agent | None = None
        self._live: Any = None  # The agent that the latest is a copy of.
        self._last_scored: list[Result] = []
        self._lock = ExitStack()
        self._closed = False
        self._overwrites = False  # Whether the folder still holds an earlier run.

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
        steps, logged, live = self._accept(steps, policy)
        self._last_scored = self._add_points(steps, lambda: self.scorekeeper.points(logged, steps))
        self._keep(steps, logged, live)
        return replace(self._last_scored[0].score, exploitability=self._last_scored[0].exploitability)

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
        self._keep(*self._accept(steps, policy))

    @progress_line()
    def close(self) -> None:
        """Store the latest policy, and put its full score in the last point and in `results`.

        Leaving a `with` block calls this.
        """
        if self._closed:
            return
        self._closed = True
        with self._lock:
            if self._latest is None:
                return
            with suppress(InputError):  # What it needed to play may be gone by now.
                if not still_answers_alike(self._live):
                    message = (
                        "%s has changed since the last log, so %s has it as it was at %s steps. To keep it, log last."
                    )
                    logger.warning(message, self._live.name, self.out, f"{self.record.steps_done:,}")
            if agent := self._store(self._latest):
                self.agent = agent
                steps = self.record.steps_done
                self.results = self._add_points(steps, lambda: self.scorekeeper.closing_scores(agent, steps))
                self._update_record(finished=True, held_steps=None)
            elif self.curve:  # The agent may have changed, and is not to be stored, so its last point stands.
                self.results = self._last_scored
                self._update_record(finished=True, steps_done=self.curve[-1].steps)

    def __enter__(self) -> Self:
        return self

    @progress_line()
    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        """Close the run. If the loop has raised, keep its policy but give it no closing score."""
        if error is None or self._closed:
            return self.close()
        self._closed = True
        with self._lock:
            try:
                if self._latest is not None and self.record.held_steps is None:
                    self._store(self._latest)
            except (ValueError, OSError) as failure:  # The loop's own error is the one to raise.
                logger.warning("%s keeps its curve, but not its policy: %s", self.out, failure)

    def _accept(self, steps: int, policy: Any) -> tuple[int, Agent, Agent]:
        if self._closed:
            raise InputError(f"the recorder of {self.out} is closed; log inside its with block")
        steps = whole_number("steps", steps, 0, MOST_STEPS)
        if steps < self.record.steps_done:
            raise InputError(
                f"steps must not go backwards: got {steps:,} after {self.record.steps_done:,}; count from the start "
                "of the run (in Stable-Baselines3, learn again with reset_num_timesteps=False)"
            )
        return steps, *self._keeper.take(load(policy))

    def _add_points(self, steps: int, score: Callable[[], list[Result]]) -> list[Result]:
        began = time.monotonic()
        results = score()
        scoring_seconds = round(self.record.scoring_seconds + time.monotonic() - began, 2)
        # The run's own opponents come last, so that the curve ends with its latest score.
        points = [result.point(steps, self._seconds) for result in (*results[1:], results[0])]
        self._replace_earlier_run()
        self._curve.add(points)
        self.record = replace(self.record, scoring_seconds=scoring_seconds)
        self._events.show(self.curve)
        return results

    def _replace_earlier_run(self) -> None:
        """Remove the run that this one overwrites, now that there is something to put in its place."""
        if self._overwrites:
            write_record(self.out, self.record)
            files = [self.out / name for name in (*POLICY_FILES, folder.CURVE)]
            for file in (*files, *event_files(self.out / folder.TENSORBOARD)):
                file.unlink(missing_ok=True)
            self._overwrites = False

    def _keep(self, steps: int, logged: Agent, live: Agent) -> None:
        """Note the latest policy.

        Weights are stored at once; any other takes seconds to store, and waits for the end.
        """
        kind = stored_kind(logged.play.source) if self._keeper.keeps(logged) else None
        is_held = self.record.held_steps is not None  # A finished run that is extended keeps its policy until the end.
        self._replace_earlier_run()
        if kind and not is_held:
            write_policy(self.out, logged, self.record.rules)
        self._latest = logged
        self._live = live
        if is_held:
            return self._update_record(steps_done=steps)
        self._update_record(steps_done=steps, policy=kind, finished=False)
        for name in set(POLICY_FILES) - {file_of(kind)}:
            (self.out / name).unlink(missing_ok=True)

    def _store(self, logged: Agent) -> Agent | None:
        """Store what `_keep` has not. Returns the agent as it is stored or was logged, if that is still known."""
        if not still_answers_alike(logged) or (logged.is_player and logged is self._live):
            if self._keeper.keeps(logged):
                raise InputError(f"{logged.name} has changed since it was logged: it reads what cannot be copied")
            return None
        agent = self.scorekeeper.scorer.seat(logged)
        if not self._keeper.keeps(agent) or (stored_kind(agent.play.source) and self.record.held_steps is None):
            return agent
        stored = write_policy(self.out, agent, self.record.rules, self._progress)
        self._update_record(policy=stored_kind(stored.source))
        return agent_of(stored, agent.name)

    def _update_record(self, **changes: Any) -> None:
        record = replace(self.record, seconds=self._seconds, **changes)
        write_record(self.out, record)
        self.record = record

    @property
    def _seconds(self) -> float:
        return round(time.time() - self._began, 2)


class Recorder(RunWriter):
    """Gives your own training loop a learning curve, a final score, and a run folder that every command can read.

    Args:
        out: The run folder, which must be new or empty, unless you `overwrite`.
        rules: The table that the policy is scored at. By default five players have three counters each.
        vs: The opponents that it is scored against, as in `evaluate`. "self" is for self-play: it scores against
            "threshold:6", and adds exploitability.
        name: What reports call the learner.
        seed: Your run's seed. Reports group the runs that differ only in this.
        config: Your settings, as anything that JSON can hold. Leave the seed out of it.
        keep_policy: With False, the folder gets only a curve. Otherwise `log` raises for a policy that cannot be
            stored. A `chase_env.Player` is never stored.
        overwrite: Replace an earlier recorder's run in `out`, as when a notebook's cell is run again. That
            happens at the first `log`. Your own files there stay, and a run of `train` is never replaced.

    Attributes:
        results: Once the run is closed, a list of `Result`. The first is its final score against `vs`.

    Raises:
        InputError: If the folder is taken, or an argument is impossible.

    Example:
        >>> import agents
        >>> from chase_env import Rules, decode
        >>> with agents.Recorder("runs/mine", rules=Rules(players=3), name="rising cutoff") as run:
        ...     for cutoff in range(8):
        ...         score = run.log(1000 * cutoff, lambda obs: decode(obs).card <= cutoff)
        >>> round(run.results[0].score.win_rate, 4)
        0.3484
    """

    @public
    def __init__(
        self,
        out: str | PathLike[str],
        rules: Rules | None = None,
        vs: Any = DEFAULT_OPPONENT,
        name: str = "learner",
        seed: int | None = 0,
        config: Any = None,
        *,
        keep_policy: bool = True,
        overwrite: bool = False,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"name must be some text, such as 'my-dqn', got {name!r}")
        path = user_path(out)
        seed = chance.check_seed(seed)
        config = plain_data(config)
        _require_room(path, overwrite)
        opponents = load_lineup(DEFAULT_OPPONENT if is_self(vs) else vs)
        rules = rules_for(opponents.members, chosen_in(rules))
        lineup = seat_for_a_run(opponents, rules)
        record = Record(rules, stored_form(lineup, rules, is_self(vs)), name, False, config, seed)
        if overwrite and (earlier := _recorders.get(path.resolve())):  # A cell may have left it open.
            earlier._closed = True
            earlier._lock.close()
        with ExitStack() as stack:
            stack.enter_context(locked(path))
            _require_room(path, overwrite)
            super().__init__(path, record, lineup, [], on_the_line, keep_policy)
            self._overwrites = (path / RECORD).exists()
            if not self._overwrites:
                write_record(path, record)
            self._lock = stack.pop_all()
        _recorders[path.resolve()] = self

    def callback(self, every: int = 50_000) -> Any:
        """Make a Stable-Baselines3 callback that logs the model at the start, at intervals, and at the end.

        Args:
            every: The steps between two points.

        Returns:
            The callback, for `model.learn(..., callback=...)`.

        Raises:
            InputError: If `every` is not a whole number above 0.
        """
        from agents.recording.callback import LogCallback  # Only this needs torch.

        return LogCallback(self.log, whole_number("every", every, 1, MOST_STEPS))


def _require_room(out: Path, overwrite: bool) -> None:
    if not overwrite or not (out / RECORD).exists():
        folder.require_unused(out, "pass overwrite=True to replace an earlier recorder's run")
    elif read_record(out).built_in:
        raise InputError(f"{out} holds a run of train, and overwrite replaces only a recorder's; choose another out")


def seat_for_a_run(lineup: Lineup, rules: Rules, progress: Progress = on_the_line) -> Lineup:
    """Check the opponents before the run has a folder, and copy them so that they do not change while it lasts."""
    check_seats(lineup.seating, lineup.members, rules.players)
    return seat_opponents(lineup, rules, progress).map(copy_if_possible)
