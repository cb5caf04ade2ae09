"""The scorecard's figure."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.exact.round import Floats
from agents.report import drawing
from agents.scoring.builtins import TUNED

LEAST_POINTS = 0.01  # A logarithmic scale has no 0, so a smaller gap is drawn here.


def draw_gaps(methods: list[str], tasks: list[str], gaps: Floats, intervals: Floats) -> Figure:
    """Draw a band for each task, with a point and its interval for each method. The baselines come last."""
    points, ends = (np.maximum(100 * one, LEAST_POINTS) for one in (gaps, intervals))
    looks = [look for look, _ in zip(drawing.looks(), methods[:-2], strict=False)]
    looks += [drawing.THRESHOLD_LOOK | {"marker": "x"}, drawing.BUILTIN_LOOKS[TUNED.word]]
    with drawing.own_style():
        figure = drawing.new_figure(0.6 + len(tasks) * (0.1 + 0.06 * len(methods)), "Distance from perfect play")
        axes: Any = figure.subplots()
        for row, (name, look) in enumerate(zip(methods, looks, strict=True)):
            heights = np.arange(len(tasks)) + (row + 1) / (len(methods) + 1) - 0.5
            axes.plot(points[row], heights, label=name, **look | {"linestyle": "", "markersize": 4})
            axes.hlines(heights, *ends[row].T, look["color"], linewidth=1)
        axes.set(xscale="log", xlabel="points of win rate (lower is better)", ylim=(len(tasks) - 0.5, -0.5))
        axes.set_yticks(range(len(tasks)), tasks)
        axes.grid(False)
        axes.hlines(np.arange(1, len(tasks)) - 0.5, 0, 1, "0.85", linewidth=0.6, transform=axes.get_yaxis_transform())
        drawing.label_log_axis(axes.xaxis)
        return drawing.add_legend(figure, axes)
