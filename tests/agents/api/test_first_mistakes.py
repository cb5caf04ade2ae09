"""What a student gets wrong in the first hour is answered with its cause and its fix."""

import os
import subprocess

import pytest

import agents
from chase_env import Field, InputError, OneSeatEnv, Rules, decode
from tests.processes import CHASE

RULES = Rules(2, 1)


def forgets_to_pass(observation):
    if decode(observation).card <= 6:
        return 1


def forgets_some_values(observation):
    if decode(observation).card <= 6:
        return [0.0, 1.0]


class Forgetful:
    act = staticmethod(forgets_to_pass)


@pytest.mark.parametrize(
    "agent", [forgets_to_pass, Forgetful(), agents.as_policy(forgets_some_values, outputs="values"), lambda _: None]
)
def test_a_function_that_returns_none_on_some_path(agent):
    with pytest.raises(InputError, match=r"returned None.*on every path"):
        agents.evaluate(agent, rules=RULES)


def test_a_word_in_place_of_an_action_is_shown():
    with pytest.raises(InputError, match=r"must return numbers in \[0, 1\], got 'swap'"):
        agents.evaluate(lambda _: "swap", rules=RULES)


@pytest.mark.parametrize(
    "name",
    [
        *("evaluate", "exact_win_rate", "exploitability", "nash_conv", "compare", "tournament", "make_report"),
        *("true_values", "load_policy", "train", "AnswerKey", "Recorder"),
    ],
)
def test_a_rule_as_an_argument_gets_the_line_that_works(name):
    with pytest.raises(InputError, match=rf"^{name} .* write rules=chase_env.Rules\(players=3, king='stop'\)"):
        getattr(agents, name)("pass", players=3, king="stop")
    with pytest.raises(TypeError, match=r"Rules.from_preset\(preset='cuckoo'\)"):
        getattr(agents, name)("pass", preset="cuckoo")


def test_the_advice_for_two_outputs_has_every_kind():
    for use in (lambda pair: agents.evaluate(pair, rules=RULES), lambda pair: OneSeatEnv(opponents=pair)):
        with pytest.raises(InputError, match=r'"logits".*"values".*"probability"'):
            use(lambda _: [0.3, 0.7])


def test_numbers_that_overflow_a_float():
    for weights in ([10**400, 1], [1e308, 1e308], [float("inf"), 1]):
        with pytest.raises(InputError, match="give smaller numbers"):
            Field(["pass", "swap"], weights=weights)
    with pytest.raises(InputError, match="gamma must be"):
        agents.true_values("pass", rules=RULES, gamma=10**400)
    with pytest.raises(InputError, match="learning_rate must be"):
        agents.Settings(learning_rate=10**400).config(RULES)


@pytest.mark.slow
def test_numba_must_compile():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    ran = subprocess.run([*CHASE, "eval", "pass"], env=environment, capture_output=True, text=True)
    assert ran.returncode == 2
    assert ran.stderr.endswith("unset the environment variable NUMBA_DISABLE_JIT\n")
    assert "Traceback" not in ran.stderr
