"""A method's folder: a run for each task and seed, and suite.json with their gaps."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents.runs.folder import is_run
from agents.scoring.seeds import Estimate, mean_over_seeds
from agents.storage import check_format, read_bytes, write_atomically
from agents.suite.tasks import TASKS, VERSION
from chase_env.errors import InputError

RESULTS = "suite.json"
RESULTS_FORMAT = 1
UNFINISHED = "it was stopped before it had finished"
Outcome = Estimate | str  # A gap, or why there is none.


@dataclass
class Results:
    folder: Path
    learner: str | None  # Which of ours it is. None for a function.
    outcomes: dict[str, dict[int, Outcome]] = field(default_factory=dict)  # By task, and then by seed.

    def run_of(self, task: str, seed: int) -> Path:
        return self.folder / task / f"seed{seed}"

    def note(self, task: str, seed: int, outcome: Outcome) -> None:
        """Store an outcome."""
        self.outcomes.setdefault(task, {})[seed] = outcome
        content = {"format": RESULTS_FORMAT, "suite": VERSION, "learner": self.learner, "outcomes": self.outcomes}
        self.folder.mkdir(exist_ok=True)
        write_atomically(self.folder / RESULTS, json.dumps(content, indent=2) + "\n")

    def remove_runs(self) -> None:
        for run in filter(is_run, [run for task in TASKS for run in self.folder.glob(f"{task}/seed*")]):
            shutil.rmtree(run)

    def cell(self, task: str, seeds: list[int] | None) -> tuple[Outcome, int]:
        """Sum up these seeds, or all, and count them. If one has failed, the rest would flatter the method."""
        own = [outcome for seed, outcome in self.outcomes.get(task, {}).items() if seeds is None or seed in seeds]
        gaps = [outcome for outcome in own if not isinstance(outcome, str)]
        why = next((outcome for outcome in own if isinstance(outcome, str)), None if own else "it was not run")
        return (why, 0) if why else (mean_over_seeds(gaps), len(gaps))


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
        outcomes = {
            task: {int(seed): _outcome(one) for seed, one in own.items()} for task, own in content["outcomes"].items()
        }
        return Results(folder, content["learner"], outcomes)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _outcome(stored: Any) -> Outcome:
    if isinstance(stored, str):
        return stored
    gap, interval = stored
    low, high = map(float, interval or (0, 0))
    return float(gap), interval and (low, high)
