"""A method's folder: a run for each task and seed, and suite.json with their outcomes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agents.scoring.scores import Interval
from agents.storage import check_format, locked, read_bytes, write_atomically
from agents.suite.tasks import VERSION
from chase_env.errors import InputError

RESULTS = "suite.json"
RESULTS_FORMAT = 2
LOCK_SECONDS = 60  # How long to wait for another process that is storing one of this method's runs.


@dataclass(frozen=True)
class Outcome:
    """What came of one seed of one task.

    Attributes:
        task: The description of a user's task. It is None for one of ours.
        gap: The win rate that the agent lacks to the ceiling. It is None unless the run has finished.
        interval: That gap's 95% interval, if it was sampled.
        steps: The decisions that the run took. It is None if none were counted.
        reason: Why the run has no place in the scorecard, if it has none.
        is_outdated: Whether a call with `overwrite` has asked for a new run, and has not yet stored one.
    """

    task: dict[str, Any] | None = None
    gap: float | None = None
    interval: Interval = None
    steps: int | None = None
    reason: str | None = None
    is_outdated: bool = False


class Results:
    """One method's stored outcomes. Several processes may add to them at once."""

    def __init__(self, folder: Path, learner: str | None) -> None:
        self.folder = folder
        self.learner = learner  # Which of ours it is. None for a function.
        self.outcomes: dict[str, dict[int, Outcome]] = {}  # By task, and then by seed.

    @property
    def has_a_finished_run(self) -> bool:
        return any(outcome.gap is not None for by_seed in self.outcomes.values() for outcome in by_seed.values())

    def run_of(self, task: str, seed: int) -> Path:
        return self.folder / task / f"seed{seed}"

    def outcome_of(self, task: str, seed: int) -> Outcome | None:
        return self.outcomes.get(task, {}).get(seed)

    def set_outcome(self, task: str, seed: int, outcome: Outcome) -> None:
        self.outcomes.setdefault(task, {})[seed] = outcome

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Hold the folder, read what other processes have added, and store the outcomes when the block ends."""
        with locked(self.folder, wait_seconds=LOCK_SECONDS):
            if (self.folder / RESULTS).exists():
                self.outcomes = read_results(self.folder).outcomes
            yield
            stored = {}
            for task, by_seed in self.outcomes.items():
                stored[task] = {seed: asdict(outcome) for seed, outcome in sorted(by_seed.items())}
            content = {"format": RESULTS_FORMAT, "suite": VERSION, "learner": self.learner, "outcomes": stored}
            write_atomically(self.folder / RESULTS, json.dumps(content, indent=2) + "\n")


def read_results(folder: Path) -> Results:
    path = folder / RESULTS
    raw = read_bytes(path)
    try:
        content = json.loads(raw)
        check_format(path, content.get("format"), RESULTS_FORMAT)
        if content["suite"] != VERSION:
            raise InputError(
                f"{folder} has results of the suite's version {content['suite']}, which cannot stand beside those of "
                f"version {VERSION}; run that method again under another name"
            )
        results = Results(folder, content["learner"])
        for task, by_seed in content["outcomes"].items():
            for seed, stored in by_seed.items():
                outcome = _outcome_from(_from_format_1(stored) if content["format"] == 1 else stored)
                results.set_outcome(task, int(seed), outcome)
        return results
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _outcome_from(stored: dict[str, Any]) -> Outcome:
    """Check and read one outcome."""
    if stored["gap"] is None and stored["reason"] is None:
        raise ValueError("a run has neither a gap nor a reason")
    interval = None
    if stored["interval"] is not None:
        low, high = stored["interval"]
        interval = float(low), float(high)
    return Outcome(
        task=stored["task"],
        gap=None if stored["gap"] is None else float(stored["gap"]),
        interval=interval,
        steps=None if stored["steps"] is None else int(stored["steps"]),
        reason=None if stored["reason"] is None else str(stored["reason"]),
        is_outdated=bool(stored["is_outdated"]),
    )


def _from_format_1(stored: Any) -> dict[str, Any]:
    """Migrate format 1, which had a reason, or else a gap with its interval. It counted no steps."""
    if isinstance(stored, str):
        return asdict(Outcome(reason=stored))
    gap, interval = stored
    return asdict(Outcome(gap=gap, interval=interval))
