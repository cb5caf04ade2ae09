"""A user's file as an agent. It runs in a process of its own, and only answers observations."""

import errno
import json
import os
import shutil
import subprocess
import tempfile
import time
import weakref
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from agents.isolation.process import Process
from agents.loading import messages
from agents.loading.used_files import files_used_by
from agents.policies.agent import Agent, Spec
from agents.policies.player import PlayerAdapter
from agents.storage import write_files
from chase_env import CardRule
from chase_env.game.memory import check_memory
from chase_env.game.observation import Observations
from chase_env.game.rules import KING, MAX_PLAYERS, whole_number
from chase_env.players.policy import PolicyError, Probabilities

USUAL_NAME = "policy"
LONGEST_TEXT = 2**20  # Bytes, in a reply that is not a batch of answers.
GRACE_SECONDS = 1.0  # For a process whose pipe has closed to end by itself, and so to tell its status.


class FilePolicy:
    """Asks the file's process, which starts on first use and ends with this object.

    A `confined` one has one thread, so many bytes of memory, and nowhere to print.
    """

    def __init__(self, spec: Spec, confined: int = 0) -> None:
        self.name = spec.text
        self.players: int | None = None
        self.spec = replace(spec, path=spec.path.absolute())
        self.asked_at: float | None = None  # When the question that it is working on was sent.
        self.seconds = 0.0  # What its replies have taken.
        self.questions = 0  # The observations that it has been sent.
        self.latest_questions = 0  # Those in the latest batch.
        self._confined = confined
        self._sources = _sources(self.spec.path)
        self._process: Process | None = None
        self._why_stopped: str | None = None
        self._lock = RLock()

    def load(self) -> Agent:
        """Run the file, and find out what its agent is."""
        told = self.describe()
        try:
            self.spec = replace(self.spec, name=str(told["chosen"]))
            self.players = told["players"]
            if self.players is not None:
                whole_number("players", self.players, 2, MAX_PLAYERS)
            if told["chart"]:  # It needs none of the file's code to play.
                return Agent(self.name, _card_rule(self.name, told["chart"]))
            player = PlayerAdapter(self, str(told["why_a_player"]), self.reset) if told["why_a_player"] else None
            return Agent(self.name, player or self, memory=check_memory(told["memory"]))
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise PolicyError(f"{self.name} failed: its process replied with nonsense ({error})") from error

    def describe(self) -> dict[str, Any]:
        reply = self._request(messages.DESCRIBE)
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(reply))
        return {}

    def swap_probability(self, observations: Observations) -> Probabilities:
        if not len(observations):
            return np.zeros(0)
        return np.frombuffer(self._request(messages.ANSWER, observations), np.float64)

    def reset(self) -> None:
        self._request(messages.RESET)

    def stop(self, why: str) -> None:
        """End the process for good, from any thread. Every question then fails for this reason."""
        self._why_stopped = self._why_stopped or why
        if process := self._process:
            process.end()

    def contents(self) -> list[bytes]:
        """What its fingerprint covers: the name in the file, the file, and the files that it uses."""
        return [self.spec.name.encode(), *sorted(files_used_by(self.spec.path).values())]

    def _request(self, subject: int, observations: Any = ()) -> bytes:
        with self._lock:
            process, channel = self._running()
            self.questions += len(observations)
            self.latest_questions = len(observations)
            self.asked_at = began = time.monotonic()
            try:
                if subject == messages.ANSWER:
                    channel.send_observations(observations)
                else:
                    channel.send(subject, b"")
                subject, content, _ = channel.receive(LONGEST_TEXT + 8 * len(observations))
                reply = bytes(content)
            except (EOFError, OSError, ValueError) as error:
                if isinstance(error, OSError) and error.errno not in (errno.EPIPE, errno.EINVAL):
                    raise  # Such as a full disk, which is no fault of the file's. Windows calls a closed pipe EINVAL.
                with suppress(subprocess.TimeoutExpired):
                    process.popen.wait(GRACE_SECONDS)
                process.end()
                self._why_stopped = self._why_stopped or f"{self.name} failed: {process.how_it_ended()}"
                raise PolicyError(self._why_stopped) from None
            except BaseException:  # After Ctrl-C its reply would be taken for the next one, so it must start again.
                process.end()
                raise
            finally:
                self.asked_at = None
                self.seconds += time.monotonic() - began
        if subject == messages.FAILED:
            raise PolicyError(reply.decode(errors="replace"))
        return reply

    def _running(self) -> tuple[Process, messages.Channel]:
        if self._why_stopped:
            raise PolicyError(self._why_stopped)
        if self._process is None or not self._process.end.alive or self._process.owner != os.getpid():
            environment = {"MPLBACKEND": "agg", "PYTHONHASHSEED": "0"}  # A window would wait for a click.
            if self._confined:
                environment |= {"CHASE_THREADS": "1", "OMP_NUM_THREADS": "1"}
            path = self._path_as_loaded()
            self._process = Process(
                "agents.loading.file_process:serve",
                *(self.spec.form, str(path), self.spec.name, self.name, str(self._confined)),
                environment=environment,
                cwd=path.parent,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if self._confined else None,
            )
            popen: Any = self._process.popen
            self._channel = messages.Channel(popen.stdout, popen.stdin, self._process.scratch)
        return self._process, self._channel

    def _path_as_loaded(self) -> Path:
        """The file itself; or a copy as it was, if its code has since been edited or is on another machine."""
        if _sources(self.spec.path) != {name: code for name, code in self._sources.items() if _is_source(name)}:
            copy = Path(tempfile.mkdtemp(prefix="chase-"))
            weakref.finalize(self, shutil.rmtree, copy, ignore_errors=True)
            write_files(copy, self._files())
            self.spec = replace(self.spec, path=copy / self.spec.path.name)
        return self.spec.path

    def _files(self) -> dict[str, bytes]:
        return (files_used_by(self.spec.path) if self.spec.path.is_file() else {}) | self._sources

    def __getstate__(self) -> dict[str, Any]:
        """A pickle takes the files along, and the copy starts a process of its own."""
        return vars(self) | {"_sources": self._files(), "_process": None, "_channel": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())

    def __deepcopy__(self, copied: object) -> "FilePolicy":
        return self


def _sources(path: Path) -> dict[str, bytes]:
    used = files_used_by(path) if _is_source(path.name) and path.is_file() else {}
    return {name: content for name, content in used.items() if _is_source(name)}


def _is_source(name: str) -> bool:
    return name.lower().endswith(".py")


def _card_rule(name: str, charts: Any) -> CardRule:
    rules = [CardRule(name, chart.item) for chart in np.array(charts, np.float64).reshape(-1, KING + 1, KING + 1)]
    return rules[0] if len(rules) == 1 else CardRule.by_survivors(name, rules)
