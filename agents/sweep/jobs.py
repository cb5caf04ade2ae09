"""A sweep's runs, as parcels that can travel to a machine with no shared disk, and back."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agents.runs import folder
from agents.runs.record import RECORD, Record
from agents.runs.weights import WEIGHTS
from agents.specs import parse_spec
from agents.storage import PARTIAL_SUFFIX, write_atomically

Files = dict[str, bytes]  # By relative path.


@dataclass(frozen=True)
class Job:
    record: Record  # With one opponent.
    opponent: str  # A spec that names the opponent among `files`.
    files: Files

    @property
    def vs(self) -> str:
        return self.record.opponents.names[0]

    @property
    def rival(self) -> str:
        """The spec that the run is scored against."""
        return self.record.opponents.members[0].name

    @property
    def name(self) -> str:
        """The run's folder. A digest keeps paths that read alike apart."""
        label = re.sub(r"[^A-Za-z0-9]+", "_", self.vs).strip("_")[-30:]
        if self.files:
            label += "_" + hashlib.sha256(self.vs.encode(errors="replace")).hexdigest()[:6]
        return f"{self.record.learner}-{self.record.rules.players}p-{label}-seed{self.record.seed}"


def pack(record: Record) -> Job:
    spec = parse_spec(record.opponents.members[0].name)
    if spec.kind == "run":
        files = {f"opponent/{name}": (spec.path / name).read_bytes() for name in (RECORD, WEIGHTS)}
        return Job(record, "opponent", files)
    if spec.kind == "zip":
        return Job(record, "opponent.zip", {"opponent.zip": spec.path.read_bytes()})
    if spec.kind == "file":
        return Job(record, f"opponent.py:{spec.name}".rstrip(":"), {"opponent.py": spec.path.read_bytes()})
    return Job(record, spec.text, {})


def read_files(root: Path) -> Files:
    paths = (path for path in root.rglob("*") if path.is_file() and path.name != folder.LOCK)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def write_files(root: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(root / name, content)


def deliver(target: Path, files: Files) -> None:
    """Make a run's folder appear whole."""
    partial = target.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
    try:
        write_files(partial, files)
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
