"""Specs: the names by which every command knows a policy."""

import difflib
import os
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.baselines.charts import PLAIN, WITH_CUTOFF
from agents.baselines.thresholds import CUTOFFS
from agents.policies.agent import Spec
from agents.runs.folder import RUN_FILES, is_run
from agents.runs.record import RECORD, SELF
from agents.scoring.builtins import BUILTINS
from agents.storage import user_path
from chase_env.errors import InputError
from chase_env.game.rules import MAX_PLAYERS
from chase_env.players.answers import SEE_THE_MANUAL

LONGEST_SPEC = 4000
STATISTICS = ",statistics="  # After a zip, as in model.zip,statistics=vecnormalize.pkl.
RANKS = {str(cutoff): cutoff for cutoff in CUTOFFS} | {"A": 1, "J": 11, "Q": 12, "K": 13}
NO_STATISTICS = "none"
SAVED_DATA = (".pt", ".pth", ".npy", ".npz", ".pkl", ".pickle")
WORDS = (*PLAIN, *WITH_CUTOFF, *BUILTINS)
FAMILIES = [f"{family}:K" for family in WITH_CUTOFF]
FORMS = (*PLAIN, *FAMILIES, *BUILTINS, "a run folder", "a .zip", "file.py", "file.py:Name")


def spec_of(agent: Any) -> Spec | None:
    """Parse text or a path. None for any other object. `Path("best")` means the folder, and never the word."""
    if isinstance(agent, os.PathLike):
        text = str(os.fspath(agent))
        word = text.lower().partition(":")[0].strip()
        if word in WORDS or word == SELF:
            text = f"./{text}"
        return parse_spec(text)
    if isinstance(agent, str):
        return parse_spec(agent)
    return agent if isinstance(agent, Spec) else None


def is_self(agent: Any) -> bool:
    return isinstance(agent, str) and agent.strip().lower() == SELF


def parse_spec(text: str) -> Spec:
    """Tell what a spec names, and check that it exists. A word wins over a folder of that name."""
    text = text.strip()
    if "\0" in text or len(text) > LONGEST_SPEC:
        raise InputError(f"{text[:40]!r} is no spec: it is too long, or holds a null character")
    if STATISTICS in text:
        model, _, statistics = text.partition(STATISTICS)
        if (spec := parse_spec(model)).form != "zip":
            raise InputError(f"statistics belong to a Stable-Baselines3 model or its zip, and {model} is neither")
        return replace(spec, text=text, statistics=statistics_named(statistics))
    word, colon, rank = (part.strip() for part in text.lower().partition(":"))
    if not colon and (word in PLAIN or word in BUILTINS):
        return Spec("baseline" if word in PLAIN else "solved", word)
    if word in WITH_CUTOFF and (colon or not is_run(Path(text))):
        ranks = [part.strip().upper() for part in rank.split(",")]
        if any(letter not in RANKS for letter in ranks) or len(ranks) >= MAX_PLAYERS:
            raise InputError(
                f"{word} needs a rank from 0 to 13, or A, J, Q or K, as in {word}:6, or one for each number of "
                f"survivors from two up, as in {word}:8,7,6; got {text!r}"
            )
        return Spec("baseline", f"{word}:{','.join(ranks)}")
    file, _, name = (part.strip() for part in text.rpartition(":"))
    if file.lower().endswith(".py"):
        return Spec("file", f"{file}:{name}", _existing(file), name)
    if text.lower().endswith(".py"):
        return Spec("file", text, _existing(text))
    path = user_path(text)
    if text and path.is_dir():
        if not is_run(path):
            raise InputError(f"{text} is not a run folder: it has no {RECORD}")
        return Spec("run", text, path)
    if text.lower().endswith(".zip"):
        return _saved_file(text, _existing(text))
    if text and os.path.isfile(saved := f"{path}.zip"):  # noqa: PTH113  (SB3's `save` adds .zip to the name.)
        return _saved_file(text, Path(saved))
    if os.path.isfile(path) and not (path.name in RUN_FILES and (path.parent / RECORD).exists()):  # noqa: PTH113
        return _saved_file(text, path)
    raise InputError(_unknown(text, word, rank, path))


def _saved_file(text: str, path: Path) -> Spec:
    """Make the spec of a Stable-Baselines3 model, under any name. Refuse other saved weights, which need their code."""
    members = _members(path)
    suffix = path.suffix.lower()
    is_torch_checkpoint = any(Path(name).name == "data.pkl" for name in members)
    if "policy.pth" in members:
        return Spec("zip", text, path)
    if is_torch_checkpoint or suffix in SAVED_DATA:
        raise InputError(
            f"{text} holds weights or data, but not the code that plays them; "
            f"name a file.py that loads it and defines policy; {SEE_THE_MANUAL}"
        )
    if members or suffix == ".zip":  # Loading it will say what is wrong with it.
        return Spec("zip", text, path)
    raise InputError(f"{text} is neither a Python file nor a Stable-Baselines3 model; name a file.py that plays it")


def is_model(path: Path) -> bool:
    return {"data", "policy.pth"} <= set(_members(path))


def _members(path: Path) -> list[str]:
    """List a zip's files, or return an empty list if it is not a whole zip."""
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        # In a model that is cut short, `zipfile` finds the zip of its weights, which starts further into the file.
        if any(member.header_offset == 0 for member in archive.infolist()):
            return archive.namelist()
    return []


def statistics_named(text: str) -> str:
    """Return the path of a VecNormalize's file, which must exist, or NO_STATISTICS."""
    return NO_STATISTICS if text.strip().lower() == NO_STATISTICS else str(_existing(text).absolute())


def _existing(text: str) -> Path:
    path = user_path(text)
    if not path.is_file():
        raise InputError(f"there is no file {text}; check the path")
    return path


def _unknown(text: str, word: str, rank: str, path: Path) -> str:
    if word == SELF:
        return "self is an opponent for training only; to seat a policy against itself, name it twice"
    if path.is_file() and is_run(path.parent):
        return f"{text} is part of a run; name its folder, {path.parent}"
    if "/" in text or "\\" in text:
        return f"there is no run folder {text}; check the path"
    if close_words := difflib.get_close_matches(word, WORDS, 1):
        guess = close_words[0]
        if guess in WITH_CUTOFF:
            guess += f":{rank or 6}"
        return f"unknown policy {text!r}; did you mean {guess}?"
    return f"unknown policy {text!r}; a spec is one of {', '.join(FORMS)}"
