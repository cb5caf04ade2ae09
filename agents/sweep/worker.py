"""Doing one job of a sweep, in a process of its own.

Torch's generators are global to a process, so runs that shared one would change each other's
results; and a run that crashes must take no other with it.
"""

import os
import tempfile
from pathlib import Path

from agents.isolation.pool import Failure, run_in_subprocesses
from agents.learning.training import carry_out
from agents.loading.load import load_lineup
from agents.policies.lineup import Lineup, join_vs
from agents.recording.matching import members_match
from agents.recording.recorder import seat_for_a_run
from agents.storage import write_files
from agents.sweep.jobs import Files, Job, read_files
from chase_env.errors import InputError


def train_job(job: Job) -> Files:
    """Train the run, and return its files. This changes the working folder, so it needs the process to itself."""
    root = Path(tempfile.mkdtemp())
    write_files(root, job.files)
    (root / "run").mkdir()
    carry_out(root / "run", job.record, _opponents(job, root))
    return read_files(root / "run")


def _opponents(job: Job, parcel: Path) -> Lineup:
    """Load the opponents from their own folders, where a file may read anything, or else from the parcel."""
    stored = job.record.opponents
    rules = job.record.rules
    why = "they play otherwise there"
    for folder, vs in (
        (job.home, stored.scored_against()),
        (parcel, join_vs(stored.seating, job.opponents, stored.odds)),
    ):
        try:
            os.chdir(folder)
            lineup = seat_for_a_run(load_lineup(vs), rules)
            if members_match(stored.members, lineup, rules):
                return lineup
        except (ValueError, OSError) as error:
            if folder == parcel:
                why = str(error)
    raise InputError(f"{stored.label} could not be copied to the run's process: {why}")


def train_in_subprocess(job: Job) -> Files | Failure:
    ((_, result),) = run_in_subprocesses(train_job, [job], 1)
    return result
