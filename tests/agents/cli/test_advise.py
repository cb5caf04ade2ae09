import pytest

from agents.loading.load import load
from agents.report.advice import in_words


def test_the_card_runs_from_the_full_table_down():
    assert in_words(load("informed:13,8,8,8,1,1,0"), 9)[:-1] == [
        "With 8 or 9 players left, never swap.",
        "With 6 or 7 players left, swap only an Ace.",
        "With 3 to 5 players left, swap an 8 or lower.",
        "With 2 players left, always swap.",
    ]


def test_the_card_says_what_it_wins(chase):
    card = chase("advise").out
    assert "With 5 players left, swap a 6 or lower.\n  With 2 to 4 players left, swap a 7 or lower." in card
    assert "If the others swap a 6 or lower, this wins 23.6% of games. A fair share is 20.0%." in card
    assert "Perfect play wins 23.9%." in card


@pytest.mark.slow
def test_a_large_table_gets_a_card_that_claims_no_perfect_play(few_games, chase):
    card = chase("advise --players 14 --counters 1").out
    assert "wins about" in card
    assert "Perfect" not in card
