"""What an evaluation gives. Every interval is a 95% one, and is None where the number is exact."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from agents.scoring.builtins import BUILTINS, Builtin
from agents.text import margin_text, percent, printable
from chase_env import Rules

Interval = tuple[float, float] | None
Method = Literal["exact", "sampled", "seeds"]


def _method(interval: Interval, over_seeds: bool) -> Method:
    if over_seeds:
        return "seeds"
    return "exact" if interval is None else "sampled"


@dataclass(frozen=True, repr=False)
class Score:
    """A win rate, and what it is a win rate of. `evaluate` returns one. Two scores are equal if their numbers are.

    Attributes:
        win_rate: The chance of winning a game, from 0 to 1.
        interval: Its 95% interval as `(low, high)` if it was sampled, and None if it is exact.
        games: How many games were sampled, or None.
        why_sampled: Why it is not exact, or None.
        vs: The opponents' name.
        rules: The table's rules.
        exploitability: What perfect play gains against a table of the agent, if `Recorder.log` has measured that.
        runs: If it is a method's, how many runs it sums up. Its interval is then over their seeds.
    """

    win_rate: float
    interval: Interval = None
    games: int | None = field(default=None, compare=False)
    why_sampled: str | None = field(default=None, compare=False)
    vs: str | None = field(default=None, compare=False)
    rules: Rules | None = field(default=None, compare=False)
    exploitability: float | None = field(default=None, compare=False)
    runs: int | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        how = "exact"
        if self.interval:
            low, high = self.interval
            how = f"95% interval {low:.3%} to {high:.3%}"
        if self.why_sampled:
            how += f"; sampled from {self.games:,} games, because {printable(self.why_sampled)}"
        if self.runs:
            how += f" over {self.runs} seeds"
        table = f" against {printable(self.vs)} at {self.rules}" if self.rules else ""
        return f"<Score {self.win_rate:.3%}{table} ({how})>"

    @property
    def method(self) -> Method:
        """Whether the win rate is "exact", "sampled", or estimated over "seeds"."""
        return _method(self.interval, over_seeds=bool(self.runs))


@dataclass(frozen=True)
class Comparison:
    """One agent's win rate less another's, or one method's less another's. `compare` returns one.

    Attributes:
        difference: The first win rate less the second.
        interval: Its 95% interval as `(low, high)`. It is None if the difference is exact, or a method has one run.
        runs: If methods were compared over their seeds, how many runs each side has. Otherwise None.
        vs: The name of the opponents that both sides played.
        rules: The table's rules.
    """

    difference: float
    interval: Interval = None
    runs: tuple[int, int] | None = None
    vs: str | None = field(default=None, compare=False)
    rules: Rules | None = field(default=None, compare=False)

    @property
    def method(self) -> Method:
        """Whether the difference is "exact", "sampled", or estimated over "seeds"."""
        return _method(self.interval, over_seeds=bool(self.runs))


@dataclass(frozen=True)
class Point:
    """A point on a learning curve, which is a row of curve.csv."""

    steps: int
    seconds: float  # Since the run began, over all its sittings.
    vs: str
    method: str
    win_rate: float
    low: float | None  # The 95% interval, if sampled.
    high: float | None
    exploitability: float | None  # In self-play, now and then.
    needless_losses: float | None = None  # Counters in a game, where `myopic` is the ceiling.
    headroom: float | None = None  # At the closing score.
    headroom_margin: float | None = None  # Half of its 95% interval, if sampled.

    @property
    def score(self) -> Score:
        if self.low is None or self.high is None:
            return Score(self.win_rate)
        return Score(self.win_rate, (self.low, self.high))


class Headroom(NamedTuple):
    """The share of the gap from the best threshold to the ceiling that an agent closes."""

    share: float
    interval: Interval = None


@dataclass(frozen=True)
class Yardsticks:
    """The two win rates that headroom is measured between."""

    threshold_name: str  # Which threshold wins most.
    threshold: Score
    ceiling_name: str | None  # "best", "oracle" against a field, or "myopic" where `best` is out of reach.
    ceiling: Score | None

    @property
    def ceiling_kind(self) -> Builtin | None:
        return BUILTINS[self.ceiling_name] if self.ceiling_name else None

    @property
    def optimum(self) -> float | None:
        """The ceiling's win rate, if the ceiling is perfect play."""
        if self.ceiling and self.ceiling_kind and self.ceiling_kind.is_perfect:
            return self.ceiling.win_rate
        return None

    @property
    def ceiling_label(self) -> str:
        return f"{self.ceiling_name} ({BUILTINS[str(self.ceiling_name)].as_ceiling})"

    def headroom(self, win_rate: float) -> float | None:
        if self.ceiling is None or self.ceiling.win_rate - self.threshold.win_rate < 1e-9:
            return None
        return (win_rate - self.threshold.win_rate) / (self.ceiling.win_rate - self.threshold.win_rate)

    def headroom_of(self, score: Score) -> Headroom | None:
        """Turn a score and its interval into a headroom. That interval holds only if both yardsticks are exact."""
        share = self.headroom(score.win_rate)
        if share is None:
            return None
        if score.interval is None:
            return Headroom(share)
        low, high = score.interval
        return Headroom(share, (self.headroom(low) or 0.0, self.headroom(high) or 0.0))


@dataclass(frozen=True, repr=False)
class Result:
    """An agent's score with its headroom: one row of a command's table. A finished run has these as its `results`.

    Attributes:
        agent: The agent's name.
        vs: The opponents' name.
        score: Its `Score`.
        headroom: How much of the gap from the best threshold to perfect play the agent has closed, as a named pair of
            `share` and `interval`. It is None where there is no ceiling.
        ceiling: What headroom is measured up to: "best", "oracle" against a field, or "myopic" where perfect play
            is too costly to solve.
        yardsticks: The two ends of that gap, as the scores `threshold` and `ceiling`. Only a run's results have them.
        exploitability: What perfect play gains against a table of the agent, if that was measured.
        needless_losses: The counters that it loses in a game and "myopic" would have kept, if that was measured.
    """

    agent: str
    vs: str
    score: Score
    headroom: Headroom | None = None
    ceiling: str | None = None
    yardsticks: Yardsticks | None = None
    exploitability: float | None = None
    needless_losses: float | None = None

    def __repr__(self) -> str:
        facts: list[str] = [self.score.method]
        if self.headroom:
            facts.append(f"headroom {percent(self.headroom.share, 1)}{margin_text(self.headroom.interval, 1)}")
        if self.exploitability is not None:
            facts.append(f"exploitability {self.exploitability:z.5f}")
        win_rate = percent(self.score.win_rate, 3) + margin_text(self.score.interval, 3)
        return printable(f"<Result: {self.agent} wins {win_rate} against {self.vs} ({', '.join(facts)})>")

    def record(self) -> dict[str, Any]:
        """Give the result as plain data.

        Returns:
            A dict with the keys that `chase eval --json` prints.
        """
        share, interval = self.headroom or (None, None)
        headroom = {"headroom": share, "headroom_interval": interval, "ceiling": self.ceiling}
        return score_record(self.agent, self.vs, self.score) | headroom

    def point(self, steps: int, seconds: float = 0.0) -> Point:
        """Give the result as a point on a learning curve.

        Args:
            steps: The training steps taken so far.
            seconds: The time taken so far.

        Returns:
            A row of `curve.csv`.
        """
        low, high = self.score.interval or (None, None)
        share, interval = self.headroom or (None, None)
        return Point(
            steps=steps,
            seconds=seconds,
            vs=self.vs,
            method=self.score.method,
            win_rate=self.score.win_rate,
            low=low,
            high=high,
            exploitability=self.exploitability,
            needless_losses=self.needless_losses,
            headroom=share,
            headroom_margin=(interval[1] - interval[0]) / 2 if interval else None,
        )


def result_at(point: Point, agent: str, yardsticks: Yardsticks) -> Result:
    """Undo `Result.point`. A point without a headroom of its own gets it from the yardsticks."""
    share = yardsticks.headroom(point.win_rate) if point.headroom is None else point.headroom
    margin = point.headroom_margin
    if share is None:
        headroom = None
    elif margin is None:
        headroom = Headroom(share)
    else:
        headroom = Headroom(share, (share - margin, share + margin))
    return Result(
        agent=agent,
        vs=point.vs,
        score=point.score,
        headroom=headroom,
        ceiling=yardsticks.ceiling_name,
        yardsticks=yardsticks,
        exploitability=point.exploitability,
    )


def score_record(agent: str, vs: str, score: Score) -> dict[str, Any]:
    return {"agent": agent, "vs": vs, "win_rate": score.win_rate, "method": score.method, "interval": score.interval}
