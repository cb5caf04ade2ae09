import numpy as np
import pytest

from agents import compare, evaluate, load_policy
from agents.scoring.builtins import BEST
from agents.scoring.headroom import HeadroomScale
from agents.scoring.intervals import (
    Regrets,
    paired_difference,
    regret_score,
    wilson_score,
)
from agents.scoring.plan import Effort, ScoringPlan
from agents.scoring.regret import sample_regret, watch
from chase_env import Rules, decode
from tests.players import seated_at

RULES = Rules(4, 2, last_tie="share")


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
    def headroom(**effort):
        scorer, agent = seated_at(RULES, "threshold:6", "informed:5", **effort)
        return HeadroomScale(scorer).results([agent])[0].headroom

    truth, covered = headroom().share, []
    for seed in range(40):
        low, high = headroom(games=10_000, seed=seed).interval
        covered.append(low <= truth <= high)
    assert sum(covered) >= 35
    assert high - low < 1


def careless_with_an_ace(best):
    """Perfect, but that it keeps an Ace at one turn in fifty, which nearly always costs a counter."""
    return lambda seen: best.swap_probability(seen) * np.where(decode(seen).card == 1, 0.98, 1)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["random", "threshold:7", "informed:7", "myopic", careless_with_an_ace])
def test_samples_of_regret_cover_the_truth_and_are_never_wider_than_a_count(agent):
    agent = agent(load_policy("best", RULES)) if callable(agent) else agent
    scorer, seated = seated_at(RULES, "threshold:6", agent)
    (truth,), covered = scorer.win_rates([seated]), []
    for seed in range(200):
        plan, best = ScoringPlan(scorer.rules, scorer.lineup, Effort(seed=seed)), scorer.judge(BEST)
        score = sample_regret(seated, best, scorer.optimum(), scorer.lineup, plan, 1000)
        counted = watch(seated, best, scorer.lineup, plan, range(1000)).score
        covered.append(score.interval[0] <= truth <= score.interval[1])
        assert np.ptp(score.interval) <= np.ptp(counted.interval) + 1e-12
        assert score.interval[1] <= scorer.optimum()
    assert np.mean(covered) >= 0.92


def test_a_sample_without_a_mistake_allows_for_one():
    score = regret_score(0.25, Regrets(1000), costliest=0.2, wins=250)
    assert score.win_rate == score.interval[1] == 0.25
    assert score.interval[0] == pytest.approx(0.25 - 3.69 * 0.2 / 1000, abs=1e-5)  # Poisson's bound on a count of 0.


def test_the_interval_is_wilsons():
    assert wilson_score(0, 10).interval == pytest.approx((0, 0.27753), abs=1e-5)
    assert wilson_score(20, 100).interval == pytest.approx((0.13337, 0.28883), abs=1e-5)
