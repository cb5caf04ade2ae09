import numpy as np
import pytest

import chase_env
from agents import exploitability, load_policy
from agents.exact import cache
from chase_env import Rules
from tests.players import Opaque

LE_HER = Rules.from_preset("le_her")


def test_le_her_has_waldegraves_value(chase):
    """Bellhouse and Fillion, Statistical Science 30(1), 2015."""
    (row,) = chase("eval equilibrium --vs equilibrium --preset le_her --position 0 --json").rows
    assert row["win_rate"] == pytest.approx(11327 / 22100, abs=1e-7)


def test_le_her_has_waldegraves_mixed_strategies():
    strategy, env = load_policy("equilibrium", LE_HER), chase_env.env(rules=LE_HER)
    first, dealer = [], []
    for card in range(1, 14):
        env.reset(options={"dealer": 1, "decks": [[card, card]]})
        first.append(env.last()[0])
        env.step(0)
        dealer.append(env.last()[0])
    assert strategy.swap_probability(np.array(first)) == pytest.approx([1] * 6 + [3 / 8] + [0] * 6, abs=1e-3)
    assert strategy.swap_probability(np.array(dealer)) == pytest.approx([1] * 7 + [5 / 8] + [0] * 5, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", [Rules(2, 3), Rules(3, 3, past_dealer="wrap", last_tie="share"), Rules(4, 2)], ids=str
)
def test_best_has_next_to_nothing_to_gain(rules):
    solved = cache.equilibrium(rules)
    assert -1e-9 < solved.exploitability < 5e-5
    assert exploitability(Opaque(cache.equilibrium(rules).strategy), rules) == pytest.approx(solved.exploitability)


def test_it_is_solved_once(monkeypatch, tmp_path):
    monkeypatch.setenv("CHASE_CACHE", str(tmp_path))
    first = cache.equilibrium(LE_HER)
    monkeypatch.delattr(cache, "solve_equilibrium")
    assert np.array_equal(cache.equilibrium(LE_HER).strategy.entries[2], first.strategy.entries[2])


def test_a_cache_that_cannot_be_written_is_reported_and_the_answer_still_given(chase, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CHASE_CACHE", str(tmp_path / "file" / "cache"))
    ran = chase("solve --preset le_her --json")
    assert ran.rows[0]["path"] is None
    assert "Set CHASE_CACHE" in ran.err
