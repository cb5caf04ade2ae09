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

from agents.loading.specs import NO_STATISTICS
from agents.naming import either
from chase_env.errors import InputError
from chase_env.game.observation import Observations, is_observation, layout_of, observation_slices

EXACT_FIT = 1e-4
CLOSE_FIT = 0.1  # A checkpoint's statistics are one step newer than its last input.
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
        """Return how far undoing the scaling leaves the observations' flags from 0 or 1."""
        raw = np.where(np.abs(scaled) < self.clip, scaled * self.spread + self.mean, 0)
        slices = observation_slices(layout_of(raw.shape[-1]).players)
        flags = np.concatenate([raw[..., slices[name]] for name in ("card", "before", "after", "dealer", "passed")], -1)
        return float(np.minimum(np.abs(flags), np.abs(flags - 1)).max())


def statistics_for(
    name: str, size: int, seen: Any, raw: Any, named: str | None, model: Path | None = None
) -> Statistics | None:
    """Return the statistics that a model's observations need, or None if it saw them as they are.

    `seen` is its last input, which SB3 clears in `set_env` and in `load(env=...)`. `raw` is its last observation
    before any VecNormalize: PPO keeps that only under a VecNormalize, and DQN always does.
    """
    if seen is not None and is_observation(seen):
        return None
    if named not in (None, NO_STATISTICS):
        if (statistics := _read(Path(str(named)), size)) is None:
            raise InputError(
                f"{named} is not a VecNormalize of this model's {size} inputs; name what its env.save wrote"
            )
        return statistics
    if raw is None or (seen is None and named):
        return None
    fix = f"name the file that its env.save wrote, with {_how_to_name('vecnormalize.pkl')}"
    if seen is None:
        raise InputError(
            f"{name} no longer shows whether it was trained under VecNormalize. If it was, {fix}; "
            f"if it was not, say so with {_how_to_name(NO_STATISTICS)}"
        )
    if model and not named and (found := _find_beside(model, seen)):
        logger.info("%s was trained under VecNormalize, and plays with the statistics in %s.", model, found.path)
        return found
    why = ", and no statistics beside it fit" if model and not named else ""
    raise InputError(f"{name} was trained under VecNormalize, so a wrapper had changed what it saw{why}; {fix}")


def _how_to_name(statistics: str) -> str:
    return either(f"agents.as_policy(model, statistics='{statistics}')", f"--statistics {statistics}")


def _find_beside(model: Path, last_seen: Observations) -> Statistics | None:
    """Find the statistics that SB3's CheckpointCallback saved with the zip, or else those that made its last input."""
    size = last_seen.shape[-1]
    if checkpoint := re.fullmatch(r"(.*)_(\d+_steps)", model.stem):
        own = _read(model.with_name(f"{checkpoint[1]}_vecnormalize_{checkpoint[2]}.pkl"), size)
        if own and own.misfit(last_seen) < CLOSE_FIT:
            return own
    paths = sorted(
        {path for pattern in ("*.p*kl*", "*/*[Nn]orm*.pkl", "*[Nn]orm*") for path in model.parent.glob(pattern)}
    )
    return next((one for path in paths if (one := _read(path, size)) and one.misfit(last_seen) < EXACT_FIT), None)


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
    """An unpickler that runs nothing, since the user may not have named the file.

    Every class but NumPy's arrays is inert.
    """

    def find_class(self, module: str, name: str) -> Any:
        is_array = module.partition(".")[0] == "numpy" and name in ARRAY_PARTS
        return super().find_class(module, name) if is_array else _Inert


class _Inert:
    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None:
        self.state = state
