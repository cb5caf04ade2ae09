"""The report's figures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from agents.exact.round import Floats
from agents.report import drawing
from agents.report.drawing import (
    AS_A_LINE,
    BUILTIN_LOOKS,
    CEILING_LOOK,
    GREY,
    LINE_INCHES,
    THRESHOLD_LOOK,
    add_legend,
    label_log_axis,
    looks,
    new_figure,
    wrapped,
)
from agents.report.sections import ReportSection, ScoredGroup
from agents.report.strategy_map import strategy_map
from agents.scoring.builtins import BEST, MYOPIC, ORACLE, TUNED, Builtin
from agents.scoring.scores import Result, Score
from agents.text import percent
from chase_env.game.rules import KING
from chase_env.rendering.narration import RANK_LETTERS

NAME_INCHES = 1.35  # The most for an agent's name beside an axis.
Look = dict[str, Any]  # Matplotlib's arguments for a line's colour, style and marker.


class Shown(NamedTuple):
    """An agent's score, with the name and the look that it has in a figure."""

    name: str
    score: Score
    look: Look


def draw_all(sections: Sequence[ReportSection]) -> dict[str, Figure]:
    with drawing.own_style():
        figures = {"table-sizes": table_sizes(sections)}
        for section in sections:
            figures[f"{section.prefix}learning-curves"] = learning_curves(section)
            figures[f"{section.prefix}exploitability"] = exploitability_curves(section)
            figures[f"{section.prefix}win-rates"] = win_rates(section)
            for number, group in enumerate(section.groups, start=1):
                figures[f"{section.prefix}strategy-{number}"] = strategy_map(group, section)
            figures[f"{section.prefix}reading"] = reading(section)
    return {name: figure for name, figure in figures.items() if figure is not None}


def table_sizes(sections: Sequence[ReportSection]) -> Figure | None:
    """Draw win rates against the table's size, and below them headroom, which shows small differences."""
    by_players = {section.rules.players: section for section in sections}
    if len(sections) < 2 or len(by_players) < len(sections):  # It needs several sizes, with one section at each.
        return None
    series: dict[str, dict[int, Result]] = {}  # Each line's results, by the number of players.
    for players, section in by_players.items():
        for group in section.groups:
            name = section.briefly(group.labelled(group.series))
            series.setdefault(name, {})[players] = group.mean
    vs = "each table's opponents"
    if len({section.vs for section in sections}) == 1:
        vs = sections[0].briefly(sections[0].vs)

    figure = new_figure(3.8, f"Scored against {vs}")
    rates, shares = figure.subplots(2, sharex=True)
    for (name, results), look in zip(series.items(), looks(), strict=False):
        _draw_by_size(rates, shares, name, results, look)
    tuned = {players: section.tuned for players, section in by_players.items()}
    _draw_by_size(rates, shares, TUNED.word, tuned, BUILTIN_LOOKS[TUNED.word])
    thresholds = [100 * section.yardsticks.threshold.win_rate for section in sections]
    rates.plot(list(by_players), thresholds, label="the best threshold", **THRESHOLD_LOOK | AS_A_LINE)
    _draw_ceilings_by_size(rates, sections)
    shares.axhline(100, **CEILING_LOOK | AS_A_LINE)
    rates.set(ylabel="win rate (%)")
    shares.set(title="Headroom, with 95% intervals", ylabel="headroom (%)", xlabel="players", xticks=list(by_players))
    return add_legend(figure, rates)


def _draw_by_size(rates: Axes, shares: Axes, name: str, results: dict[int, Result], look: Look) -> None:
    """Draw one agent's win rate in the upper panel, and its headroom in the lower, against the number of players."""
    rates.plot(list(results), [100 * result.score.win_rate for result in results.values()], label=name, **look)
    headrooms = {players: result.headroom for players, result in results.items() if result.headroom}
    percentages = [100 * headroom.share for headroom in headrooms.values()]
    margins = [50 * np.ptp(headroom.interval or 0) for headroom in headrooms.values()]
    shares.errorbar(list(headrooms), percentages, margins, capsize=2, **look)


def _draw_ceilings_by_size(axes: Axes, sections: Sequence[ReportSection]) -> None:
    win_rates = {}  # By the number of players.
    first_size: dict[Builtin | None, int] = {}  # The first number of players at which each kind of ceiling serves.
    for section in sections:
        if ceiling := section.yardsticks.ceiling:
            win_rates[section.rules.players] = 100 * ceiling.win_rate
            first_size.setdefault(section.yardsticks.ceiling_kind, section.rules.players)
    if not win_rates:
        return
    name = ORACLE.word if ORACLE in first_size else BEST.word
    if MYOPIC in first_size:
        name += f", or {MYOPIC.word} from {first_size[MYOPIC]} players"
    axes.plot(list(win_rates), list(win_rates.values()), label=name, **CEILING_LOOK | AS_A_LINE)


def learning_curves(section: ReportSection) -> Figure | None:
    """Draw the win rate against the training steps, and below it a panel that tells good agents apart.

    That panel shows the counters lost needlessly, if the runs recorded those. Otherwise it enlarges the range above the
    best threshold, and it is left out if no run has got that high.
    """
    if not _has_curves(section, "win_rate"):
        return None
    low = section.yardsticks.threshold.win_rate
    final_win_rates = [group.mean.score.win_rate for group in section.groups if any(group.curves)]
    has_needless_losses = _has_curves(section, "needless_losses")
    panels = 2 if has_needless_losses or max(final_win_rates) > low else 1
    figure = new_figure(0.6 + 1.6 * panels, f"Scored against {section.briefly(section.vs)}")
    all_axes = figure.subplots(panels, sharex=True, squeeze=False)[:, 0]
    whole, detail = all_axes[0], all_axes[-1]
    _draw_curves(whole, section, "win_rate")
    _draw_yardsticks(whole, section)
    if has_needless_losses:
        _draw_curves(detail, section, "needless_losses")
        detail.set_yscale("symlog", linthresh=1e-3, linscale=0.3)
        detail.set(title="Counters lost needlessly", ylabel="in a game (myopic loses none)", ylim=(0, None))
        detail.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    elif panels == 2:
        _draw_curves(detail, section, "win_rate")
        _draw_yardsticks(detail, section)
        high = max(final_win_rates + [yardstick.score.win_rate for yardstick in _yardsticks(section)])
        margin = max(0.1 * (high - low), 0.002)
        detail.set(title="The top of the climb", ylim=(100 * (low - margin), 100 * (high + margin)))
    whole.set_title("The whole climb")
    whole.label_outer()
    return add_legend(figure, whole, title=section.how_curves_were_scored)


def exploitability_curves(section: ReportSection) -> Figure | None:
    """Draw how self-play leaves less and less to a perfect opponent."""
    if not _has_curves(section, "exploitability"):
        return None
    figure = new_figure(2.3, "Learning by self-play")
    axes = figure.subplots()
    _draw_curves(axes, section, "exploitability")
    axes.set(yscale="log", ylabel="exploitability (lower is better)")
    label_log_axis(axes.yaxis)
    return add_legend(figure, axes)


def _has_curves(section: ReportSection, measure: str) -> bool:
    points = (point for curve in section.curves for point in curve)
    return any(getattr(point, measure) is not None for point in points)


def _draw_curves(axes: Axes, section: ReportSection, measure: str) -> None:
    for group, look in zip(section.groups, looks(), strict=False):
        steps, values = curves_on_one_grid(group, measure)
        if steps.size:
            if measure == "win_rate":
                values = 100 * values
            axes.plot(steps, np.median(values, axis=0), markevery=0.15, label=section.briefly(group.label), **look)
            axes.fill_between(steps, values.min(0), values.max(0), color=look["color"], alpha=0.2, lw=0)
    axes.set_xlabel("training steps")
    axes.xaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))


def curves_on_one_grid(group: ScoredGroup, measure: str) -> tuple[Floats, Floats]:
    """Return steps, and values [seed, step]. Seeds may be scored at different steps, so each is interpolated."""
    curves = []  # For each seed, a row of steps above a row of values.
    for curve in group.curves:
        measured = [point for point in curve if getattr(point, measure) is not None]
        if measured:
            curves.append(np.array([(point.steps, getattr(point, measure)) for point in measured]).T)
    if not curves:
        return np.zeros(0), np.zeros((0, 0))
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    steps = steps[steps <= min(curve[0, -1] for curve in curves)]
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def reading(section: ReportSection) -> Figure | None:
    """Draw the regret in each round. An agent that reads the table starts as badly as any, and then improves."""
    if not section.regrets:
        return None
    figure = new_figure(2.3, f"Regret by round, scored against {section.briefly(section.vs)}")
    axes = figure.subplots()
    shown = {group.mean.agent: (group.label, look) for group, look in zip(section.groups, looks(), strict=False)}
    for name, regrets in section.regrets:
        label, look = shown.get(name) or (name, BUILTIN_LOOKS[name])
        axes.plot(np.arange(1, len(regrets) + 1), 100 * regrets, label=section.briefly(label), **look)
    axes.set(xlabel="round of the game", ylabel="points of win rate given away", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return add_legend(figure, axes)


def win_rates(section: ReportSection) -> Figure:
    """Draw each threshold's win rate, and below them the agents by name, on a scale that tells close ones apart."""
    points = [Shown(group.label, group.mean.score, look) for group, look in zip(section.groups, looks(), strict=False)]
    points += _yardsticks(section)
    names = [wrapped(section.briefly(point.name), NAME_INCHES) for point in points]
    heights = np.array([max(len(name.splitlines()) + 1, 2.5) for name in names])  # In lines of text.
    rows = heights.cumsum() - heights / 2
    inches = 1.8, 0.5 + LINE_INCHES * heights.sum()
    figure = new_figure(sum(inches), f"Scored against {section.briefly(section.vs)}")
    # Each has a part of the figure to itself, so that the agents' names do not narrow the panel above them.
    parts = figure.add_gridspec(2, height_ratios=inches)
    thresholds = figure.add_subfigure(parts[0]).subplots()
    agents = figure.add_subfigure(parts[1]).subplots()
    percentages = [100 * score.win_rate for score in section.thresholds]
    thresholds.plot(percentages, color=GREY, marker=".", label="threshold play")
    thresholds.set_xticks(range(KING + 1), ["0", *RANK_LETTERS[1:]])
    thresholds.set_xlabel("threshold: swap this card or lower")
    _draw_yardsticks(thresholds, section)
    for row, (_, score, look) in zip(rows, points, strict=True):
        rate = 100 * score.win_rate
        agents.plot(rate, row, markersize=5, **look)
        agents.hlines(row, *100 * np.array(score.interval or (np.nan, np.nan)), color=look["color"])
        agents.annotate(f"{rate:.2f}", (rate, row), (0, 4), textcoords="offset points", ha="center")
    agents.set_yticks(rows, names)
    agents.set(xlabel="win rate (%)", ylim=(heights.sum(), -0.7), xmargin=0.15)
    agents.grid(True)
    return add_legend(figure, thresholds)


def _yardsticks(section: ReportSection) -> list[Shown]:
    """List the built-in agents that every figure of win rates shows beside the user's."""
    ends = section.yardsticks
    shown = [
        Shown(f"the best threshold ({ends.threshold_name})", ends.threshold, THRESHOLD_LOOK),
        Shown(TUNED.word, section.tuned.score, BUILTIN_LOOKS[TUNED.word]),
    ]
    for reader in section.readers:
        shown.append(Shown(reader.agent, reader.score, BUILTIN_LOOKS[reader.agent]))
    if ends.ceiling:
        shown.append(Shown(str(ends.ceiling_name), ends.ceiling, CEILING_LOOK))
    return shown


def _draw_yardsticks(axes: Axes, section: ReportSection) -> None:
    for name, score, look in _yardsticks(section):
        axes.axhline(100 * score.win_rate, label=f"{name}: {percent(score.win_rate)}", **look | AS_A_LINE)
    axes.set_ylabel("win rate (%)")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
