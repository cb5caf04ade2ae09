"""The report's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FormatStrFormatter, LogLocator, MaxNLocator, NullFormatter

from agents.exact.round import Floats
from agents.report import drawing
from agents.report.drawing import (
    CEILING_LINE,
    GREY,
    LINE_INCHES,
    READER_LINES,
    THRESHOLD_LINE,
    TUNED_LINE,
    add_legend,
    add_title,
    looks,
    new_figure,
    wrapped,
)
from agents.report.sections import ReportSection, ScoredGroup, figure_prefix
from agents.report.strategy_map import strategy_map
from agents.scoring.builtins import BEST, MYOPIC, ORACLE
from agents.scoring.scores import Headroom
from agents.text import percent
from chase_env.game.rules import KING
from chase_env.rendering.narration import RANK_LETTERS

NAME_INCHES = 1.35  # The most for an agent's name beside an axis.


def draw_all(sections: Sequence[ReportSection]) -> dict[str, Figure]:
    with drawing.own_style():
        figures = {"table-sizes": table_sizes(sections)}
        for section in sections:
            prefix = figure_prefix(section.rules, [one.rules for one in sections])
            figures[f"{prefix}learning-curves"] = learning_curves(section)
            figures[f"{prefix}exploitability"] = exploitability_curves(section)
            figures[f"{prefix}win-rates"] = win_rates(section)
            for number, group in enumerate(section.groups, start=1):
                figures[f"{prefix}strategy-{number}"] = strategy_map(group, section)
            figures[f"{prefix}other-tables"] = other_tables(section)
            figures[f"{prefix}reading"] = reading(section)
    return {name: figure for name, figure in figures.items() if figure is not None}


def table_sizes(sections: Sequence[ReportSection]) -> Figure | None:
    """Draw win rates against the table's size, and below them headroom, which shows small differences."""
    sizes = [one.rules.players for one in sections]
    if len(sizes) < 2 or len(set(sizes)) < len(sizes):
        return None
    series: dict[str, list[tuple[int, float, Headroom | None]]] = {}
    for players, one in zip(sizes, sections, strict=True):
        for group in one.groups:
            point = players, group.mean.score.win_rate, group.mean.headroom
            series.setdefault(one.briefly(group.labelled(group.series)), []).append(point)
    lines = [(name, points, look) for (name, points), look in zip(series.items(), looks(), strict=False)]
    tuned = [(one.rules.players, one.tuned.score.win_rate, one.tuned.headroom) for one in sections]
    lines.append(("tuned", tuned, TUNED_LINE | {"marker": "h"}))

    figure = new_figure(3.8)
    rates, shares = figure.subplots(2, sharex=True)
    for name, points, look in lines:
        rates.plot([size for size, _, _ in points], [100 * rate for _, rate, _ in points], label=name, **look)
        if known := [(size, one.share, *(one.interval or (one.share,) * 2)) for size, _, one in points if one]:
            at, middle, low, high = np.array(known).T
            shares.errorbar(at, 100 * middle, 100 * np.abs([middle - low, high - middle]), capsize=2, **look)
    yardsticks = {one.rules.players: one.yardsticks for one in sections}
    rates.plot(
        sizes,
        [100 * one.threshold.win_rate for one in yardsticks.values()],
        label="the best threshold",
        **THRESHOLD_LINE,
    )
    if ceilings := {size: 100 * one.ceiling.win_rate for size, one in yardsticks.items() if one.ceiling}:
        kinds = {size: one.ceiling_kind for size, one in yardsticks.items()}
        myopic = [size for size, kind in kinds.items() if kind is MYOPIC]
        perfect = ORACLE if ORACLE in kinds.values() else BEST
        name = perfect.word + (f", or {MYOPIC.word} from {myopic[0]} players" if myopic else "")
        rates.plot(list(ceilings), list(ceilings.values()), label=name, **CEILING_LINE)
    shares.axhline(100, **CEILING_LINE)
    vs = sections[0].briefly(sections[0].vs) if len({one.vs for one in sections}) == 1 else "each table's opponents"
    add_title(figure, f"Scored against {vs}")
    rates.set(ylabel="win rate (%)")
    shares.set(title="Headroom, with 95% intervals", ylabel="headroom (%)")
    shares.set(xlabel="players", xticks=sizes)
    for axes in (rates, shares):
        axes.grid(axis="y", alpha=0.25)
    add_legend(figure, rates)
    return figure


def learning_curves(section: ReportSection) -> Figure | None:
    """Draw the whole curves. Below them draw their top, where the differences are, or the counters lost needlessly."""
    pairs = zip(section.groups, looks(), strict=False)
    learned = [(group, look) for group, look in pairs if any(group.curves)]
    if not learned:
        return None
    figure = new_figure(3.8)
    whole, detail = figure.subplots(2, sharex=True)
    needless = any(curves_on_one_grid(group, "needless_losses")[0].size for group, _ in learned)
    for axes, measure in ((whole, "win_rate"), (detail, "needless_losses" if needless else "win_rate")):
        for group, look in learned:
            _draw_curve(axes, group, measure, look | {"label": section.briefly(group.label)})
        axes.set(ylabel="win rate (%)")
        if measure == "win_rate":
            _draw_yardsticks(axes, section)
    add_title(figure, f"Scored against {section.briefly(section.vs)}")
    whole.set(title="The whole climb")
    detail.set(xlabel="training steps (millions)")
    if needless:
        detail.set(title="Counters lost needlessly", ylabel="in a game (myopic loses none)")
        detail.set_yscale("symlog", linthresh=1e-3, linscale=0.3)
        detail.set_ylim(bottom=0)
        detail.yaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        detail.grid(axis="y", alpha=0.25)
    else:
        yardsticks = section.yardsticks
        low = yardsticks.threshold.win_rate
        high = max(section.tuned.score.win_rate, (yardsticks.ceiling or yardsticks.threshold).win_rate)
        high = max(low, high, *(group.mean.score.win_rate for group, _ in learned))
        margin = max(0.1 * (high - low), 0.002)
        detail.set(title="The top of the climb", ylim=(100 * (low - margin), 100 * (high + margin)))
    add_legend(figure, whole)
    return figure


def exploitability_curves(section: ReportSection) -> Figure | None:
    """Draw how self-play leaves less and less to a perfect opponent."""
    pairs = zip(section.groups, looks(), strict=False)
    learned = [(group, look) for group, look in pairs if curves_on_one_grid(group, "exploitability")[0].size]
    if not learned:
        return None
    figure = new_figure(2.3)
    axes = figure.subplots()
    for group, look in learned:
        _draw_curve(axes, group, "exploitability", look | {"label": section.briefly(group.label)})
    add_title(figure, "Learning by self-play")
    axes.set(xlabel="training steps (millions)", yscale="log")
    axes.set_ylabel("exploitability (lower is better)")
    _plain_log_ticks(axes)
    add_legend(figure, axes)
    return figure


def _plain_log_ticks(axes: Axes) -> None:
    """Label a log axis in decimals.

    Matplotlib would write powers of ten as mathematics, which our style does not parse.
    """
    low, high = axes.get_ylim()
    ticks = MaxNLocator(5) if high < 10 * low else LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,))
    axes.yaxis.set(major_locator=ticks, major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    axes.grid(axis="y", alpha=0.25)


def _draw_curve(axes: Axes, group: ScoredGroup, measure: str, look: dict[str, Any]) -> None:
    steps, values = curves_on_one_grid(group, measure)
    if steps.size:
        values = values * (100 if measure == "win_rate" else 1)
        axes.plot(steps / 1e6, np.median(values, axis=0), markevery=0.15, **look)
        axes.fill_between(steps / 1e6, values.min(0), values.max(0), color=look["color"], alpha=0.2, lw=0)


def other_tables(section: ReportSection) -> Figure | None:
    if not section.distances:
        return None
    *agents, tuned, threshold = section.distances
    lines = [*_lines(section, agents), (*tuned, TUNED_LINE), (*threshold, THRESHOLD_LINE)]
    figure = new_figure(2.5)
    axes = figure.subplots()
    for name, distances, look in lines:
        axes.plot(100 * distances, label=name, **look)
    axes.set_xticks(range(KING + 1), ["0", *RANK_LETTERS[1:]])
    add_title(figure, f"Agents for {section.briefly(section.vs)}, scored against each threshold")
    axes.set(xlabel="the opponents swap this card or lower")
    axes.set_yscale("symlog", linthresh=0.1, linscale=0.4)
    axes.set(ylabel="points of win rate below best", ylim=(0, None))
    ticks = FixedLocator([0, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50])
    axes.yaxis.set(major_locator=ticks, major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    axes.grid(axis="y", alpha=0.25)
    add_legend(figure, axes)
    return figure


def reading(section: ReportSection) -> Figure | None:
    """Draw the regret in each round. An agent that reads the table starts as badly as any, and then improves."""
    if not section.regrets:
        return None
    figure = new_figure(2.3)
    axes = figure.subplots()
    for name, regrets, look in _lines(section, section.regrets):
        axes.plot(np.arange(1, len(regrets) + 1), 100 * regrets, label=name, **look)
    add_title(figure, f"Regret by round, scored against {section.briefly(section.vs)}")
    axes.set(xlabel="round of the game", ylabel="points of win rate given away", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", alpha=0.25)
    add_legend(figure, axes)
    return figure


def _lines(section: ReportSection, named: Sequence[tuple[str, Floats]]) -> list[tuple[str, Floats, dict[str, Any]]]:
    """Give each line its label, and the look that it has in every figure."""
    shown = {group.mean.agent: (group.label, look) for group, look in zip(section.groups, looks(), strict=False)}
    shown = {name: (name, look) for name, look in READER_LINES.items()} | shown
    return [(section.briefly(shown[name][0]), values, shown[name][1]) for name, values in named]


def curves_on_one_grid(group: ScoredGroup, measure: str) -> tuple[Floats, Floats]:
    """Return steps, and values [seed, step]. Seeds may be scored at different steps, so each is interpolated."""
    measured = ([(point.steps, getattr(point, measure)) for point in curve] for curve in group.curves)
    curves = [np.array(known).T for points in measured if (known := [pair for pair in points if pair[1] is not None])]
    if not curves:
        return np.zeros(0), np.zeros((0, 0))
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    steps = steps[steps <= min(curve[0, -1] for curve in curves)]
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def win_rates(section: ReportSection) -> Figure:
    """Draw each threshold's win rate, and below them the agents by name, on a scale that tells close ones apart."""
    groups = section.groups
    yardsticks = section.yardsticks
    points = [(group.label, group.mean.score, look) for group, look in zip(groups, looks(), strict=False)]
    points.append(("the best threshold", yardsticks.threshold, {"color": GREY, "marker": "."}))
    points.append(("tuned", section.tuned.score, {"color": GREY, "marker": "h"}))
    points += [
        (one.agent, one.score, {"color": GREY, "marker": READER_LINES[one.agent]["marker"]}) for one in section.readers
    ]
    if yardsticks.ceiling:
        points.append((str(yardsticks.ceiling_name), yardsticks.ceiling, {"color": "black", "marker": "*"}))
    names = [wrapped(section.briefly(name), NAME_INCHES) for name, _, _ in points]
    heights = np.array([max(len(name.splitlines()) + 1, 2.5) for name in names])  # In lines of text.
    rows = heights.cumsum() - heights / 2

    inches = 1.8, 0.5 + LINE_INCHES * heights.sum()
    figure = new_figure(sum(inches))
    # Each has a part of the figure to itself, so that the agents' names do not narrow the panel above them.
    parts = figure.add_gridspec(2, height_ratios=inches)
    thresholds, agents = (figure.add_subfigure(parts[row]).subplots() for row in range(2))
    thresholds.plot([100 * one.win_rate for one in section.thresholds], color=GREY, marker=".", label="threshold play")
    thresholds.set_xticks(range(KING + 1), ["0", *RANK_LETTERS[1:]])
    thresholds.set(xlabel="threshold: swap this card or lower", ylabel="win rate (%)")
    add_title(figure, f"Scored against {section.briefly(section.vs)}")
    _draw_yardsticks(thresholds, section)

    for row, (_, score, look) in zip(rows, points, strict=True):
        rate = 100 * score.win_rate
        agents.plot(rate, row, markersize=5, linestyle="", **look)
        agents.hlines(row, *100 * np.array(score.interval or (np.nan, np.nan)), color=look["color"])
        agents.annotate(f"{rate:.2f}", (rate, row), (0, 4), textcoords="offset points", ha="center")
    agents.set_yticks(rows, names)
    agents.set(xlabel="win rate (%)", ylim=(heights.sum(), -0.7), xmargin=0.15)
    agents.grid(alpha=0.25)
    add_legend(figure, thresholds)
    return figure


def _draw_yardsticks(axes: Axes, section: ReportSection) -> None:
    yardsticks = section.yardsticks
    lines = [(f"the best threshold ({yardsticks.threshold_name})", yardsticks.threshold, THRESHOLD_LINE)]
    lines.append(("tuned", section.tuned.score, TUNED_LINE))
    lines += [(one.agent, one.score, READER_LINES[one.agent] | {"marker": ""}) for one in section.readers]
    if yardsticks.ceiling:
        lines.append((str(yardsticks.ceiling_name), yardsticks.ceiling, CEILING_LINE))
    for name, score, style in lines:
        axes.axhline(100 * score.win_rate, label=f"{name}: {percent(score.win_rate)}", **style)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", alpha=0.25)
