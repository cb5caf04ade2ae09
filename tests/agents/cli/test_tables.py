import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.cli.tables import print_table
from agents.text_table import TextTable

WORDS = st.lists(st.text("abc:/_", min_size=1, max_size=30), min_size=1, max_size=5).map(" ".join)
NUMBERS = st.sampled_from(["23.878% to 23.901%", "98.6% ±0.3", "5"])


@pytest.fixture
def printed(capsys, monkeypatch):
    """Print a table on a terminal of 80 columns, and give its lines."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("rich.console.Console.is_terminal", False)

    def printed(columns, words=()):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        titles, cells = zip(*columns, strict=True)
        print_table(TextTable(list(titles), list(zip(*cells, strict=True)), words))
        return capsys.readouterr().out.splitlines()

    return printed


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(names=st.lists(WORDS, min_size=2, max_size=2), notes=WORDS, numbers=st.lists(st.tuples(WORDS, NUMBERS)))
def test_a_table_fits_80_columns_with_every_word_and_number_whole(printed, names, notes, numbers):
    columns = [("agent", names), *((title, [cell, cell]) for title, cell in numbers), ("notes", [notes, ""])]
    lines = printed(columns, ["notes"])
    assert max(map(len, lines)) <= 80
    assert set(" ".join([*names, notes, *(title for title, _ in numbers)]).split()) <= set(" ".join(lines).split())
    assert all(any(cell in line for line in lines) for _, cell in numbers)


def test_each_part_of_a_wide_table_names_its_rows(printed):
    lines = printed([("agent", ["one", "two"]), *((f"threshold:{cutoff}", ["1", "2"]) for cutoff in range(8))])
    assert [line.split()[0] for line in lines if line.strip(" ─")] == ["agent", "one", "two"] * 2


def test_a_name_that_is_wider_than_the_terminal_stays_whole(printed):
    assert "x" * 100 in "".join(printed([("agent", ["x" * 100]), ("win rate", ["20%"])]))
