"""Doing one job of a sweep, in a process of its own.

Torch's generators are global to a process, so runs that shared one would change each other's
results; and a run that crashes must take no other with it.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from agents.evaluation.matching import as_rivals, with_fingerprints
from agents.isolation.apart import Failure, run_apart
from agents.learning.training import carry_out
from agents.loading import load_lineup
from agents.policies.lineups import Lineup, make_lineup
from agents.sweep.jobs import Files, Job, read_files, write_files


def train_job(job: Job) -> Files:
    """The finished run's files. It changes the working folder, so it needs the process to itself."""
    root = Path(tempfile.mkdtemp())
    write_files(root, job.files)
    carry_out(root / "run", lambda: job.record, vs=_opponents(job, root))
    return read_files(root / "run")


def _opponents(job: Job, parcel: Path) -> Lineup:
    """From where they are, since a file may read anything there; on another machine, from what travelled."""
    rivals, rules = job.record.opponents, job.record.rules
    with suppress(ValueError, OSError):
        os.chdir(job.home)
        lineup = load_lineup(rivals.scored_against(), rules)
        if with_fingerprints(rivals, as_rivals(lineup, rules)) == rivals:
            return lineup
    os.chdir(parcel)
    return load_lineup(make_lineup(rivals.seating, job.opponents), rules)


def train_job_apart(job: Job) -> Files | Failure:
    ((_, result),) = run_apart(train_job, [job], 1)
    return result
