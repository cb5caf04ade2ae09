"""The suite's result: a cell for each method and task."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from agents.exact.round import Floats
from agents.suite.cells import Cell
from agents.suite.judge import BASELINES
from agents.suite.tasks import VERSION
from agents.text import csv_text
from agents.text_table import TextTable
from chase_env.libraries import require_libraries

CAPTION = (
    f"Points of win rate below the ceiling, on version {VERSION} of the suite: lower is better. A cell has the "
    "interquartile mean of its seeds, and in brackets their range."
)
NOT_COUNTED = "*"


@dataclass(frozen=True, repr=False)
class Scorecard:
    """How far each method stays from perfect play on each task. `run_suite` returns one. Print it to read it.

    Attributes:
        methods: The names of the rows. The last two are the baselines, "the best threshold" and "tuned".
        tasks: The names of the columns.
    """

    methods: list[str]
    tasks: list[str]
    cells: list[list[Cell]]  # [method][task]

    @property
    def records(self) -> list[dict[str, Any]]:
        """Each cell as a dict, row by row. `low` and `high` are its interval, and `least` and `most` its range."""
        records = []
        for method, row in zip(self.methods, self.cells, strict=True):
            for task, cell in zip(self.tasks, row, strict=True):
                low, high = cell.interval or (None, None)
                record = {
                    "method": method,
                    "task": task,
                    "gap": cell.gap,
                    "low": low,
                    "high": high,
                    "runs": len(cell.seed_gaps),
                    "reason": cell.reason,
                    "suite": VERSION,
                    "least": min(cell.seed_gaps, default=None),
                    "most": max(cell.seed_gaps, default=None),
                    "steps": cell.steps,
                }
                records.append(record)
        return records

    @property
    def gaps(self) -> Floats:
        """The win rate that is missing to the ceiling, as an array [method, task]. NaN where there is no score."""
        return self._array(lambda cell: cell.gap)

    @property
    def seed_gaps(self) -> Floats:
        """Each seed's gap, as an array [method, task, seed] that is padded with NaN. A baseline has no seeds."""
        most_seeds = max(record["runs"] for record in self.records)
        return self._array(lambda cell: cell.seed_gaps + (None,) * (most_seeds - len(cell.seed_gaps)))

    @property
    def intervals(self) -> Floats:
        """The 95% intervals over the seeds, as an array [method, task, 2]. NaN for a baseline, and for one seed."""
        return self._array(lambda cell: cell.interval or (None, None))

    @property
    def steps(self) -> Floats:
        """The most steps that a run took, as an array [method, task]. NaN where none were counted."""
        return self._array(lambda cell: cell.steps)

    @cached_property
    def figure(self) -> Any:
        """Each seed's gap as a Matplotlib figure, on a logarithmic scale."""
        require_libraries("the suite's figure", "matplotlib")
        from agents.suite.figure import draw_gaps

        return draw_gaps(self.methods, self.tasks, self.gaps, self.seed_gaps)

    def to_latex(self) -> str:
        r"""Write the scorecard for a paper. It needs `\usepackage{booktabs}`.

        Returns:
            A `tabular`, after comments that explain its cells.
        """
        return self._text_table().as_latex()

    def to_markdown(self) -> str:
        """Write the scorecard for a README or a notebook.

        Returns:
            A Markdown table, and paragraphs that explain its cells.
        """
        return self._text_table().as_markdown()

    def to_csv(self) -> str:
        """Write the `records` for a spreadsheet.

        Returns:
            A header, and a row for each cell.
        """
        return csv_text([self.records[0], *(record.values() for record in self.records)])

    def __repr__(self) -> str:
        return self._text_table().as_plain_text()

    def _array(self, read: Callable[[Cell], Any]) -> Floats:
        return np.array([list(map(read, row)) for row in self.cells], float)

    def _text_table(self) -> TextTable:
        rows = []
        for method, cells in zip(self.methods, self.cells, strict=True):
            rows.append([method, _seeds_text(cells), *map(_cell_text, cells)])
        titles = ["method", "seeds", *self.tasks]
        return TextTable(titles=titles, rows=rows, notes=self._notes(), footer_rows=len(BASELINES))

    def _notes(self) -> list[str]:
        notes = [CAPTION]
        if not all(cell.are_all_counted for row in self.cells for cell in row):
            notes.append(f"{NOT_COUNTED} Its steps were not counted, so it may have passed the task's budget.")
        for record in self.records:
            if record["reason"]:
                notes.append(f"{record['method']} on {record['task']}: {record['reason']}")
        return notes


def _cell_text(cell: Cell) -> str:
    if cell.gap is None:
        return ""
    text = f"{100 * cell.gap:z.2f}"
    if len(cell.seed_gaps) > 1:
        text += f" ({100 * min(cell.seed_gaps):z.2f}\N{EN DASH}{100 * max(cell.seed_gaps):z.2f})"
    return text if cell.are_all_counted else text + NOT_COUNTED


def _seeds_text(cells: list[Cell]) -> str:
    """Say how many seeds a row's cells have, or the fewest and the most."""
    counts = sorted({len(cell.seed_gaps) for cell in cells if cell.seed_gaps})
    if len(counts) > 1:
        return f"{counts[0]} to {counts[-1]}"
    return str(counts[0]) if counts else ""
