"""Tables for a paper or a README, in which users' names stay text."""

import re
import unicodedata

from agents.text import printable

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


def in_latex(rows: list[list[str]], notes: list[str], rows_below_a_rule: int) -> str:
    """Write a booktabs table, after its notes as comments. The first row is the header."""
    header, *lines = (" & ".join(map(_in_latex, row)) + r" \\" for row in rows)
    if rows_below_a_rule:
        lines.insert(-rows_below_a_rule, r"\midrule")
    begin = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    table = [begin, r"\toprule", header, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*(f"% {_in_latex(note)}" for note in notes), *table])


def in_markdown(rows: list[list[str]], notes: list[str]) -> str:
    lines = [f"| {' | '.join(map(_in_markdown, row))} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "\n\n".join(["\n".join(lines), *map(_in_markdown, notes)])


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
