"""Writing users' text so that pdflatex prints it as it is, with no further package."""

import unicodedata

from agents.text import printable

DAGGER = "†"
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
    DAGGER: r"$^\dagger$",
}
# The symbols that pdflatex has in mathematics. It has no command for a Greek letter that looks Latin.
SYMBOLS = {
    "\N{GREEK SMALL LETTER LAMDA}": "lambda",  # Unicode spells this one without its b.
    "\N{MICRO SIGN}": "mu",
    "\N{MULTIPLICATION SIGN}": "times",
    "≤": "leq",
    "≥": "geq",
    "≠": "neq",
    "≈": "approx",
    "→": "to",
    "∞": "infty",
}
SMALL_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon phi chi psi omega"
)
CAPITAL_GREEK = "Gamma Delta Theta Pi Sigma Phi Psi Omega"
SYMBOLS |= {unicodedata.lookup(f"GREEK SMALL LETTER {name}"): name for name in SMALL_GREEK.split()}
SYMBOLS |= {unicodedata.lookup(f"GREEK CAPITAL LETTER {name}"): name for name in CAPITAL_GREEK.split()}
LATEX |= {symbol: f"$\\{command}$" for symbol, command in SYMBOLS.items()}
LATEX |= {"ß": r"{\ss}", "æ": r"{\ae}", "Æ": r"{\AE}", "ø": r"{\o}", "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}"}
ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}


def in_latex(text: str) -> str:
    """Write a text in ASCII, with LaTeX's commands for all that is special."""
    return "".join(map(_letter_in_latex, unicodedata.normalize("NFC", printable(text))))


def _letter_in_latex(letter: str) -> str:
    """Write one letter. If pdflatex lacks it, write its Unicode escape, as a figure does."""
    if letter in LATEX or letter.isascii():
        return LATEX.get(letter, letter)
    decomposed = unicodedata.normalize("NFD", letter)
    base = decomposed[0]
    accent = decomposed[1:]
    if base.isascii() and base.isalpha() and accent in ACCENTS:
        return f"\\{ACCENTS[accent]}{{{base}}}"
    return in_latex(ascii(letter)[1:-1])
