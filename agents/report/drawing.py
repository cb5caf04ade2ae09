"""What the report's figures share. Colours are Okabe and Ito's, or cividis, and never the only cue."""

import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

from matplotlib import rc_context, rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Locator, LogLocator, MaxNLocator

from agents.scoring.builtins import BAYES, MEMORYLESS, TUNED
from agents.text import printable

STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs is still a name.
    "text.hinting": "no_hinting",  # So that a text is as wide in every file as it was when the figure was laid out.
    "font.size": 7.5,
    "axes.titlesize": "medium",
    "figure.titlesize": 8.5,  # Not bold, since embedding a second font takes a fifth of a PDF's time.
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.alpha": 0.25,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # Journals refuse Matplotlib's default, Type 3.
    "svg.hashsalt": "chase",
}
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
# How each yardstick is drawn: as a line, as a point with its marker, or as both.
THRESHOLD_LOOK: dict[str, Any] = {"color": GREY, "linestyle": ":", "marker": "."}
CEILING_LOOK: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1, "marker": "*"}
BUILTIN_LOOKS: dict[str, dict[str, Any]] = {
    TUNED.word: {"color": GREY, "linestyle": "-.", "linewidth": 1, "marker": "h"},
    MEMORYLESS.word: {"color": GREY, "linestyle": (0, (5, 2)), "linewidth": 1, "marker": "x"},
    BAYES.word: {"color": "black", "linewidth": 1, "marker": "+"},
}
AS_A_LINE: dict[str, Any] = {"marker": ""}
COLUMN_INCHES = 3.4  # Every figure's width, which is that of one column in a two-column paper.
LINE_INCHES = 0.125  # The height of a line of text.
TITLE_INCHES = 2.7  # A title is broken into lines of this width, which leaves room for its larger type.
LEGEND_INCHES = 2.8  # The width for a name in a legend, which leaves room for its sample of the line.
MOST_LETTERS_AN_INCH = 22
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # The same report is the same bytes.


class NotebookFigure(Figure):
    """Shows itself in a notebook, where a plain Figure does so only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return picture(self, "png", dpi=150)


@contextmanager
def own_style() -> Iterator[None]:
    """Draw in our style, on top of Matplotlib's defaults. A user's matplotlibrc may ask for LaTeX."""
    defaults = {name: rcParamsDefault[name] for name in rcParamsDefault if name != "backend"}
    with rc_context(defaults | STYLE):
        yield


def picture(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with own_style():
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=UNDATED.get(kind))
    return buffer.getvalue()


def pictures(name: str, figure: Figure, kinds: Sequence[str]) -> dict[str, bytes]:
    """Make a file of each kind, by its name. The figure is laid out only once, which is most of the work."""
    engine: Any = figure.get_layout_engine()
    with own_style():
        engine.execute(figure)
        figure.set_layout_engine(None)
    try:
        return {f"{name}.{kind}": picture(figure, kind) for kind in kinds}
    finally:
        figure.set_layout_engine(engine)


def looks() -> Iterator[dict[str, Any]]:
    return ({"color": colour, "marker": marker} for colour, marker in zip(cycle(COLOURS), cycle(MARKERS)))


def new_figure(inches: float, title: str) -> Figure:
    """Make a figure whose panels are this high. The figure grows to hold its title, and later its legend."""
    figure = NotebookFigure((COLUMN_INCHES, inches), layout="constrained")
    grow(figure, figure.suptitle(wrapped(title, TITLE_INCHES)))
    return figure


def add_legend(figure: Figure, axes: Axes, title: str | None = None, labelspacing: float = 0.3) -> Figure:
    """List the labelled lines of these axes at the foot of the figure, and return the figure."""
    # Lines are listed by hand, because Matplotlib would drop any name that starts with an underscore.
    lines = {}
    for line in axes.get_lines():
        name = str(line.get_label())
        if not re.fullmatch(r"_child\d+", name):  # Matplotlib gives such a name to a line that has no label.
            lines[name] = line
    legend = figure.legend(
        lines.values(),
        ["x"] * len(lines),
        title=title and wrapped(title, TITLE_INCHES),
        alignment="left",
        loc="outside lower left",
        frameon=False,
        labelspacing=labelspacing,
    )
    for text, name in zip(legend.get_texts(), lines, strict=True):
        text.set_text(wrapped(name, LEGEND_INCHES))
    grow(figure, legend)
    return figure


def grow(figure: Figure, part: Artist) -> None:
    """Make the figure taller by the height of one of its parts."""
    figure.set_figheight(figure.get_figheight() + part.get_window_extent().height / figure.dpi)


def wrapped(text: str, inches: float) -> str:
    """Break the text into lines that fit that width. A letter that the font lacks is written as its escape."""
    font = FontProperties(size=STYLE["font.size"])
    glyph_of = get_font(findfont(font)).get_char_index
    text = "".join(letter if glyph_of(ord(letter)) else ascii(letter)[1:-1] for letter in printable(text))
    for letters in range(min(len(text), int(inches * MOST_LETTERS_AN_INCH)), 1, -1):
        lines = textwrap.wrap(text, letters)
        if all(text_to_path.get_text_width_height_descent(line, font, False)[0] <= 72 * inches for line in lines):
            return "\n".join(lines)
    return text


def label_log_axis(axis: Axis) -> None:
    """Label a logarithmic axis in decimals. Matplotlib's powers of ten need mathematical text, which is turned off."""
    low, high = axis.get_view_interval()
    ticks: Locator
    if high < 10 * low:
        ticks = MaxNLocator(5)
    elif high < 1000 * low:
        ticks = LogLocator(subs=(1, 2, 5))
    else:
        ticks = LogLocator(subs=(1,))
    axis.set(major_locator=ticks, major_formatter="{x:g}", minor_formatter="")
