import csv
import io
import shutil

import pytest

from agents import evaluate, tournament
from chase_env import Rules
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
    assert printed.count("±") == 4
    assert "not solved" in printed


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


def test_against_gives_just_that_rectangle_in_a_command_and_in_python(chase):
    named, against = ["informed:7", "best"], ["threshold:3", "random", "swap"]
    rows = chase("tournament", *named, "--against", *against, "--players 3 --json").rows
    assert [(row["agent"], row["vs"]) for row in rows] == [(one, vs) for one in named for vs in against]
    matrix = tournament(named, against, Rules(3))
    assert matrix.win_rates.shape == (2, 3)
    assert matrix.win_rates.ravel().tolist() == [row["win_rate"] for row in rows]
    assert matrix.scores[1][2] == evaluate("best", "swap", Rules(3))
    assert tournament(against, rules=Rules(3)).win_rates.diagonal() == pytest.approx(1 / 3)
    assert "exploitability" not in chase("tournament pass --against swap --players 2").out


def test_against_needs_both_sides(chase):
    for flags in ("pass --against", "--against pass swap", "pass swap --against pass --table"):
        chase("tournament", flags).refused("--against and --field need")
    with pytest.raises(ValueError, match="against must be a list"):
        tournament(["pass"], "swap")
