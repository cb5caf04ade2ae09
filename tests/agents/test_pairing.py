import numpy as np
import pytest

from agents import compare, evaluate, load_policy
from agents.evaluation.judge import Judge
from agents.evaluation.pairing import paired_difference
from chase_env import Rules

RULES = Rules(4, 2, last_tie="share")


def test_an_exact_comparison_is_the_difference_of_two_scores(chase):
    lead = compare("informed:7", "threshold:7")
    assert (lead.method, lead.interval) == ("exact", None)
    assert lead.difference == pytest.approx(0.233361351614 - 0.204163252618, abs=1e-9)
    (row,) = chase("eval informed:7 --baseline threshold:7 --json").rows
    assert (row["baseline"], row["difference"], row["difference_interval"]) == ("threshold:7", lead.difference, None)
    assert "+2.920" in chase("eval informed:7 --baseline threshold:7").out


@pytest.mark.slow
def test_paired_intervals_cover_the_truth_and_are_narrower_than_unpaired_ones():
    truth = compare("informed:7", "informed:6", rules=RULES).difference
    leads = [compare("informed:7", "informed:6", rules=RULES, games=2000, seed=seed) for seed in range(300)]
    assert 0.92 <= np.mean([lead.interval[0] <= truth <= lead.interval[1] for lead in leads]) <= 0.98
    first, second = (evaluate(agent, rules=RULES, games=2000) for agent in ("informed:7", "informed:6"))
    assert leads[0].difference == pytest.approx(first.win_rate - second.win_rate, abs=1e-12)
    assert np.ptp(leads[0].interval) < 0.6 * np.ptp(first.interval)


def test_agents_that_never_differed_are_not_thereby_shown_equal():
    same = np.array([0, 1, 2] * 100, np.uint8)
    assert paired_difference(same, same).interval == pytest.approx((-1.96 / 300, 1.96 / 300), rel=1e-3)


@pytest.mark.slow
def test_sampled_headroom_covers_the_exact_one():
    opponents, agent = load_policy("threshold:6"), load_policy("informed:5")
    exact = Judge(RULES, opponents)
    truth, covered = exact.headroom(*exact.rate([agent])).share, []
    for seed in range(40):
        judge = Judge(RULES, opponents, games=10_000, seed=seed)
        low, high = judge.headroom(*judge.rate([agent])).interval
        covered.append(low <= truth <= high)
    assert sum(covered) >= 35
    assert high - low < 1


@pytest.mark.slow
def test_where_best_is_out_of_reach_headroom_is_against_myopic_and_labelled_so(chase):
    flags = "eval myopic tuned --players 12 --games 20000"
    myopic, tuned = chase(flags, "--json").rows
    assert (myopic["ceiling"], myopic["headroom"]) == ("myopic", 1)
    assert myopic["win_rate"] == pytest.approx(0.165, abs=0.01)
    assert 0.8 < tuned["headroom_interval"][0] < tuned["headroom"] < tuned["headroom_interval"][1] < 1.05
    assert "headroom to myopic" in chase("eval pass --players 11 --counters 1 --games 3000").out
