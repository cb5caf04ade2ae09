"""Doing one job of a sweep, in a process of its own.

Torch's generators are global to a process, so runs that shared one would change each other's
results; and a run that crashes must take no other with it.
"""

import os
import tempfile
from pathlib import Path

from agents.isolation.apart import Failure, run_apart
from agents.learning.training import carry_out
from agents.loading import load_lineup
from agents.policies.lineups import make_lineup, members
from agents.sweep.jobs import Files, Job, read_files, write_files


def train_job(job: Job) -> Files:
    """The finished run's files. It changes the working folder, so it needs the process to itself."""
    root = Path(tempfile.mkdtemp())
    write_files(root, job.files)
    os.chdir(root)
    rivals = job.record.opponents
    lineup = load_lineup(make_lineup(rivals.seating, job.opponents), job.record.rules)
    for policy, member in zip(members(lineup), rivals.members, strict=True):
        policy.name = member.name
    carry_out(root / "run", lambda: job.record, vs=lineup)
    return read_files(root / "run")


def train_job_apart(job: Job) -> Files | Failure:
    ((_, result),) = run_apart(train_job, [job], 1)
    return result
