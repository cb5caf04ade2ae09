"""The report's figures. Colours are Okabe and Ito's, or cividis, and never the only cue."""

import io
import warnings
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from agents.evaluation.survey import SITUATIONS
from agents.exact.round import Floats
from agents.report.findings import Entry, Findings
from agents.text import percent, printable
from chase_env.narration import RANK_LETTERS
from chase_env.rules import KING

STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs is still a name.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "chase",
}
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
LONGEST_NAME = 48
MOST_ROWS = 12  # Of a strategy chart. Larger tables show positions spread over the round.


class NotebookFigure(Figure):
    """Shows itself in a notebook, where a plain Figure does so only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return picture(self, "png", dpi=100)


def draw_all(findings: Findings) -> dict[str, Figure]:
    with rc_context(STYLE):
        figures = {"learning-curves": learning_curves(findings), "win-rates": win_rates(findings)}
        for number, entry in enumerate(findings.entries, start=1):
            figures[f"strategy-{number}"] = strategy_chart(entry, findings)
    return {name: figure for name, figure in figures.items() if figure is not None}


def picture(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    buffer = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The page still spells such a name in full.
        figure.savefig(buffer, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()


def learning_curves(findings: Findings) -> Figure | None:
    """The whole climb, and beside it the top, where the differences are."""
    learned = [(entry, look) for entry, look in _with_looks(findings) if any(one.curve for one in entry.members)]
    if not learned:
        return None
    figure = NotebookFigure((9, 4 + 0.2 * len(learned)), layout="constrained")
    whole, top = figure.subplots(1, 2)
    for axes in (whole, top):
        for entry, (colour, marker) in learned:
            steps, rates = curves_on_one_grid(entry)
            middle = 100 * np.median(rates, axis=0)
            style = {"color": colour, "marker": marker, "markevery": 0.15, "markersize": 4}
            axes.plot(steps / 1e6, middle, label=_label(entry.name), **style)
            axes.fill_between(
                steps / 1e6, 100 * rates.min(axis=0), 100 * rates.max(axis=0), color=colour, alpha=0.2, lw=0
            )
        _draw_yardsticks(axes, findings)
        axes.set(xlabel="training steps (millions)", ylabel="win rate (%)")
    marks = [findings.yardsticks.threshold.win_rate, findings.yardsticks.optimum or 0]
    high = max(*marks, *(entry.win_rate for entry, _ in learned))
    margin = max(0.1 * (high - marks[0]), 0.002)
    top.set(title="The top of the climb", ylim=(100 * (marks[0] - margin), 100 * (high + margin)))
    whole.set(title=f"Learning against {_label(findings.vs)}")
    _legend(figure, whole)
    return figure


def curves_on_one_grid(entry: Entry) -> tuple[Floats, Floats]:
    """Steps, and win rates [seed, step]. Seeds are scored at different steps, so each is interpolated."""
    curves = [np.array([(point.steps, point.win_rate) for point in one.curve]).T for one in entry.members if one.curve]
    steps = np.unique(np.concatenate([curve[0] for curve in curves]))
    steps = steps[steps <= min(curve[0, -1] for curve in curves)]
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def win_rates(findings: Findings) -> Figure:
    """Each threshold's win rate, and on the same scale the agents and `best`."""
    entries = findings.entries
    figure = NotebookFigure((9, 4 + 0.2 * len(entries)), layout="constrained")
    thresholds, agents = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1 + len(entries) / 4))
    rates = [100 * score.win_rate for score in findings.thresholds]
    thresholds.plot(rates, color=GREY, marker=".", label="threshold play")
    thresholds.set_xticks(range(KING + 1), ["never", *RANK_LETTERS[1:]])
    thresholds.set(xlabel="threshold: swap this card or lower", ylabel="win rate (%)")
    thresholds.set_title(f"Win rate against {_label(findings.vs)}")

    points = [(_label(entry.name), entry.win_rate, look) for entry, look in _with_looks(findings)]
    if findings.yardsticks.optimum is not None:
        points.append(("best", findings.yardsticks.optimum, ("black", "*")))
    for column, (name, rate, (colour, marker)) in enumerate(points):
        agents.plot(column, 100 * rate, color=colour, marker=marker, markersize=9, linestyle="", label=name)
        agents.annotate(f"{100 * rate:.2f}", (column, 100 * rate), (0, 8), textcoords="offset points", ha="center")
    agents.set(xticks=[], xlim=(-0.6, len(points) - 0.4), xlabel="agents")
    for axes in (thresholds, agents):
        _draw_yardsticks(axes, findings)
        axes.margins(y=0.1)
    _legend(figure, thresholds, agents)
    return figure


def strategy_chart(entry: Entry, findings: Findings) -> Figure | None:
    """Like a blackjack card: a row of panels for each situation, the agent's beside the optimum's."""
    if entry.survey is None:
        return None
    players = findings.rules.players
    positions = np.unique(np.linspace(0, players - 1, MOST_ROWS).round().astype(int))
    charts = [(_label(entry.typical.name if len(entry.members) > 1 else entry.name), entry.survey.chart)]
    if findings.optimum:
        charts.append(("best (perfect play)", findings.optimum.chart))
    size = (1 + 4.4 * len(charts), 1.2 + len(SITUATIONS) * (0.75 + 0.27 * len(positions)))
    figure = NotebookFigure(size, layout="constrained")
    panels = figure.subplots(len(SITUATIONS), len(charts), squeeze=False, sharey=True, gridspec_kw={"hspace": 0.08})
    rows = ["dealer" if position == players - 1 else str(position) for position in positions]
    for situation, title in enumerate(SITUATIONS):
        for axes, (name, chart) in zip(panels[situation], charts, strict=True):
            image = _draw_panel(axes, chart[situation, positions])
            axes.set_yticks(range(len(rows)), rows)
            axes.set_title(f"{name}\n{title}" if situation == 0 else title, fontsize=10)
        panels[situation, 0].set_ylabel("position")
    for axes in panels[-1]:
        axes.set_xlabel("my card")
    label = "chance of a swap (%); blank where it never arises"
    figure.colorbar(image, ax=panels, location="bottom", shrink=0.6, aspect=40, label=label)
    return figure


def _draw_panel(axes: Axes, chances: Floats) -> Any:
    image = axes.imshow(
        100 * chances, colormaps["cividis"].with_extremes(bad="#f2f2f2"), vmin=0, vmax=100, aspect="auto"
    )
    axes.set_xticks(range(KING), RANK_LETTERS[1:])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), chance in np.ndenumerate(chances):
        if not np.isnan(chance):
            colour = "black" if chance > 0.5 else "white"
            axes.text(column, row, f"{100 * chance:.0f}", color=colour, fontsize=8, ha="center", va="center")
    return image


def _draw_yardsticks(axes: Axes, findings: Findings) -> None:
    yardsticks = findings.yardsticks
    label = f"best threshold, {yardsticks.threshold_name}: {percent(yardsticks.threshold.win_rate)}"
    axes.axhline(100 * yardsticks.threshold.win_rate, color=GREY, linestyle=":", label=label)
    if yardsticks.optimum is not None:
        label = f"optimum: {percent(yardsticks.optimum)}"
        axes.axhline(100 * yardsticks.optimum, color="black", linestyle="--", linewidth=1, label=label)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", alpha=0.25)


def _legend(figure: Figure, *panels: Axes) -> None:
    # Lines are listed by hand, because Matplotlib would drop a name that starts with an underscore.
    lines = {str(line.get_label()): line for axes in panels for line in axes.get_lines()}
    legend = figure.legend(lines.values(), ["x"] * len(lines), loc="outside lower center", ncols=2, frameon=False)
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set_text(label)


def _with_looks(findings: Findings) -> Iterator[tuple[Entry, tuple[str, str]]]:
    return zip(findings.entries, zip(cycle(COLOURS), cycle(MARKERS)), strict=False)


def _label(name: str) -> str:
    name = printable(name)
    return name if len(name) <= LONGEST_NAME else "…" + name[1 - LONGEST_NAME :]
