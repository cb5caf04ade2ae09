import csv
import io
import shutil

import pytest

from tests.conftest import FIXTURES


@pytest.mark.slow
def test_each_cell_is_what_eval_gives(chase):
    rows = chase("tournament threshold:6 informed:7 best --players 3 --json").rows
    assert len(rows) == 9
    for row in rows:
        (alone,) = chase("eval --players 3 --json", row["agent"], "--vs", row["vs"]).rows
        assert (row["win_rate"], row["method"]) == (pytest.approx(alone["win_rate"], abs=1e-12), "exact")
    (alone,) = chase("eval threshold:6 --players 3 --exploitability --json").rows
    assert rows[0]["exploitability"] == pytest.approx(alone["exploitability"])


def test_large_tables_are_sampled(chase):
    printed = chase("tournament pass threshold:3 --players 12 --games 2000").out
    assert printed.count("±") == 5
    assert "too costly" in printed


def test_one_table_shares_out_every_game(chase):
    rows = chase("tournament --table informed:7 threshold:6 random --games 30000 --json").rows
    rates = [row["win_rate"] for row in rows]
    assert sum(rates) == pytest.approx(1, abs=1e-12)
    assert rates == sorted(rates, reverse=True)


def test_spare_seats_play_the_default_opponent(chase):
    rows = chase("tournament --table informed:7 threshold:6 --players 5 --json").rows
    assert [row["agent"] for row in rows] == ["informed:7", *["threshold:6"] * 4]
    assert rows[0]["win_rate"] == pytest.approx(0.233361, abs=0.005)


def test_a_name_stays_text_in_csv(chase):
    shutil.copytree(FIXTURES / "format-1" / "ppo", "=cmd,1")
    rows = list(csv.DictReader(io.StringIO(chase("tournament =cmd,1 pass --csv").out)))
    assert (rows[0]["agent"], rows[0]["vs"], float(rows[0]["win_rate"])) == ("'=cmd,1", "'=cmd,1", pytest.approx(0.5))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("pass", "two or more"),
        ("pass swap --json --csv", "not both"),
        ("pass swap pass --table --players 2", "do not fit"),
    ],
)
def test_bad_input(chase, flags, words):
    chase("tournament", flags).refused(words)
