import threading

import pytest

import chase_env
from agents import AnswerKey, load_policy
from agents.baselines.charts import PLAIN
from chase_env import ChaseVectorEnv, Rules
from tests.conftest import ROOT
from tests.players import Opaque

TINY = Rules(2, 1)


@pytest.mark.parametrize("wrap", [Opaque, lambda rule: rule], ids=["object", "chart"])
def test_a_key_keeps_its_opponent_as_it_was(wrap):
    rule = load_policy("informed:3")
    key, expected = AnswerKey(TINY, wrap(rule)), AnswerKey(TINY, "informed:3")
    rule.chart[:] = 1
    assert key.win_rates(["pass", "best"]) == pytest.approx(expected.win_rates(["pass", "best"]), abs=1e-12)


def test_a_key_notices_a_change_in_an_opponent_that_it_cannot_copy():
    opponent = Opaque(load_policy("informed:3"))
    opponent.lock = threading.Lock()
    key = AnswerKey(TINY, opponent)
    key.optimum()
    opponent.policy = load_policy("swap")
    seen = ChaseVectorEnv(rules=TINY).reset()[0]
    for ask in (key.optimum, lambda: key.win_rate("pass"), lambda: key.chances(seen)):
        with pytest.raises(ValueError, match="has changed since it was first asked"):
            ask()


def test_a_hint_is_the_chance_of_winning_after_each_action():
    env = chase_env.env(preset="le_her")
    env.reset(options={"dealer": 1, "decks": [[7]]})
    # The dealer keeps, so a 7 wins against the 24 lower cards of 51. A swap wins if it gets one of
    # the 20 cards from 8 to Queen; a King refuses and wins, and the dealer wins a tie.
    passing, swapping = AnswerKey(env.rules, PLAIN["pass"]()).chances(env.last()[0][None])[0]
    assert (passing, swapping) == pytest.approx((24 / 51, 20 / 51))


def test_a_key_shows_only_what_the_manual_lists():
    page = (ROOT / "docs" / "evaluation.md").read_text(encoding="utf-8")
    for name in dir(AnswerKey(TINY, "pass")):
        assert name.startswith("_") or f"`key.{name}" in page or f"`{name}`" in page
