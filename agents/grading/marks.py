"""From a win rate to a mark."""

from dataclasses import dataclass

from chase_env.errors import InputError

USUAL_POINTS = 100.0
ROUNDING = 1e-9  # In points of win rate. An exact score that equals a limit may be computed this far below it.


@dataclass(frozen=True)
class Marks:
    """No points up to a win rate of `low` percent, all of them from `high`, and a straight line between."""

    low: float
    high: float
    points: float = USUAL_POINTS

    def __post_init__(self) -> None:
        if not 0 <= self.low <= self.high <= 100 or self.high <= 1:
            raise InputError(
                f"--marks takes two win rates in percent, the lower first, as in --marks 33.3 36.3; "
                f"got {self.low:g} {self.high:g}"
            )
        if not 0 < self.points < 10**9:
            raise InputError(f"--points must be more than 0, got {self.points:g}")

    def of(self, win_rate: float) -> float:
        if 100 * win_rate >= self.high - ROUNDING:
            return self.points
        if 100 * win_rate <= self.low:
            return 0.0
        return min(round(self.points * (100 * win_rate - self.low) / (self.high - self.low), 2), self.points)
