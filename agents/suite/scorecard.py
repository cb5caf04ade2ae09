"""The suite's result: a table of methods by tasks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from agents.comparing.tables import in_latex, in_markdown
from agents.exact.round import Floats
from agents.suite.results import Outcome
from agents.suite.tasks import VERSION
from agents.text import csv_text, margin_text, printable
from chase_env.libraries import require_libraries

BASELINES = 2  # The last rows.
CAPTION = (
    f"Points of win rate below the ceiling, on version {VERSION} of the suite: lower is better. A method has the "
    "interquartile mean of its runs, with a 95% interval if it has two seeds or more."
)


@dataclass(frozen=True, repr=False)
class Scorecard:
    """How far each method stays from perfect play on each task. `run_suite` returns one. Printed, it is a table.

    Attributes:
        methods: The names of the rows. The last two are the baselines, "the best threshold" and "tuned".
        tasks: The names of the columns.
    """

    methods: list[str]
    tasks: list[str]
    cells: list[list[tuple[Outcome, int]]]  # Each has its number of runs too.

    @property
    def records(self) -> list[dict[str, Any]]:
        """Each cell as a dict, row by row. An empty cell has its `reason`."""
        records = []
        for method, row in zip(self.methods, self.cells, strict=True):
            for task, (outcome, runs) in zip(self.tasks, row, strict=True):
                (gap, interval), reason = ((None, None), outcome) if isinstance(outcome, str) else (outcome, None)
                low, high = interval or (None, None)
                numbers = {"gap": gap, "low": low, "high": high, "runs": runs}
                records.append({"method": method, "task": task, **numbers, "reason": reason, "suite": VERSION})
        return records

    @property
    def gaps(self) -> Floats:
        """The win rate that is missing to the ceiling, as an array [method, task]. NaN where there is no score."""
        return self._array("gap")

    @property
    def intervals(self) -> Floats:
        """The 95% intervals over the seeds, as an array [method, task, 2]. NaN for a baseline, and for one seed."""
        return np.stack([self._array("low"), self._array("high")], axis=-1)

    @cached_property
    def figure(self) -> Any:
        """The gaps as a Matplotlib figure, on a logarithmic scale."""
        require_libraries("the suite's figure", "matplotlib")
        from agents.suite.figure import draw_gaps

        return draw_gaps(self.methods, self.tasks, self.gaps, self.intervals)

    def to_latex(self) -> str:
        r"""Write the table for a paper. It needs `\usepackage{booktabs}`.

        Returns:
            A `tabular`, after comments that explain its cells.
        """
        return in_latex(*self._table(), rows_below_a_rule=BASELINES)

    def to_markdown(self) -> str:
        """Write the table for a README or a notebook.

        Returns:
            The table, and paragraphs that explain its cells.
        """
        return in_markdown(*self._table())

    def to_csv(self) -> str:
        """Write the `records` for a spreadsheet.

        Returns:
            A header, and a row for each cell.
        """
        return csv_text([self.records[0], *(record.values() for record in self.records)])

    def __repr__(self) -> str:
        rows, notes = self._table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(map(printable, [*lines, "", *notes]))

    def _array(self, key: str) -> Floats:
        return np.array([record[key] for record in self.records], float).reshape(len(self.methods), -1)

    def _table(self) -> tuple[list[list[str]], list[str]]:
        """Put the table in words, and add its caption and the reason for each empty cell."""
        rows = [
            [name, *("" if isinstance(one, str) else f"{100 * one[0]:z.2f}{margin_text(one[1])}" for one, _ in row)]
            for name, row in zip(self.methods, self.cells, strict=True)
        ]
        reasons = ["{method} on {task}: {reason}".format(**one) for one in self.records if one["reason"]]
        return [["method", *self.tasks], *rows], [CAPTION, *reasons]
