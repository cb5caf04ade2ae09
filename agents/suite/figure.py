"""The scorecard's figure."""

from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from agents.exact.round import Floats
from agents.report import drawing
from agents.scoring.builtins import TUNED
from agents.suite.judge import BASELINES

LEAST_POINTS = 0.01  # A logarithmic scale has no 0, so a smaller gap is drawn here.
BASELINE_LOOKS = (drawing.THRESHOLD_LOOK | {"marker": "x"}, drawing.BUILTIN_LOOKS[TUNED.word])
KEY = "A large mark is the interquartile mean, and each tick is one seed."


def draw_gaps(methods: list[str], tasks: list[str], gaps: Floats, seed_gaps: Floats) -> Figure:
    """Draw a band for each task, with a line of marks for each method. The baselines come last."""
    means = np.maximum(100 * gaps, LEAST_POINTS)
    seeds = np.maximum(100 * seed_gaps, LEAST_POINTS)
    looks = [*islice(drawing.looks(), len(methods) - len(BASELINES)), *BASELINE_LOOKS]
    with drawing.own_style():
        band_inches = 0.1 + 0.07 * len(methods)
        figure = drawing.new_figure(0.6 + len(tasks) * band_inches, "Distance from perfect play")
        axes: Any = figure.subplots()
        for row, (name, look) in enumerate(zip(methods, looks, strict=True)):
            heights = np.arange(len(tasks)) + (row + 1) / (len(methods) + 1) - 0.5
            axes.plot(means[row], heights, label=name, **look | {"linestyle": "", "markersize": 4})
            seed_heights = np.repeat(heights, seeds.shape[2])
            axes.plot(seeds[row].ravel(), seed_heights, "|", color=look["color"], markersize=4, markeredgewidth=0.7)
        axes.set(xscale="log", xlabel="points of win rate (lower is better)", ylim=(len(tasks) - 0.5, -0.5))
        axes.set_yticks(range(len(tasks)), [drawing.wrapped(task, inches=1) for task in tasks])
        axes.grid(False)
        axes.hlines(np.arange(1, len(tasks)) - 0.5, 0, 1, "0.85", linewidth=0.6, transform=axes.get_yaxis_transform())
        drawing.label_log_axis(axes.xaxis)
        return drawing.add_legend(figure, axes, title=KEY)
