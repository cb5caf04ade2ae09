import numpy as np
import pytest

from agents.exact.lanes import multiply_add


@pytest.mark.parametrize(("lanes", "weight_lanes"), [(1, 1), (3, 1), (3, 3), (16, 1), (16, 16)])
def test_it_gives_numpys_sums(lanes, weight_lanes):
    random = np.random.default_rng(0)
    weights, values, out = random.random((5, weight_lanes)), random.random((lanes, 5)).T, random.random((5, lanes))
    to, by, source = random.integers(5, size=(3, 200), dtype=np.int32)
    expected = out.copy()
    np.add.at(expected, to, weights[by] * values[source])
    multiply_add(out, to, weights, by, values, source)
    assert out == pytest.approx(expected, rel=1e-14)
