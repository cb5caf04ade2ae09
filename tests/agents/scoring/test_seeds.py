import numpy as np
import pytest

from agents import Score, compare, evaluate
from agents.scoring.seeds import lead_over_seeds, mean_over_seeds, student_95
from chase_env import Rules


def exact(values):
    return [(value, None) for value in values]


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.7062), (2, 4.3027), (4, 2.7764), (30, 2.0423), (5000, 1.9604)])
def test_students_t_is_as_in_the_tables(freedom, t):
    assert student_95(freedom) == pytest.approx(t, abs=1e-4)


def test_the_interquartile_mean_and_its_interval():
    assert mean_over_seeds(exact([0.2])) == (0.2, None)
    assert mean_over_seeds(exact([0, 1]))[1] == pytest.approx((0.5 - 6.3531, 0.5 + 6.3531), abs=1e-3)
    # The plain mean is 3, and its variance 12.5 / 5. The interval reaches from 2 to the far end of Student's.
    middle, (_, high) = mean_over_seeds(exact([9, 1, 2, 3, 0]))
    assert (middle, high) == pytest.approx((2, 3 + 2.7764 * 2.5**0.5), abs=1e-3)
    assert mean_over_seeds([(3, (-1, 7)), (3, (-1, 7))]) == (3, (-1, 7))  # The deals' error does not average out.


def normal(random, shape):
    return random.normal(size=shape)


def often_tied(random, shape):
    """Half of the seeds find the same policy."""
    return random.normal(size=shape) * (random.random(shape) < 0.5)


@pytest.mark.parametrize("draw", [normal, often_tied])
def test_intervals_over_seeds_cover_and_narrow_with_each_seed(draw):
    typical_widths = []
    for seeds in range(2, 11):
        samples = 0.3 + 0.001 * draw(np.random.default_rng(seeds), (600, seeds))
        low, high = np.array([mean_over_seeds(exact(scores))[1] for scores in samples]).T
        assert np.mean((low <= 0.3 + 1e-12) & (high >= 0.3 - 1e-12)) > 0.92
        assert (high - low > 1e-12).tolist() == (np.ptp(samples, axis=1) > 0).tolist()
        typical_widths.append(np.median(high - low))
    assert typical_widths == sorted(typical_widths, reverse=True)


@pytest.mark.parametrize("seeds", [2, 3, 4, 5, 10])
def test_intervals_and_leads_over_seeds_cover_without_being_too_wide(seeds):
    samples = np.random.default_rng(seeds).normal(0.3, 0.001, (1000, 2, seeds))
    means = [mean_over_seeds(exact(first))[1] for first, _ in samples]
    assert 0.92 < np.mean([low < 0.3 < high for low, high in means]) < 0.98
    leads = [lead_over_seeds([*map(Score, a)], [*map(Score, 3 * b - 0.6)]).interval for a, b in samples]
    assert np.mean([low < 0 < high for low, high in leads]) > 0.92


def test_two_lists_are_compared_as_methods():
    rules, informed, plain = Rules(3, 2), ["informed:6", "informed:7", "informed:8"], ["threshold:1", "threshold:2"]
    rates = {spec: evaluate(spec, rules=rules).win_rate for spec in informed + plain}
    ahead = compare(informed, plain, rules=rules)
    assert ahead.difference == pytest.approx(np.mean([*map(rates.get, informed)]) - np.mean([*map(rates.get, plain)]))
    assert (ahead.method, ahead.runs) == ("seeds", (3, 2))
    assert compare(plain, informed, rules=rules).interval == pytest.approx([-end for end in ahead.interval[::-1]])
    _, (low, high) = mean_over_seeds(exact(map(rates.get, informed)))
    fixed = rates["threshold:1"]
    assert compare(informed, "threshold:1", rules=rules).interval == pytest.approx((low - fixed, high - fixed))
    assert compare(informed, ["pass"], rules=rules).interval is None
    for runs, words in (([], "empty"), (["pass", "pass"], "twice")):
        with pytest.raises(ValueError, match=words):
            compare(runs, informed, rules=rules)
