"""Equilibria, solved once on the user's machine and kept."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.exact.counter_states import chain_of
from agents.exact.equilibrium import solve_equilibrium
from agents.exact.solver import Solver
from agents.exact.strategy import Strategy
from agents.progress import Progress, on_the_line
from agents.storage import read_arrays, shaped, user_path, write_arrays
from chase_env import Rules
from chase_env.errors import InputError

EQUILIBRIUM_FORMAT = 1

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Equilibrium:
    strategy: Strategy
    exploitability: float
    path: Path | None  # None if it could not be stored.


def cache_folder() -> Path:
    if chosen := os.environ.get("CHASE_CACHE"):
        return user_path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chase-the-ace"


def equilibrium(rules: Rules, progress: Progress = on_the_line, again: bool = False) -> Equilibrium:
    """Read the equilibrium from the cache. If it is missing or damaged, solve it, measure it and store it."""
    path = cache_folder() / f"equilibrium-v{EQUILIBRIUM_FORMAT}-{_label(rules)}.npz"
    if path.exists() and not again:
        try:
            return _read(path, rules)
        except (ValueError, OSError) as error:
            logger.warning("%s. Solving it again.", error)
    strategy = solve_equilibrium(rules, progress)
    measured = float(Solver(rules, [strategy] * (rules.players - 1), progress).optimum.mean()) - 1 / rules.players
    arrays = {"rules": _stamp(rules), "exploitability": np.array(measured)}
    for survivors, swaps in strategy.entries.items():
        # Columns are stored by their code, so the file outlives the solver's own numbering.
        index = strategy.index(survivors)
        arrays |= {f"keys_{survivors}": index.codes, f"swap_{survivors}": swaps[:, index.situations]}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_arrays(path, arrays, EQUILIBRIUM_FORMAT)
    except OSError as error:
        logger.warning("Could not store %s: %s. Set CHASE_CACHE to a folder that can be written.", path, error.strerror)
        return Equilibrium(strategy, measured, None)
    return Equilibrium(strategy, measured, path)


def _read(path: Path, rules: Rules) -> Equilibrium:
    arrays = read_arrays(path, EQUILIBRIUM_FORMAT)
    strategy = Strategy("equilibrium", rules, {})
    try:
        if not np.array_equal(arrays.get("rules", ()), _stamp(rules)):
            raise InputError("it was solved for other rules")
        for survivors, states in chain_of(rules).counts.items():
            index = strategy.index(survivors)
            swaps = shaped(arrays, f"swap_{survivors}", (states, len(index.codes)))
            if not np.array_equal(shaped(arrays, f"keys_{survivors}", index.codes.shape), index.codes):
                raise InputError("its situations are not this game's")
            if swaps.min() < 0 or swaps.max() > 1:
                raise InputError("it holds probabilities outside [0, 1]")
            strategy.entries[survivors] = swaps[:, np.argsort(index.situations)]
        return Equilibrium(strategy, float(shaped(arrays, "exploitability", ())), path)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _label(rules: Rules) -> str:
    """Name the rules in a file's name. Defaults are left out, so that a new house rule renames nothing."""
    return str(rules).replace(", ", "-").replace(" ", "").replace("=", "_")


def _stamp(rules: Rules) -> np.ndarray:
    return np.frombuffer(_label(rules).encode(), np.uint8)
