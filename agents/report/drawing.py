"""What the report's figures share. Colours are Okabe and Ito's, or cividis, and never the only cue."""

import io
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import cycle
from typing import Any

from matplotlib import rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agents.text import printable

STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs is still a name.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # Journals refuse Matplotlib's default, Type 3.
    "svg.hashsalt": "chase",
}
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
THRESHOLD_LINE: dict[str, Any] = {"color": GREY, "linestyle": ":"}
TUNED_LINE: dict[str, Any] = {"color": GREY, "linestyle": "-.", "linewidth": 1}
CEILING_LINE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
LONGEST_NAME = 48
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # The same report is the same bytes.


class NotebookFigure(Figure):
    """Shows itself in a notebook, where a plain Figure does so only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return picture(self, "png", dpi=100)


def own_style() -> AbstractContextManager[Any]:
    """From Matplotlib's defaults, since a user's matplotlibrc may ask for LaTeX. Drawing needs no backend."""
    return rc_context({name: rcParamsDefault[name] for name in rcParamsDefault if name != "backend"} | STYLE)


def picture(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    buffer = io.BytesIO()
    with own_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The page still spells such a name in full.
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=UNDATED.get(kind))
    return buffer.getvalue()


def looks() -> Iterator[dict[str, Any]]:
    return ({"color": colour, "marker": marker} for colour, marker in zip(cycle(COLOURS), cycle(MARKERS)))


def add_legend(figure: Figure, *panels: Axes) -> None:
    # Lines are listed by hand, because Matplotlib would drop a name that starts with an underscore.
    lines = {str(line.get_label()): line for axes in panels for line in axes.get_lines()}
    legend = figure.legend(lines.values(), ["x"] * len(lines), loc="outside lower center", ncols=2, frameon=False)
    for text, name in zip(legend.get_texts(), lines, strict=True):
        text.set_text(name)


def label(name: str) -> str:
    name = printable(name)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME // 2]}…{name[1 - LONGEST_NAME // 2 :]}"
