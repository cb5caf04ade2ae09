"""Logging from inside Stable-Baselines3's `learn`."""

from collections.abc import Callable
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback


class LogCallback(BaseCallback):
    """Logs as training starts, on passing each multiple of `every` steps, and as it ends."""

    def __init__(self, log: Callable[[int, Any], object], every: int) -> None:
        super().__init__()
        self._log = log
        self._every = every
        self._logged_at = 0

    def _on_training_start(self) -> None:
        self._log_now()

    def _on_step(self) -> bool:
        if self.num_timesteps // self._every > self._logged_at // self._every:
            self._log_now()
        return True

    def _on_training_end(self) -> None:
        self._log_now()

    def _log_now(self) -> None:
        self._logged_at = self.model.num_timesteps
        self._log(self._logged_at, self.model)
