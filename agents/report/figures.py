"""The report's figures."""

from collections.abc import Sequence
from typing import Any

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
from agents.scoring.builtins import BEST, MYOPIC, ORACLE, TUNED
from agents.scoring.scores import Result, Score
from agents.text import percent
from chase_env.game.rules import KING
from chase_env.rendering.narration import RANK_LETTERS

NAME_INCHES = 1.35  # The most for an agent's name beside an axis.
Look = dict[str, Any]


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
    at = {one.rules.players: one for one in sections}
    if len(at) < max(len(sections), 2):
        return None
    series: dict[str, dict[int, Result]] = {}
    for players, one in at.items():
        for group in one.groups:
            series.setdefault(one.briefly(group.labelled(group.series)), {})[players] = group.mean
    tuned = TUNED.word, {players: one.tuned for players, one in at.items()}
    vs = sections[0].briefly(sections[0].vs) if len({one.vs for one in sections}) == 1 else "each table's opponents"
    figure = new_figure(3.8, f"Scored against {vs}")
    rates, shares = figure.subplots(2, sharex=True)
    for (name, results), look in [*zip(series.items(), looks(), strict=False), (tuned, BUILTIN_LOOKS[TUNED.word])]:
        rates.plot(list(results), [100 * one.score.win_rate for one in results.values()], label=name, **look)
        headrooms = {size: one.headroom for size, one in results.items() if one.headroom}
        margins = [50 * np.ptp(one.interval or 0) for one in headrooms.values()]
        shares.errorbar(list(headrooms), [100 * one.share for one in headrooms.values()], margins, capsize=2, **look)
    thresholds = [100 * one.yardsticks.threshold.win_rate for one in sections]
    rates.plot(list(at), thresholds, label="the best threshold", **THRESHOLD_LOOK | AS_A_LINE)
    if ceilings := {size: 100 * one.yardsticks.ceiling.win_rate for size, one in at.items() if one.yardsticks.ceiling}:
        kinds = {one.yardsticks.ceiling_kind: size for size, one in reversed(at.items())}
        name = (ORACLE if ORACLE in kinds else BEST).word
        name += f", or {MYOPIC.word} from {kinds[MYOPIC]} players" if MYOPIC in kinds else ""
        rates.plot(list(ceilings), list(ceilings.values()), label=name, **CEILING_LOOK | AS_A_LINE)
    shares.axhline(100, **CEILING_LOOK | AS_A_LINE)
    rates.set(ylabel="win rate (%)")
    shares.set(title="Headroom, with 95% intervals", ylabel="headroom (%)", xlabel="players", xticks=list(at))
    return add_legend(figure, rates)


def learning_curves(section: ReportSection) -> Figure | None:
    """Draw the whole curves. Below them draw the counters lost needlessly, or their top if any has got that high."""
    if not _has_curves(section, "win_rate"):
        return None
    low = section.yardsticks.threshold.win_rate
    ends = [group.mean.score.win_rate for group in section.groups if any(group.curves)]
    needless = _has_curves(section, "needless_losses")
    panels = 2 if needless or max(ends) > low else 1
    figure = new_figure(0.6 + 1.6 * panels, f"Scored against {section.briefly(section.vs)}")
    whole, *detail = figure.subplots(panels, sharex=True, squeeze=False)[:, 0]
    for axes in [whole] if needless else [whole, *detail]:
        _draw_curves(axes, section, "win_rate")
        _draw_yardsticks(axes, section)
    if needless:
        _draw_curves(detail[0], section, "needless_losses")
        detail[0].set_yscale("symlog", linthresh=1e-3, linscale=0.3)
        detail[0].set(title="Counters lost needlessly", ylabel="in a game (myopic loses none)", ylim=(0, None))
        detail[0].yaxis.set(major_formatter="{x:g}", minor_formatter="")
    elif detail:
        high = max(*ends, *(score.win_rate for _, score, _ in _yardsticks(section)))
        margin = max(0.1 * (high - low), 0.002)
        detail[0].set(title="The top of the climb", ylim=(100 * (low - margin), 100 * (high + margin)))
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
    points = (point for group in section.groups for curve in group.curves for point in curve)
    return any(getattr(point, measure) is not None for point in points)


def _draw_curves(axes: Axes, section: ReportSection, measure: str) -> None:
    for group, look in zip(section.groups, looks(), strict=False):
        steps, values = curves_on_one_grid(group, measure)
        if steps.size:
            values = values * (100 if measure == "win_rate" else 1)
            axes.plot(steps, np.median(values, axis=0), markevery=0.15, label=section.briefly(group.label), **look)
            axes.fill_between(steps, values.min(0), values.max(0), color=look["color"], alpha=0.2, lw=0)
    axes.set_xlabel("training steps")
    axes.xaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))


def curves_on_one_grid(group: ScoredGroup, measure: str) -> tuple[Floats, Floats]:
    """Return steps, and values [seed, step]. Seeds may be scored at different steps, so each is interpolated."""
    measured = ([(point.steps, getattr(point, measure)) for point in curve] for curve in group.curves)
    curves = [np.array(known).T for points in measured if (known := [pair for pair in points if pair[1] is not None])]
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
    points = [(group.label, group.mean.score, look) for group, look in zip(section.groups, looks(), strict=False)]
    points += _yardsticks(section)
    names = [wrapped(section.briefly(name), NAME_INCHES) for name, _, _ in points]
    heights = np.array([max(len(name.splitlines()) + 1, 2.5) for name in names])  # In lines of text.
    rows = heights.cumsum() - heights / 2
    inches = 1.8, 0.5 + LINE_INCHES * heights.sum()
    figure = new_figure(sum(inches), f"Scored against {section.briefly(section.vs)}")
    # Each has a part of the figure to itself, so that the agents' names do not narrow the panel above them.
    parts = figure.add_gridspec(2, height_ratios=inches)
    thresholds, agents = (figure.add_subfigure(parts[row]).subplots() for row in range(2))
    thresholds.plot([100 * one.win_rate for one in section.thresholds], color=GREY, marker=".", label="threshold play")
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


def _yardsticks(section: ReportSection) -> list[tuple[str, Score, Look]]:
    ends = section.yardsticks
    return [
        (f"the best threshold ({ends.threshold_name})", ends.threshold, THRESHOLD_LOOK),
        (TUNED.word, section.tuned.score, BUILTIN_LOOKS[TUNED.word]),
        *((one.agent, one.score, BUILTIN_LOOKS[one.agent]) for one in section.readers),
        *([(str(ends.ceiling_name), ends.ceiling, CEILING_LOOK)] if ends.ceiling else []),
    ]


def _draw_yardsticks(axes: Axes, section: ReportSection) -> None:
    for name, score, look in _yardsticks(section):
        axes.axhline(100 * score.win_rate, label=f"{name}: {percent(score.win_rate)}", **look | AS_A_LINE)
    axes.set_ylabel("win rate (%)")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
