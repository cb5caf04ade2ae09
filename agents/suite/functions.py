"""One run of a user's training function: counting its steps, recording what it yields, and scoring the last."""

import logging
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.loading.load import load
from agents.policies.agent import Agent
from agents.progress import on_the_line
from agents.recording.keeping import NotStorableError
from agents.recording.writer import RunWriter
from agents.runs.record import Record
from agents.suite.judge import Judge
from agents.suite.results import Outcome
from agents.suite.tasks import VERSION, Task
from agents.sweep.jobs import Files, read_files
from chase_env.environments.step_count import counting_steps
from chase_env.errors import InputError, describe_error

Learn = Callable[[Task, int], Any]

logger = logging.getLogger(__name__)


def train_by(learn: Learn, method: str, judge: Judge, seed: int) -> tuple[Outcome, Files]:
    """Call the function, and return its outcome and its run's files. Raise InputError if it or its agent fails."""
    task = judge.task_for_a_run()
    config = {"suite": VERSION, "task": task.name}
    record = Record(
        rules=judge.rules, opponents=judge.opponents, learner=method, built_in=False, config=config, seed=seed
    )
    # The function may change the working folder, and chdir puts that back.
    with tempfile.TemporaryDirectory() as scratch, chdir("."), counting_steps(task.environment["rules"]) as count:
        writer = _ForgivingWriter(Path(scratch), record, judge.training.lineup, [], on_the_line)
        last: Agent | None = None
        for policy in _agents_from(learn, task, seed):
            last = load(policy)
            judge.require_fair_memory(last)
            writer.add(count.steps, policy)
        if last is None:
            raise InputError("it gave no agent; return one, or yield one now and then")
        steps = writer.record.steps_done or None
        gap, interval = judge.gap(writer.finish(are_steps_counted=steps is not None) or last)
        files = read_files(Path(scratch))
    return Outcome(task=judge.description, gap=gap, interval=interval, steps=steps), files


def _agents_from(learn: Learn, task: Task, seed: int) -> Iterator[Any]:
    """Yield whatever the function yields, and then whatever it returns."""
    try:
        result = learn(task, seed)
        if isinstance(result, Generator):
            result = yield from result
    except InputError:
        raise
    except Exception as error:  # A user's function can raise anything.
        raise InputError(describe_error(error)) from error
    if result is not None:
        yield result


class _ForgivingWriter(RunWriter):
    """Records a run of the suite. An agent that cannot be stored still gets its curve, since its score is wanted."""

    def add(self, steps: int, policy: Any) -> None:
        try:
            self.log(steps, policy)
        except NotStorableError as error:
            self._stop_keeping(error)
            self.log(steps, policy)

    def finish(self, are_steps_counted: bool) -> Agent | None:
        """Close the run. Returns the last agent as it played when it was logged, if that could be copied."""
        if not are_steps_counted:
            self._write(replace(self.record, config=self.record.config | {"steps": "not counted"}))
        try:
            self.close()
        except NotStorableError as error:
            self._stop_keeping(error)
            self.close()
        return getattr(self, "agent", None)

    def _stop_keeping(self, error: NotStorableError) -> None:
        run = f"{self.record.learner} on {self.record.config['task']}, seed {self.record.seed}"
        logger.warning("%s has a score, but no policy: %s", run, str(error).partition(";")[0])
        self._keeper.keeps_policy = False
        if self._latest:
            self._latest = self._latest._replace(is_kept=False)
        self._write(replace(self.record, policy=None, held_steps=None))
        self._remove_other_policy_files()
