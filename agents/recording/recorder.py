"""A run folder for any training loop. Our own learners use it too.

The curve and the record are replaced atomically at each point, so a loop that dies leaves all that it logged.
"""

import logging
import time
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from agents.evaluation.matching import as_rivals, with_fingerprints
from agents.evaluation.sampling import Score, score_at
from agents.exact import limits
from agents.exact.written import WrittenPolicy
from agents.loading import check_agents, load_lineup, load_policy
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.policies.copies import frozen_lineup
from agents.policies.lineups import Lineup, kind_of_lineup, members
from agents.policies.probe import held_to_their_answers
from agents.progress import Progress, silent
from agents.recording.scorekeeper import ClosingScore, Scorekeeper
from agents.recording.snapshot import Snapshot
from agents.recording.tensorboard_log import EventLog
from agents.runs import folder
from agents.runs.curve import Point, curve_csv
from agents.runs.record import MOST_STEPS, Record, Rival, Rivals, plain_data, write_record
from agents.runs.weights import WEIGHTS, kind_of, write_weights
from agents.specs import Agent, is_self, spec_of
from agents.storage import user_path, write_atomically
from agents.table_rules import settle_rules
from chase_env import Policy, Rules
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.rules import whole_number
from chase_env.players.policy import name_of

logger = logging.getLogger(__name__)


class Recorder:
    """Gives a training loop a learning curve, closing scores, and a folder that every command takes as a spec.

    `vs` is whom the policy is scored against, as in `evaluate`; "self" is threshold:6, with exploitability.
    `config` is any JSON. Runs that differ only in `seed` form a group in reports.
    """

    def __init__(
        self,
        out: str | PathLike[str],
        rules: Rules | None = None,
        vs: Agent = DEFAULT_OPPONENT,
        name: str = "learner",
        seed: int | None = 0,
        config: Any = None,
    ) -> None:
        path, rival = user_path(out), DEFAULT_OPPONENT if is_self(vs) else vs
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"name must be some text, such as 'my-dqn', got {name!r}")
        seed, config, rules = chance.check_seed(seed), plain_data(config), settle_rules(rules, members(rival))
        folder.require_unused(path, "delete that one")
        opponents = load_opponents(rival, rules)
        rivals = with_fingerprints(describe_opponents(rival, is_self(vs)), as_rivals(opponents, rules))
        record = Record(rules, rivals, name, False, config, seed)
        with ExitStack() as stack:
            stack.enter_context(folder.locked(path))
            folder.require_unused(path, "delete that one")
            write_record(path, record)
            self._begin(path, record, opponents, [], silent)
            self._lock = stack.pop_all()

    @classmethod
    def going_on(cls, out: Path, record: Record, opponents: Lineup, curve: list[Point], progress: Progress) -> Self:
        """For `train`, which holds the folder's lock, and may have been here before."""
        recorder = cls.__new__(cls)
        recorder._begin(out, record, opponents, curve, progress)
        return recorder

    def _begin(self, out: Path, record: Record, opponents: Lineup, curve: list[Point], progress: Progress) -> None:
        self.out = out.absolute()  # The loop may change the working folder.
        self.record = record
        self.curve = curve
        self.results: list[ClosingScore] = []  # The closing scores.
        self.scorekeeper = Scorekeeper(record, opponents)
        self._progress = progress
        self._began = time.time() - record.seconds
        self._events = EventLog(self.out / folder.TENSORBOARD, self._began)
        self._latest: Snapshot | None = None
        self._lock = ExitStack()
        self._closed = False

    def log(self, steps: int, policy: Agent) -> Score:
        """Add a point to the curve, and make this the folder's policy. It replaces a point at the same steps."""
        steps, loaded = self._check(steps, policy)
        snapshot = Snapshot(loaded, self.record.rules)
        points = self.scorekeeper.points(loaded, steps)
        self._add_points(points)
        self._keep(steps, snapshot)
        return score_at(points[0])

    def save(self, steps: int, policy: Agent) -> None:
        """Make this the folder's policy, without the cost of a point."""
        steps, loaded = self._check(steps, policy)
        self._keep(steps, Snapshot(loaded, self.record.rules))

    def callback(self, every: int = 50_000) -> Any:
        """For `model.learn`: it logs the model at the start, every so many steps, and at the end."""
        from agents.recording.callback import LogCallback  # Only this needs torch.

        return LogCallback(self.log, whole_number("every", every, 1, MOST_STEPS))

    def close(self) -> None:
        """Store the policy last logged, and put its closing score in place of the last point."""
        if self._closed:
            return
        self._closed = True
        with self._lock:
            if self._latest is None:
                return
            policy = self._store(self._latest)
            if self.record.held_steps is not None and self._latest.storable:
                write_weights(self.out, self._latest.storable)
            self.results = self.scorekeeper.results(policy, self.record.steps_done, self._progress)
            self._add_points([result.point(self.record.steps_done) for result in self.results])
            self._update_record(finished=True, held_steps=None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        """A loop that raises keeps its policy too, but gets no closing score."""
        if error is None or self._closed:
            self.close()
            return
        self._closed = True
        with self._lock:
            try:
                if self._latest is not None and self.record.held_steps is None:
                    self._store(self._latest)
            except (ValueError, OSError) as failure:  # The loop's own error is the one to raise.
                logger.warning("%s keeps its curve, but not its policy: %s", self.out, failure)

    def _check(self, steps: int, policy: Agent) -> tuple[int, Policy]:
        if self._closed:
            raise InputError(f"the recorder of {self.out} is closed; log inside its with block")
        steps = whole_number("steps", steps, 0, MOST_STEPS)
        if steps < self.record.steps_done:
            raise InputError(
                f"steps must not go backwards: got {steps:,} after {self.record.steps_done:,}; count from the start "
                "of the run (in Stable-Baselines3, learn again with reset_num_timesteps=False)"
            )
        return steps, load_policy(policy, self.record.rules, self.scorekeeper.judges[0].solver)

    def _add_points(self, points: list[Point]) -> None:
        """The run's own opponents come last, so that the curve ends with its latest score."""
        seconds = self._seconds
        points = [replace(point, seconds=seconds) for point in (*points[1:], points[0])]
        curve = [kept for kept in self.curve if kept.steps < points[0].steps] + points
        write_atomically(self.out / folder.CURVE, curve_csv(curve))
        self.curve = curve
        self._events.append(points)

    def _keep(self, steps: int, snapshot: Snapshot) -> None:
        """Weights are stored at once. Writing out any other policy takes seconds, and waits for the end."""
        if self.record.held_steps is not None:
            self._latest = snapshot
            self._update_record(steps_done=steps)
            return
        if snapshot.storable:
            write_weights(self.out, snapshot.storable)
        self._latest = snapshot
        self._update_record(steps_done=steps, policy=kind_of(snapshot.storable), finished=False)
        if not snapshot.storable:
            (self.out / WEIGHTS).unlink(missing_ok=True)

    def _store(self, snapshot: Snapshot) -> Policy:
        """The policy as the folder now holds it; or as it was logged, if the table is too large to write it out."""
        policy, as_logged = snapshot.recall()
        if not as_logged:
            logger.warning(
                "%s has changed since it was last logged, and could not be copied then, so the run ends with it as "
                "it is now. Log it once more after the last update.",
                name_of(policy),
            )
        if snapshot.storable or not limits.WRITTEN.allows(self.record.rules):
            return policy
        written = WrittenPolicy.of(policy, self.record.rules, name_of(policy), self._progress)
        write_weights(self.out, written)
        self._update_record(policy=kind_of(written))
        return written

    def _update_record(self, **changes: Any) -> None:
        scoring = round(self.record.scoring_seconds + self.scorekeeper.seconds, 2)
        record = replace(self.record, seconds=self._seconds, scoring_seconds=scoring, **changes)
        write_record(self.out, record)
        self.record, self.scorekeeper.seconds = record, 0.0

    @property
    def _seconds(self) -> float:
        return round(time.time() - self._began, 2)


def describe_opponents(vs: Agent, self_play: bool) -> Rivals:
    def describe(opponent: Agent) -> Rival:
        spec = spec_of(opponent)
        return Rival(spec.text) if spec else Rival(name_of(load_policy(opponent)), is_spec=False)

    return Rivals("self" if self_play else kind_of_lineup(vs), tuple(map(describe, members(vs))))


def load_opponents(vs: Agent, rules: Rules, progress: Progress = silent) -> Lineup:
    """A faulty opponent should be found before it has a run folder to its name. A live one is copied as it is now."""
    check_agents([], rules, vs)
    lineup = load_lineup(vs, rules, progress)
    with held_to_their_answers(members(lineup), rules):
        return frozen_lineup(lineup, rules)
