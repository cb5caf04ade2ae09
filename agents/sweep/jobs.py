"""A sweep's runs, as parcels that can travel to a machine with no shared disk, and back."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.runs import folder
from agents.runs.record import RECORD, Record
from agents.runs.weights import WEIGHTS
from agents.specs import parse_spec
from agents.storage import PARTIAL_SUFFIX, write_atomically

Files = dict[str, bytes]  # By relative path.

LONGEST_LABEL = 30


@dataclass(frozen=True)
class Job:
    record: Record
    varied: dict[str, Any]  # Its values of the settings that the sweep varies.
    opponents: list[str]  # Specs that name the record's opponents among `files`.
    files: Files

    @property
    def vs(self) -> str:
        return self.record.opponents.label

    @property
    def name(self) -> str:
        """The run's folder. A digest keeps opponents that read alike apart."""
        words = re.sub(r"[^A-Za-z0-9]+", "_", self.vs).strip("_")
        label = words[-LONGEST_LABEL:]
        if self.files or label != words:
            label += "_" + hashlib.sha256(self.vs.encode(errors="replace")).hexdigest()[:6]
        settings = "".join(f"{name}{value}-" for name, value in self.varied.items())
        return f"{self.record.learner}-{self.record.rules.players}p-{label}-{settings}seed{self.record.seed}"


def pack(record: Record, varied: dict[str, Any]) -> Job:
    files: Files = {}
    packed = {}
    for number, name in enumerate(dict.fromkeys(member.name for member in record.opponents.members)):
        spec, stem = parse_spec(name), f"opponent{number}"
        if spec.kind == "run":
            packed[name] = stem
            files |= {f"{stem}/{file}": (spec.path / file).read_bytes() for file in (RECORD, WEIGHTS)}
        elif spec.kind in ("zip", "file"):
            file = stem + spec.path.suffix
            packed[name], files[file] = f"{file}:{spec.name}".rstrip(":"), spec.path.read_bytes()
    return Job(record, varied, [packed.get(member.name, member.name) for member in record.opponents.members], files)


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
