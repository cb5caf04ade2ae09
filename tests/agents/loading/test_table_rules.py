import pytest

import agents
from agents import as_policy, evaluate, exploitability, load_policy
from chase_env import Rules
from tests.conftest import FIXTURES

RULES = Rules(2, 2)


def test_a_run_brings_its_rules_to_every_function():
    run = FIXTURES / "format-1" / "ppo"
    assert agents.exploitability(run) == agents.exploitability(run, RULES)
    assert agents.exact_win_rate(run, "pass") == agents.exact_win_rate(run, "pass", RULES)


def test_a_loaded_policy_brings_its_rules_as_its_name_does():
    run = FIXTURES / "format-1" / "ppo"
    for held in (load_policy(run), as_policy(run, name="mine"), load_policy(run / "model.zip"), run / "model.zip"):
        assert evaluate(held).win_rate == pytest.approx(evaluate(run).win_rate, abs=1e-6)
        assert exploitability(held) == pytest.approx(exploitability(run), abs=1e-6)
    cuckoo = Rules.from_preset("cuckoo", players=3)
    assert evaluate(load_policy("best", cuckoo)).win_rate == pytest.approx(evaluate("best", rules=cuckoo).win_rate)
