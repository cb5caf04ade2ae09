import numpy as np
import pytest

from agents.scoring.survey import survey
from chase_env import Rules
from tests.players import seated_at


@pytest.mark.parametrize("players", [3, 9])
def test_the_strategy_map_of_a_known_rule(players):
    rates = survey(*seated_at(Rules(players, 2), "random", "informed:5")).swap_rates
    untraded, lower, equal, higher = rates[:, 1]
    assert untraded == pytest.approx([1] * 5 + [0] * 8)
    assert lower == pytest.approx([1] * 5 + [0] * 6 + [np.nan] * 2, nan_ok=True)
    assert equal == pytest.approx([1] * 5 + [0] * 7 + [np.nan], nan_ok=True)
    assert higher == pytest.approx([np.nan] + [0] * 12, nan_ok=True)
    assert np.isnan(rates[1:, 0]).all()  # Nobody trades with the first player.


def test_mistakes_are_told_in_words():
    scorer, never, best = seated_at(Rules.from_preset("le_her"), "pass", "pass", "best")
    worst = survey(scorer, never).mistakes[0]
    assert worst.description == "I hold an Ace, first of 2 to act, and nobody traded with me"
    assert (worst.does, worst.best) == ("always passes", "swap")
    # Half of games as first player, 1 in 13 with an Ace, and a swap wins against the 44 cards from 2 to Queen.
    assert worst.loss == pytest.approx(1 / 2 * 1 / 13 * 44 / 51)
    assert survey(scorer, best).mistakes == []
