import errno
import shutil
from pathlib import Path

import pytest

from agents import evaluate
from agents.isolation.pool import Failure
from agents.storage import write_files
from agents.sweep.jobs import deliver
from agents.sweep.worker import _opponents
from chase_env import Rules
from chase_env.players.functions import FunctionPolicy
from tests.conftest import TINY_TABLE
from tests.policy_files import write_policy
from tests.stored_files import files

SWEEP = f"sweep --algo tabular --steps 9000 --out s --json {TINY_TABLE}"


def test_a_run_is_delivered_into_an_empty_folder_as_on_windows_and_never_lost(tmp_path, monkeypatch):
    replace = Path.replace

    def like_windows(source, target):
        if Path(target).is_dir():
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", like_windows)
    (tmp_path / "empty").mkdir()
    deliver(tmp_path / "empty", {"run.json": b"{}"})
    assert files(tmp_path / "empty") == {"run.json": b"{}"}
    with pytest.raises(OSError, match="The finished run is in"):
        deliver(tmp_path / "empty", {"run.json": b"second"})
    assert [path.read_bytes() for path in tmp_path.glob(".*/run.json")] == [b"second"]


@pytest.mark.slow
def test_a_files_imports_travel_with_a_job(chase, monkeypatch, tmp_path):
    def elsewhere(work, jobs, cores):
        (job,) = jobs
        shutil.rmtree("a")
        write_files(tmp_path / "parcel", job.files)
        played.append(_opponents(job, tmp_path / "parcel"))
        return iter([(job, Failure("not run"))])

    played = []
    write_policy("a", 4, "from a folder")
    monkeypatch.setattr("agents.sweep.sweep.run_in_subprocesses", elsewhere)
    chase(SWEEP, "--seeds 0 --vs a/policy.py")
    opaque = FunctionPolicy("copy", played[0].policies.swap_probability)
    assert evaluate(opaque, rules=Rules(2, 1)).win_rate == pytest.approx(
        evaluate("threshold:4", rules=Rules(2, 1)).win_rate
    )
