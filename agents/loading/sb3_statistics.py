"""The statistics of a VecNormalize, which Stable-Baselines3 saves apart from the model."""

import io
import logging
import pickle
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.loading.specs import NO_STATISTICS
from agents.naming import either
from agents.policies.adapter import Features
from chase_env.errors import InputError
from chase_env.game.observation import Observations, is_observation, layout_of, observation_slices

EXACT_FIT = 1e-4
CLOSE_FIT = 0.1  # A checkpoint's statistics are one step newer than its last input.
LARGEST_FILE = 2**26
ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Statistics:
    """The scaling that a VecNormalize saved in a file. Call it to scale observations."""

    path: Path
    mean: NDArray[np.float64]
    spread: NDArray[np.float64]
    clip: float

    def __call__(self, observations: Observations) -> Observations:
        return np.clip((observations - self.mean) / self.spread, -self.clip, self.clip).astype(np.float32)

    def misfit(self, scaled: Observations) -> float:
        """Undo the scaling, and return how far the entries that must be 0 or 1 are from that. Near 0, it fits."""
        raw = np.where(np.abs(scaled) < self.clip, scaled * self.spread + self.mean, 0)
        slices = observation_slices(layout_of(raw.shape[-1]).players)
        flags = np.concatenate([raw[..., slices[name]] for name in ("card", "before", "after", "dealer", "passed")], -1)
        return float(np.minimum(np.abs(flags), np.abs(flags - 1)).max())


class LastInput(NamedTuple):
    """What a model shows of its input in training."""

    seen: Any = None  # Its last input, which SB3 clears in `set_env` and in `load(env=...)`.
    raw: Any = None  # That input before any VecNormalize. PPO keeps it only under a VecNormalize, and DQN always.
    scaler: Any = None  # The VecNormalize of a live model's environment.
    has_env: bool = False
    zip_path: Path | None = None


def statistics_for(name: str, space: Any, last: LastInput, named: Any, has_features: bool) -> Features | None:
    """Return what scales a model's input, or None if nothing does.

    `named` is what the user said: a VecNormalize, its file, NO_STATISTICS or nothing.
    """
    seen, raw, scaler, _, zip_path = last
    fix = f"name the file that its env.save wrote, with {_how_to_name('vecnormalize.pkl')}"
    if hasattr(named, "normalize_obs"):
        return named.normalize_obs
    if named not in (None, NO_STATISTICS):
        size = int(np.prod(space.shape or 0))
        if (statistics := _read(Path(named), size)) is None:
            raise InputError(
                f"{named} is not a VecNormalize of this model's {size} inputs; name what its env.save wrote"
            )
        saw_plain_observations = not has_features and seen is not None and is_observation(seen)
        return None if saw_plain_observations else statistics
    if has_features:
        if named is None and _may_have_been_scaled(last):
            raise InputError(
                f"{name} may have been trained under VecNormalize, and the features may or may not do its scaling; "
                'give statistics the VecNormalize or its file, to apply after them, or "none" to apply nothing'
            )
        return None
    if scaler:
        return scaler.normalize_obs
    if raw is None:
        return None
    if seen is None:
        if named == NO_STATISTICS:
            return None
        raise InputError(
            f"{name} no longer shows whether it was trained under VecNormalize. If it was, {fix}; "
            f"if it was not, say so with {_how_to_name(NO_STATISTICS)}"
        )
    if is_observation(seen):
        return None
    why = ""
    if zip_path and not named:
        if found := _find_beside(zip_path, seen):
            logger.info("%s was trained under VecNormalize, and plays with the statistics in %s.", zip_path, found.path)
            return found
        why = ", and no statistics beside it fit"
    raise InputError(f"{name} was trained under VecNormalize, so a wrapper had changed what it saw{why}; {fix}")


def _may_have_been_scaled(last: LastInput) -> bool:
    """Tell whether a model whose input is the user's own features may have had a VecNormalize scale them."""
    if last.scaler:
        return bool(last.scaler.norm_obs)
    if last.raw is None:
        return False
    if last.seen is None:
        return True
    return not last.has_env and not _share_an_entry(last.seen, last.raw)


def _share_an_entry(seen: Any, raw: Any) -> bool:
    """Tell whether two inputs agree exactly in an entry that is not 0. They would not if only one had been scaled."""
    if isinstance(seen, dict):
        return all(_share_an_entry(seen[key], raw[key]) for key in seen)
    return bool(((seen == raw) & (seen != 0)).any())


def _how_to_name(statistics: str) -> str:
    return either(f"agents.as_policy(model, statistics='{statistics}')", f"--statistics {statistics}")


def _find_beside(model: Path, last_seen: Observations) -> Statistics | None:
    """Find the statistics that SB3's CheckpointCallback saved with the zip, or else those that made its last input."""
    size = last_seen.shape[-1]
    if checkpoint := re.fullmatch(r"(.*)_(\d+_steps)", model.stem):
        saved_with_it = _read(model.with_name(f"{checkpoint[1]}_vecnormalize_{checkpoint[2]}.pkl"), size)
        if saved_with_it and saved_with_it.misfit(last_seen) < CLOSE_FIT:
            return saved_with_it
    paths: set[Path] = set()
    for pattern in ("*.p*kl*", "*/*[Nn]orm*.pkl", "*[Nn]orm*"):
        paths.update(model.parent.glob(pattern))
    for path in sorted(paths):
        statistics = _read(path, size)
        if statistics and statistics.misfit(last_seen) < EXACT_FIT:
            return statistics
    return None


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

    Every class other than NumPy's arrays is replaced by `_Inert`, which only holds its attributes.
    """

    def find_class(self, module: str, name: str) -> Any:
        is_array = module.partition(".")[0] == "numpy" and name in ARRAY_PARTS
        return super().find_class(module, name) if is_array else _Inert


class _Inert:
    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None:
        self.state = state
