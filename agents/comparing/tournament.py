"""A tournament's result, and the same as a table for a paper."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from agents.exact.round import Floats
from agents.scoring.scores import Score, score_record
from agents.text import briefly, margin_text, percent, printable

TRAINED = "†"
LATEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "-": "-{}",  # Two would become a dash.
    "[": "{[}",  # At the start of a row, these two would belong to the \\ before them.
    "*": "{*}",
    "\N{EN DASH}": "--",
    "±": r"$\pm$",
    TRAINED: r"$^\dagger$",
}
# What pdflatex has without further packages, by Unicode's names. It has no command for a letter that looks Latin.
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega"
)
SYMBOLS = {
    **{f"GREEK SMALL LETTER {name.upper().replace('MBD', 'MD')}": name for name in GREEK.split()},
    **{
        f"GREEK CAPITAL LETTER {name.upper()}": name
        for name in ("Gamma", "Delta", "Theta", "Pi", "Sigma", "Phi", "Psi", "Omega")
    },
    **{
        "LESS-THAN OR EQUAL TO": "leq",
        "GREATER-THAN OR EQUAL TO": "geq",
        "NOT EQUAL TO": "neq",
        "ALMOST EQUAL TO": "approx",
    },
    **{"MULTIPLICATION SIGN": "times", "RIGHTWARDS ARROW": "to", "INFINITY": "infty", "MICRO SIGN": "mu"},
}
LATEX |= {unicodedata.lookup(name): f"$\\{command}$" for name, command in SYMBOLS.items()}
LATEX |= {
    letter: f"{{\\{command}}}"
    for letter, command in zip("ßæÆøØłŁ", ("ss", "ae", "AE", "o", "O", "l", "L"), strict=True)
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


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
        header, *rows = ([_in_latex(cell) for cell in row] for row in cells_of(self))
        lines = [" & ".join(row) + r" \\" for row in (header, *rows)]
        body = [r"\toprule", lines[0], r"\midrule", *lines[1 : 1 + len(self.agents)]]
        if len(rows) > len(self.agents):
            body += [r"\midrule", lines[-1]]
        begin = r"\begin{tabular}{" + "l" * len(header) + "}"
        return "\n".join([f"% {_in_latex(caption_of(self))}", begin, *body, r"\bottomrule", r"\end{tabular}"])

    def to_markdown(self) -> str:
        """Write the table for a README or a notebook.

        Returns:
            The table, and a paragraph that explains its cells.
        """
        header, *rows = ([_in_markdown(cell) for cell in row] for row in cells_of(self))
        lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
        return "\n".join([*lines, "", _in_markdown(caption_of(self))])


def cells_of(result: Tournament) -> list[list[str]]:
    """Put the table in words: its header, a row for each agent, and the ceilings if there are any."""
    rows = [["agent", *(briefly(name, result.short_names) for name in result.opponents)]]
    for name, scores, trained in zip(result.agents, result.scores, result.trained, strict=True):
        cells = [percent(score.win_rate) + margin_text(score.interval) for score in scores]
        cells = [cell + TRAINED if has_met else cell for cell, has_met in zip(cells, trained, strict=True)]
        rows.append([briefly(name, result.short_names), *cells])
    if not np.isnan(result.ceilings).all():
        rows.append(["ceiling", *("" if np.isnan(rate) else percent(rate) for rate in result.ceilings)])
    return rows


def caption_of(result: Tournament) -> str:
    methods = {score.method for row in result.scores for score in row}
    sentences = [f"Each row's win rate against each column: {result.scores[0][0].rules}."]
    if "seeds" in methods:
        sentences.append("A method has the interquartile mean of its runs, with a 95% interval over its seeds.")
    if "sampled" in methods:
        sentences.append("A sampled score has its 95% interval.")
    sentences.append("All are exact." if methods == {"exact"} else "A cell without one is exact.")
    if any(map(any, result.trained)):
        sentences.append(f"{TRAINED} It met these opponents in training, or was computed for them.")
    if not np.isnan(result.ceilings).all():
        sentences.append("The ceiling is perfect play, which against a field is told the seating.")
    return " ".join(sentences)


def records_of(result: Tournament) -> list[dict[str, Any]]:
    """Give each cell as plain data, row by row."""
    optima = [None if np.isnan(rate) else float(rate) for rate in result.ceilings]
    return [
        score_record(name, vs, score) | {"runs": score.runs or 1, "trained": has_met, "optimum": optimum}
        for name, scores, trained in zip(result.agents, result.scores, result.trained, strict=True)
        for vs, score, has_met, optimum in zip(result.opponents, scores, trained, optima, strict=True)
    ]


def _in_latex(text: str) -> str:
    return "".join(map(_letter_in_latex, unicodedata.normalize("NFC", printable(text))))


def _letter_in_latex(letter: str) -> str:
    """Write a letter in ASCII. One that pdflatex lacks becomes its escape, as it does in a figure."""
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in LATEX or letter.isascii():
        return LATEX.get(letter, letter)
    if base.isascii() and base.isalpha() and "".join(marks) in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{base}}}"
    return _in_latex(ascii(letter)[1:-1])


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))
