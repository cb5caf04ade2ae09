"""The statistics of a VecNormalize, which Stable-Baselines3 saves apart from the model."""

import io
import logging
import pickle
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.errors import InputError
from chase_env.game.observation import Observations, observation_slices, players_in

EXACT_FIT = 1e-4
CLOSE_FIT = 0.1  # The statistics go on moving if the environment is used between the two saves.
LARGEST_FILE = 2**26
ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Statistics:
    path: Path
    mean: NDArray[np.float64]
    spread: NDArray[np.float64]
    clip: float

    def __call__(self, observations: Observations) -> Observations:
        return np.clip((observations - self.mean) / self.spread, -self.clip, self.clip).astype(np.float32)

    def misfit(self, scaled: Observations) -> float:
        """How far undoing the scaling leaves the observations' flags from 0 or 1."""
        raw = np.where(np.abs(scaled) < self.clip, scaled * self.spread + self.mean, 0)
        slices = observation_slices(players_in(raw.shape[-1]))
        flags = np.concatenate([raw[..., slices[name]] for name in ("card", "before", "after", "dealer", "passed")], -1)
        return float(np.minimum(np.abs(flags), np.abs(flags - 1)).max())


def read_statistics(path: Path, size: int) -> Statistics:
    """The file that the user named, for observations of this size."""
    if (statistics := _read(path, size)) is None:
        raise InputError(f"{path} is not a VecNormalize of this model's {size} inputs; name what its env.save wrote")
    return statistics


def statistics_beside(model: Path, size: int) -> list[Statistics]:
    """All those of this size in the zip's folder, or one folder down."""
    patterns = "*.p*kl*", "*/*[Nn]orm*.pkl", "*[Nn]orm*"
    paths = sorted({path for pattern in patterns for path in model.parent.glob(pattern)})
    return [one for path in paths if (one := _read(path, size))]


def find_statistics(model: Path, last_seen: Observations) -> Statistics | None:
    """The statistics beside the zip that explain the model's last observation, if there are any."""
    found = statistics_beside(model, last_seen.shape[-1])
    alone = len({model, *model.parent.glob("*.zip")}) == 1
    fitting = [
        one
        for one in found
        if one.misfit(last_seen) < (CLOSE_FIT if alone or _words(model) <= _words(one.path) else EXACT_FIT)
    ]
    if not fitting:
        return None
    chosen = min(fitting, key=lambda one: one.misfit(last_seen))
    logger.info("%s was trained under VecNormalize, and plays with the statistics in %s.", model, chosen.path)
    return chosen


def _words(path: Path) -> set[str]:
    return set(re.findall(r"[^\W_]+", path.stem.lower()))


def _read(path: Path, size: int) -> Statistics | None:
    with suppress(Exception):  # Most pickles are something else.
        if path.stat().st_size <= LARGEST_FILE and b"RunningMeanStd" in (content := path.read_bytes()):
            saved = _ArraysOnly(io.BytesIO(content)).load().state
            if not saved["norm_obs"]:  # It scaled only the rewards.
                return Statistics(path, np.zeros(size), np.ones(size), np.inf)
            mean, variance = (saved["obs_rms"].state[name].reshape(size) for name in ("mean", "var"))
            return Statistics(path, mean, np.sqrt(variance + saved["epsilon"]), saved["clip_obs"])
    return None


class _ArraysOnly(pickle.Unpickler):
    """The user may not have named the file, so nothing in it may run. Every class but NumPy's arrays is inert."""

    def find_class(self, module: str, name: str) -> Any:
        is_array = module.partition(".")[0] == "numpy" and name in ARRAY_PARTS
        return super().find_class(module, name) if is_array else _Inert


class _Inert:
    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None:
        self.state = state
