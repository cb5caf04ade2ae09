"""What plays Chase the Ace, and what judges it. `__all__` is the public surface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.evaluation.answer_key import AnswerKey as AnswerKey
    from agents.evaluation.answer_key import exact_win_rate as exact_win_rate
    from agents.evaluation.answer_key import exploitability as exploitability
    from agents.evaluation.answer_key import nash_conv as nash_conv
    from agents.evaluation.judge import compare as compare
    from agents.evaluation.judge import evaluate as evaluate
    from agents.evaluation.sampling import Score as Score
    from agents.exact.limits import TooLargeError as TooLargeError
    from agents.learning.settings import Settings as Settings
    from agents.learning.training import train as train
    from agents.learning.vec_env import ChaseVecEnv as ChaseVecEnv
    from agents.loading import as_policy as as_policy
    from agents.loading import load_policy as load_policy
    from agents.recording.recorder import Recorder as Recorder
    from agents.report.report import make_report as make_report

# Imported on first use: torch takes seconds to load, and `chase --help` needs none of these.
_HOMES = {
    "AnswerKey": "evaluation.answer_key",
    "ChaseVecEnv": "learning.vec_env",
    "Recorder": "recording.recorder",
    "Score": "evaluation.sampling",
    "Settings": "learning.settings",
    "TooLargeError": "exact.limits",
    "as_policy": "loading",
    "compare": "evaluation.judge",
    "evaluate": "evaluation.judge",
    "exact_win_rate": "evaluation.answer_key",
    "exploitability": "evaluation.answer_key",
    "load_policy": "loading",
    "make_report": "report.report",
    "nash_conv": "evaluation.answer_key",
    "train": "learning.training",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'agents' has no attribute {name!r}")
    return getattr(import_module(f"agents.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """So that a notebook completes the names."""
    return __all__
