"""A sweep's runs, as parcels that can travel to a machine with no shared disk, and back."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.loading.file_policy import process_of
from agents.loading.fingerprint import digest
from agents.loading.python_file import FileProcess
from agents.loading.specs import NO_STATISTICS, STATISTICS
from agents.policies.lineup import Lineup
from agents.runs import folder
from agents.runs.record import RECORD, Record
from agents.runs.weights import POLICY_FILES
from agents.storage import LOCK, partial_in, write_files

Files = dict[str, bytes]  # By relative path.

LONGEST_LABEL = 30


@dataclass(frozen=True)
class Job:
    record: Record
    varied: dict[str, Any]  # Its values of the settings that the sweep varies.
    home: Path  # Where the sweep was started, and the opponents' own files are.
    opponents: list[str]  # Specs that name the record's opponents among `files`.
    files: Files

    @property
    def name(self) -> str:
        """The run's folder. A digest keeps opponents that read alike apart."""
        words = re.sub(r"[^A-Za-z0-9]+", "_", self.record.opponents.label).strip("_")
        label = words[-LONGEST_LABEL:]
        if self.files or label != words:
            label += "_" + digest(part.encode(errors="replace") for part in self.record.opponents.identity)[:6]
        settings = "".join(f"{name}{value}-" for name, value in self.varied.items())
        record = self.record
        return f"{record.learner}-{record.rules.players}p-{label}-{settings}seed{record.seed}"


def pack(lineup: Lineup) -> tuple[list[str], Files]:
    """Gather the opponents' files for a job. Return specs that name them among those files, and the files."""
    files: Files = {}
    packed = {}
    for number, agent in enumerate(dict.fromkeys(lineup.members)):
        spec = agent.spec
        stem = f"opponent{number}"
        if spec and spec.form == "run":
            packed[agent] = stem
            paths = [spec.path / name for name in (RECORD, *POLICY_FILES)]
            files |= {f"{stem}/{path.name}": path.read_bytes() for path in paths if path.exists()}
        elif spec and spec.form == "file":
            packed[agent] = f"{stem}/{spec.path.name}:{spec.name}".rstrip(":")
            process = process_of(agent) or FileProcess(spec)  # A chart has no process left.
            files |= {f"{stem}/{file}": content for file, content in process.files().items()}
        elif spec and spec.form == "zip":
            packed[agent] = f"{stem}/{folder.MODEL}"
            files[packed[agent]] = spec.path.read_bytes()
            if spec.statistics == NO_STATISTICS:
                packed[agent] += f"{STATISTICS}{NO_STATISTICS}"
            elif spec.statistics:
                packed[agent] += f"{STATISTICS}{stem}.pkl"
                files[f"{stem}.pkl"] = Path(spec.statistics).read_bytes()
    return [packed.get(agent, agent.name) for agent in lineup.members], files


def read_files(root: Path) -> Files:
    paths = (path for path in root.rglob("*") if path.is_file() and path.name != LOCK)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def deliver(target: Path, files: Files) -> None:
    """Make a run's folder appear whole."""
    partial = partial_in(target.parent)
    try:
        write_files(partial, files)
    except BaseException:
        shutil.rmtree(partial, ignore_errors=True)
        raise
    try:
        if target.is_dir():
            target.rmdir()  # Windows will not move a folder onto an empty one.
        partial.replace(target)
    except OSError as error:
        kept = partial.rename(partial.with_suffix(".finished"))  # The next sweep would remove it as half written.
        raise OSError(error.errno, f"{error.strerror}. The finished run is in {kept}", str(target)) from error
