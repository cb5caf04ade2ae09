import numpy as np
import pytest

from agents import TooLargeError, compare, evaluate, tournament
from chase_env import InputError, Rules, decode

SMALL = Rules(3, 1)
LARGE = Rules(12, 1)


class Six:
    """Plays threshold:6, but has a state, so it is always sampled."""

    state_size = 1

    def step(self, observations, states):
        return decode(observations).card <= 6, states


def half_width(result):
    return np.ptp(result.interval) / 2


def test_where_perfect_play_is_solved_precision_samples_regret():
    shares = []
    score = evaluate(Six(), rules=SMALL, precision=0.001, progress=lambda _, share: shares.append(share))
    assert half_width(score) <= 0.001
    assert score.win_rate == pytest.approx(1 / 3, abs=0.002)
    assert score.games < 100_000  # Counting wins would take 850,000.
    assert shares
    assert all(0 <= share <= 1 for share in shares)


def test_elsewhere_it_counts_wins_for_longer():
    score = evaluate("threshold:6", rules=LARGE, precision=0.001)
    assert 0.0009 < half_width(score) <= 0.001
    assert score == evaluate("threshold:6", rules=LARGE, games=score.games)


def test_an_exact_score_stays_exact():
    assert evaluate("threshold:7", rules=SMALL, precision=0.01) == evaluate("threshold:7", rules=SMALL)


@pytest.mark.parametrize("rules", [SMALL, LARGE])
def test_a_lead_and_a_tournaments_cells_have_the_precision(rules):
    assert half_width(compare(Six(), "informed:4", rules=rules, precision=0.0012)) <= 0.0012
    ((cell,),) = tournament([Six()], ["threshold:5"], rules, precision=0.0015).scores
    assert half_width(cell) <= 0.0015


def test_a_precision_past_the_limit_on_games_is_refused_before_any_is_played(monkeypatch):
    monkeypatch.setattr("agents.scoring.scorer.play_games", None)
    with pytest.raises(TooLargeError, match="the limit is 1,000,000,000; give a larger precision"):
        evaluate("threshold:6", rules=LARGE, precision=0.00001)


@pytest.mark.parametrize("precision", [0, -0.1, 1e-9, 2, float("nan"), "0.01", True])
def test_an_impossible_precision_is_refused(precision):
    with pytest.raises(InputError, match="precision must be"):
        evaluate("pass", rules=SMALL, precision=precision)


def test_the_flag_is_in_points(chase):
    (row,) = chase("tournament pass --against swap --players 12 --counters 1 --precision 0.5 --json").rows
    assert 0.002 < np.ptp(row["interval"]) / 2 <= 0.005
    chase("eval pass --precision 0.1 --games 100").refused("--games and --precision")
    chase("eval pass --players 12 --precision 0.001").refused("give a larger --precision")
