"""A sweep's runs, as parcels that can travel to a machine with no shared disk, and back."""

import re
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.policies.identity import digest
from agents.policies.lineups import Lineup, members
from agents.policies.neighbours import files_used_by
from agents.policies.probe import unpadded
from agents.runs import folder
from agents.runs.record import RECORD, Record
from agents.runs.weights import WEIGHTS
from agents.specs import parse_spec
from agents.storage import PARTIAL_SUFFIX, replace_file, write_atomically

Files = dict[str, bytes]  # By relative path.

LONGEST_LABEL = 30


@dataclass(frozen=True)
class Job:
    record: Record
    varied: dict[str, Any]  # Its values of the settings that the sweep varies.
    opponents: list[str]  # Specs that name the record's opponents among `files`.
    home: Path  # Where the sweep was started, and the opponents' own files are.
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
            label += "_" + digest(one.encode(errors="replace") for one in self.record.opponents.identity)[:6]
        settings = "".join(f"{name}{value}-" for name, value in self.varied.items())
        return f"{self.record.learner}-{self.record.rules.players}p-{label}-{settings}seed{self.record.seed}"


def pack(record: Record, lineup: Lineup) -> Job:
    """Other jobs against these opponents can be copies of this one, and share its files."""
    files: Files = {}
    packed = {}
    named = dict(zip((member.name for member in record.opponents.members), members(lineup), strict=True))
    for number, (name, policy) in enumerate(named.items()):
        spec, stem = parse_spec(name), f"opponent{number}"
        if spec.kind == "run":
            packed[name] = stem
            files |= {f"{stem}/{file}": (spec.path / file).read_bytes() for file in (RECORD, WEIGHTS)}
        elif spec.kind == "file":
            packed[name] = f"{stem}/{spec.path.name}:{spec.name}".rstrip(":")
            files |= {f"{stem}/{file}": content for file, content in files_used_by(spec.path).items()}
        elif spec.kind == "zip":
            packed[name] = f"{stem}/{spec.path.name}"
            statistics = getattr(getattr(unpadded(policy), "features", None), "path", None)
            files |= {f"{stem}/{path.name}": path.read_bytes() for path in (spec.path, statistics) if path}
    specs = [packed.get(member.name, member.name) for member in record.opponents.members]
    return Job(record, {}, specs, Path.cwd(), files)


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
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        raise
    try:
        if target.is_dir():
            target.rmdir()  # Windows will not move a folder onto an empty one.
        replace_file(partial, target)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}. The finished run is in {partial}", str(target)) from error
