"""What commands print: results on stdout, and progress and remarks on stderr."""

import io
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from agents.progress import Progress, on_the_line, progress_line
from agents.scoring.builtins import BUILTINS
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Score, Yardsticks
from agents.text import csv_text, margin_text, percent, printable
from agents.text_table import Row


def say(text: str) -> None:
    """Print a line of the results, on stdout."""
    print(printable(text))


def remark(text: str) -> None:
    """Print a line about the results, on stderr."""
    print(printable(text), file=sys.stderr)


def print_records(records: Sequence[Mapping[str, Any]], as_json: bool) -> None:
    """Print one JSON object a line, or CSV with each interval as two columns."""
    if as_json:
        for record in records:
            print(json.dumps(record))
        return
    rows = [flat(record) for record in records]
    if not rows:
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would give a redirected file its own code page.
    print(csv_text([rows[0].keys(), *(row.values() for row in rows)]), end="")


def flat(record: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a record into cells. An interval becomes two, such as low and high, or headroom_low and headroom_high."""
    row = {}
    for name, value in record.items():
        if name.endswith("interval"):
            prefix = name.removesuffix("interval")
            row[f"{prefix}low"], row[f"{prefix}high"] = value or (None, None)
        else:
            row[name] = "; ".join(value) if isinstance(value, list) else value
    return row


def rate_text(score: Score) -> str:
    return percent(score.win_rate, _digits(score.interval))


def interval_text(interval: tuple[float, float] | None) -> str:
    if interval is None:
        return ""
    low, high = interval
    return f"{percent(low, _digits(interval))} to {percent(high, _digits(interval))}"


def _digits(interval: tuple[float, float] | None) -> int:
    """Choose how many decimals a win rate with this interval deserves."""
    is_rough = interval is not None and interval[1] - interval[0] > 0.001
    return 2 if is_rough else 3


def ceilings_in(records: Sequence[Mapping[str, Any]]) -> set[str]:
    """Return the names of the ceilings that these records' headrooms are measured up to."""
    return {record["ceiling"] for record in records} - {None}


def score_cells(record: Mapping[str, Any], ceilings: set[str]) -> Row:
    """Make the cells that show a score, from a record with the keys of `eval --json`. `ceilings` are all the rows'."""
    row = dict.fromkeys(["win rate", "95% interval", "method", headroom_title(ceilings), "up to", "mark"], "")
    if record["win_rate"] is None:
        return row
    row["win rate"] = rate_text(Score(record["win_rate"], record["interval"]))
    row["95% interval"] = interval_text(record["interval"])
    row["method"] = record["method"]
    row[headroom_title(ceilings)] = headroom_text(record["headroom"], record["headroom_interval"])
    if len(ceilings) > 1:
        row["up to"] = record["ceiling"] or ""
    if record.get("mark") is not None:
        row["mark"] = f"{record['mark']:g}"
    return row


def headroom_title(ceilings: set[str]) -> str:
    """Name the column of headrooms. It names the ceiling too, if all rows have the same and it is not perfect play."""
    if len(ceilings) == 1:
        (ceiling,) = ceilings
        if not BUILTINS[ceiling].is_the_optimum:
            return f"headroom to {ceiling}"
    return "headroom"


def headroom_text(share: float | None, interval: tuple[float, float] | None = None) -> str:
    return "" if share is None else percent(share, 1) + margin_text(interval, 1)


def points_text(difference: float, interval: tuple[float, float] | None) -> str:
    return f"{100 * difference:+z.{_digits(interval)}f}{margin_text(interval, _digits(interval))}"


def exploitability_text(exploitability: float | None) -> str:
    return "" if exploitability is None else f"{exploitability:z.5f}"


def sample_text(games: Sequence[int], by_regret: bool) -> str:
    """Say how the win rates were sampled. `games` are the sizes of the samples, smallest first."""
    count = f"{games[0]:,}" if len(games) == 1 else f"{games[0]:,} to {games[-1]:,}"
    how = " A good agent's win rate is perfect play's, less what its choices gave away." if by_regret else ""
    return f"Sampled: {count} games for each agent, on the same deals.{how}"


def yardstick_text(yardsticks: Yardsticks) -> str:
    best = yardsticks.threshold
    text = f"The best threshold, {yardsticks.threshold_name}, wins {rate_text(best)} ({best.method})."
    ceiling = yardsticks.ceiling
    kind = yardsticks.ceiling_kind
    if ceiling is None or kind is None:
        return text
    if kind.is_told_the_seating:
        bound = "That is a bound, which no real player need reach."
        return f"{text} Told the seating, {kind.word} wins {rate_text(ceiling)}. {bound}"
    if kind.is_perfect:
        return f"{text} Perfect play wins {rate_text(ceiling)}."
    return f"{text} In place of perfect play, {kind.word} wins {rate_text(ceiling)} ({ceiling.method})."


@contextmanager
def working() -> Iterator[Progress]:
    """Show progress. Whatever a user's policy prints meanwhile goes to stderr, and so stays out of the results."""
    with progress_line(), redirect_stdout(sys.stderr):
        yield on_the_line


def heading(scorer: Scorer) -> str:
    """Say whom the scores are against, and under which rules."""
    position = scorer.plan.effort.position
    where = "" if position is None else f", from position {position}"
    return f"Against {scorer.lineup.name}{where}: {scorer.rules}. A fair share is {1 / scorer.rules.players:.1%}."
