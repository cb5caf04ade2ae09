"""A tournament's result, and the same as a table for a paper."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from agents.exact.round import Floats
from agents.latex import DAGGER
from agents.scoring.scores import Score, score_record
from agents.text import briefly, margin_text, percent
from agents.text_table import TextTable


@dataclass(frozen=True)
class Tournament:
    """Each agent's or method's score against each of some opponents. `tournament` returns one.

    Attributes:
        agents: The names of the rows.
        opponents: The names of the columns.
        scores: A `Score` for each cell, as `scores[row][column]`. A method's interval is over its seeds.
        ceilings: For each column, the win rate of `best`, or of `oracle` against a field. It is NaN if that is not
            solved.
        trained: For each cell, whether the row met all those opponents in training, or was computed for them.
    """

    agents: list[str]
    opponents: list[str]
    scores: list[list[Score]]
    ceilings: Floats = field(compare=False)
    trained: list[list[bool]]
    short_names: dict[str, str] = field(repr=False)  # For fields, whose full names are too long to print.

    @property
    def win_rates(self) -> Floats:
        """The payoff matrix, as an array with a row for each agent and a column for each opponent."""
        return np.array([[score.win_rate for score in row] for row in self.scores])

    def to_latex(self) -> str:
        r"""Write the table for a paper. It needs `\usepackage{booktabs}`.

        Returns:
            A `tabular`, after a comment that explains its cells and can serve as the caption.
        """
        return text_table_of(self).as_latex()

    def to_markdown(self) -> str:
        """Write the table for a README or a notebook.

        Returns:
            The table, and a paragraph that explains its cells.
        """
        return text_table_of(self).as_markdown()


def text_table_of(result: Tournament) -> TextTable:
    """Put the result in words, with a row for each agent, and one for the ceilings if any are known."""
    titles = [briefly(name, result.short_names) for name in result.opponents]
    rows = []
    for name, scores, trained in zip(result.agents, result.scores, result.trained, strict=True):
        rows.append([briefly(name, result.short_names), *map(_cell_text, scores, trained)])
    has_ceilings = not np.isnan(result.ceilings).all()
    if has_ceilings:
        ceilings = ["" if np.isnan(rate) else percent(rate) for rate in result.ceilings]
        rows.append(["ceiling", *ceilings])
    return TextTable(titles=["agent", *titles], rows=rows, notes=[_caption_of(result)], footer_rows=int(has_ceilings))


def _cell_text(score: Score, has_met: bool) -> str:
    text = percent(score.win_rate) + margin_text(score.interval)
    return text + DAGGER if has_met else text


def _caption_of(result: Tournament) -> str:
    methods = {score.method for row in result.scores for score in row}
    sentences = [f"Each row's win rate against each column: {result.scores[0][0].rules}."]
    if "seeds" in methods:
        sentences.append("A method has the interquartile mean of its runs, with a 95% interval over its seeds.")
    if "sampled" in methods:
        sentences.append("A sampled score has its 95% interval.")
    sentences.append("All are exact." if methods == {"exact"} else "A cell without one is exact.")
    if any(map(any, result.trained)):
        sentences.append(f"{DAGGER} It met these opponents in training, or was computed for them.")
    if not np.isnan(result.ceilings).all():
        sentences.append("The ceiling is perfect play, which against a field is told the seating.")
    return " ".join(sentences)


def records_of(result: Tournament) -> list[dict[str, Any]]:
    """Give each cell as plain data, row by row."""
    records = []
    for row, name in enumerate(result.agents):
        for column, vs in enumerate(result.opponents):
            score = result.scores[row][column]
            ceiling = result.ceilings[column]
            record = score_record(name, vs, score)
            record["runs"] = score.runs or 1
            record["trained"] = result.trained[row][column]
            record["optimum"] = None if np.isnan(ceiling) else float(ceiling)
            records.append(record)
    return records
