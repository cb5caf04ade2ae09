"""An agent's strategy as a chart like those for blackjack, with marks where it differs from the ceiling's."""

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

from agents.exact.cells import GAVE_NONE
from agents.exact.round import Floats
from agents.report.drawing import LINE_INCHES, add_legend, new_figure
from agents.report.sections import ReportSection, ScoredGroup
from agents.scoring.survey import PANELS
from agents.text import ordinal
from chase_env.rendering.narration import RANK_LETTERS

MOST_ROWS = 8  # So that the map fits on a page. Larger tables show positions spread over the round.
TITLE_INCHES = 0.25  # For each panel's title.
ROW_INCHES = 1.3 * LINE_INCHES
MARKED_SHARE = 0.2  # A cell is marked if the agent takes the worse action at this share of its turns, or more.
MARK_LOOK: dict[str, Any] = {"linestyle": "", "fillstyle": "none", "markersize": 11, "markeredgewidth": 1.2}
MISSED_SWAP_LOOK: dict[str, Any] = MARK_LOOK | {"marker": "o", "color": "#FF6A00"}
NEEDLESS_SWAP_LOOK: dict[str, Any] = MARK_LOOK | {"marker": "s", "color": "#E5006D"}


def strategy_map(group: ScoredGroup, section: ReportSection) -> Figure | None:
    """Draw a panel for each kind of trade. Return None for a run that holds no policy."""
    survey = group.survey
    if survey is None:
        return None
    players = section.rules.players
    rows_by_panel = [_rows(players, after_a_trade=trade != GAVE_NONE) for trade in range(len(PANELS))]
    heights = [len(rows) + 1 for rows in rows_by_panel]  # One more for the cards' names.
    heading = section.briefly(f"{group.labelled(group.typical.agent)}, playing against {section.vs}")
    figure = new_figure(0.7 + TITLE_INCHES * len(PANELS) + ROW_INCHES * sum(heights), heading)
    panels = figure.subplots(len(PANELS), height_ratios=heights)
    ceiling = section.yardsticks.ceiling_kind

    for trade, (axes, rows) in enumerate(zip(panels, rows_by_panel, strict=True)):
        shown = trade, list(rows)
        image = _draw_chances(axes, survey.swap_rates[shown])
        if ceiling:
            _mark_errors(axes, survey.missed_swaps[shown], survey.needless_swaps[shown], ceiling.in_words)
        axes.set_yticks(range(len(rows)), list(rows.values()))
        axes.set_title(PANELS[trade], pad=3)
        if players > 2:
            full_table_rows = sum(row < players for row in rows)
            axes.axhline(full_table_rows - 0.5, color="white", linewidth=1.5, zorder=1)

    panels[-1].set_xlabel("your card")
    blank = "it was not met in the sampled games" if survey.sampled else "it never arises"
    caption = f"chance of a swap (%);\nblank where {blank}"
    figure.colorbar(image, ax=panels, location="bottom", aspect=40, pad=0.01, label=caption)
    if ceiling:
        add_legend(figure, panels[0], labelspacing=0.9)
    return figure


def _rows(players: int, after_a_trade: bool) -> dict[int, str]:
    """Name the survey's rows that are drawn, by their numbers."""
    rows = {}
    for position in np.linspace(0, players - 1, MOST_ROWS).round().astype(int).tolist():
        rows[position] = "you deal" if position == players - 1 else f"you act {ordinal(position + 1)}"
    if players > 2:
        rows[players] = "two left: act first"
        rows[players + 1] = "two left: you deal"
    if after_a_trade:  # Nobody can have taken a card from the player who acts first.
        del rows[0]
        rows.pop(players, None)
    return rows


def _mark_errors(axes: Axes, missed_swaps: Floats, needless_swaps: Floats, ceiling: str) -> None:
    """Mark the cells in which the agent often takes the worse action, by the commoner of its two errors."""
    is_marked = missed_swaps + needless_swaps >= MARKED_SHARE
    rows, cards = np.nonzero(is_marked & (missed_swaps >= needless_swaps))
    axes.plot(cards, rows, label=f"{ceiling} swaps, and the agent passes", **MISSED_SWAP_LOOK)
    rows, cards = np.nonzero(is_marked & (missed_swaps < needless_swaps))
    axes.plot(cards, rows, label=f"{ceiling} passes, and the agent swaps", **NEEDLESS_SWAP_LOOK)


def _draw_chances(axes: Axes, chances: Floats) -> AxesImage:
    """Draw the chances, above a row of the cards' names.

    Equal texts are drawn together as outlines, since hundreds of separate texts would take most of a report's time.
    """
    colours = colormaps["cividis"].with_extremes(bad="#f2f2f2")
    image = axes.imshow(100 * chances, colours, vmin=0, vmax=100, aspect="auto")
    axes.set(xticks=[], xlim=(-0.5, chances.shape[1] - 0.5), ylim=(len(chances) + 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0, pad=2, labelsize=7)
    axes.grid(False)
    places = defaultdict(list)  # By text, size and colour.
    for (row, column), chance in np.ndenumerate(chances):
        if not np.isnan(chance):
            colour = "black" if chance > 0.5 else "white"
            places[f"{100 * chance:.0f}", 5, colour].append((column, row))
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
    """Return the outline of a text that is one point high, centred on the origin."""
    path = TextPath((0, 0), text, size=1)
    return path.transformed(Affine2D().translate(-path.get_extents().intervalx.mean(), -0.36))
