"""Doing one job of a sweep, in a process of its own.

Torch's generators are global to a process, so runs that shared one would change each other's
results; and a run that crashes must take no other with it.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from agents.isolation.pool import Failure, run_in_subprocesses
from agents.learning.training import carry_out
from agents.loading.load import load_lineup
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup, join_vs
from agents.recording.matching import are_same
from agents.recording.recorder import seat_for_a_run
from agents.storage import write_files
from agents.sweep.jobs import Files, Job, read_files


def train_job(job: Job) -> Files:
    """Train the run, and return its files. This changes the working folder, so it needs the process to itself."""
    root = Path(tempfile.mkdtemp())
    write_files(root, job.files)
    (root / "run").mkdir()
    carry_out(root / "run", job.record, _opponents(job, root))
    return read_files(root / "run")


def _opponents(job: Job, parcel: Path) -> Lineup[Agent]:
    """Load the opponents from their own folders, where a file may read anything, or else from the parcel."""
    stored = job.record.opponents
    rules = job.record.rules
    with suppress(ValueError, OSError):
        os.chdir(job.home)
        lineup = seat_for_a_run(load_lineup(stored.scored_against()), rules)
        if are_same(stored.members, lineup, rules):
            return lineup
    os.chdir(parcel)
    return seat_for_a_run(load_lineup(join_vs(stored.seating, job.opponents, stored.odds)), rules)


def train_in_subprocess(job: Job) -> Files | Failure:
    ((_, result),) = run_in_subprocesses(train_job, [job], 1)
    return result
