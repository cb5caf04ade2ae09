"""An agent's strategy as a chart like those for blackjack."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, IdentityTransform

from agents.exact.round import Floats
from agents.report.drawing import LINE_INCHES, new_figure
from agents.report.sections import ReportSection, ScoredGroup
from agents.scoring.survey import PANELS
from chase_env.rendering.narration import RANK_LETTERS

MOST_ROWS = 8  # So that the map fits on a page. Larger tables show positions spread over the round.
LABELS_INCHES = 0.25  # For a panel's title.


def strategy_map(group: ScoredGroup, section: ReportSection) -> Figure | None:
    """Draw a panel for each kind of trade, with the ceiling's below the agent's."""
    if group.survey is None:
        return None
    maps = {"Agent": group.survey.swap_rates}
    if section.ceiling_survey:
        maps[str(section.yardsticks.ceiling_name).capitalize()] = section.ceiling_survey.swap_rates
    panels = []
    for kind, situation in enumerate(PANELS):
        rows = _rows(section.rules.players, after_a_trade=kind > 0)
        panels += [(f"{name}: {situation}", rows, rates[kind, list(rows)]) for name, rates in maps.items()]

    heights = [len(rows) + 1 for _, rows, _ in panels]
    heading = section.briefly(f"{group.labelled(group.typical.agent)}, playing against {section.vs}")
    figure = new_figure(0.7 + LABELS_INCHES * len(panels) + 0.9 * LINE_INCHES * sum(heights), heading)
    column = figure.subplots(len(panels), height_ratios=heights)
    for axes, (title, rows, chances) in zip(column, panels, strict=True):
        image = _draw_panel(axes, chances)
        axes.set_yticks(range(len(rows)), list(rows.values()))
        axes.set_title(title, pad=3)
        if last_two := [row for row, position in enumerate(rows) if position >= section.rules.players]:
            axes.axhline(last_two[0] - 0.5, color="white", linewidth=1.5)
    column[-1].set_xlabel("my card")
    blank = "it was not met in the sampled games" if group.survey.sampled else "it never arises"
    caption = f"chance of a swap (%);\nblank where {blank}"
    figure.colorbar(image, ax=column, location="bottom", aspect=40, pad=0.01, label=caption)
    return figure


def _rows(players: int, after_a_trade: bool) -> dict[int, str]:
    """Name the survey's rows that are drawn. Nobody has traded with the player who acts first."""
    positions = np.linspace(0, players - 1, MOST_ROWS).round().astype(int).tolist()
    rows = {position: "dealer" if position == players - 1 else f"position {position}" for position in positions}
    if players > 2:
        rows |= {players: "last two: 0", players + 1: "last two: dealer"}
    return {row: name for row, name in rows.items() if not after_a_trade or row not in (0, players)}


def _draw_panel(axes: Axes, chances: Floats) -> AxesImage:
    """Draw the chances, above a row of the cards. Hundreds of texts or ticks would take most of a report's time."""
    image = axes.imshow(
        100 * chances, colormaps["cividis"].with_extremes(bad="#f2f2f2"), vmin=0, vmax=100, aspect="auto"
    )
    axes.set(xticks=[], ylim=(len(chances) + 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0, pad=2, labelsize=7)
    axes.grid(False)
    places = defaultdict(list)
    for (row, column), chance in np.ndenumerate(chances):
        if not np.isnan(chance):
            places[f"{100 * chance:.0f}", 6, "black" if chance > 0.5 else "white"].append((column, row))
    for column, letter in enumerate(RANK_LETTERS[1:]):
        places[letter, 7, "black"].append((column, len(chances)))
    for (text, size, colour), offsets in places.items():
        where: Any = {"offsets": offsets, "offset_transform": axes.transData, "transform": IdentityTransform()}
        axes.add_artist(
            PathCollection([_outline(text)], [size**2], color=colour, linewidth=0, in_layout=False, **where)
        )
    return image


@cache
def _outline(text: str) -> Path:
    """Return the outline of a text of one point, about its middle."""
    path = TextPath((0, 0), text, size=1)
    return path.transformed(Affine2D().translate(-path.get_extents().intervalx.mean(), -0.36))
