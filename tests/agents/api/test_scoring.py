import numpy as np
import pytest
from stable_baselines3 import PPO

import agents
from agents import (
    AnswerKey,
    ChaseVecEnv,
    Settings,
    compare,
    evaluate,
    exploitability,
    load_policy,
    nash_conv,
)
from chase_env import Field, Rules
from tests.conftest import FIXTURES

RULES = Rules(2, 2)
SMALL = Rules(3, 2)


@pytest.fixture(params=["spec", "path", "policy", "function", "model"])
def held(request):
    """One policy in each form."""
    run = FIXTURES / "format-1" / "ppo"
    policy = load_policy(run)
    forms = {"spec": str(run), "path": run, "policy": policy, "function": lambda seen: policy.swap_probability(seen)}
    return forms.get(request.param) or PPO.load(run / "model.zip")


def answers(agent, folder):
    env = ChaseVecEnv(20, rules=RULES, opponents=Field([agent]))
    env.env_method("set_opponents", [agent])
    env.seed(0)
    env.reset()
    trained = agents.train(folder, Settings(algo="tabular", steps=1, vs=agent), RULES)
    return [
        evaluate(agent, rules=RULES).win_rate,
        evaluate("best", agent, RULES).win_rate,
        agents.exact_win_rate(agent, "pass", RULES),
        agents.exploitability(agent, RULES),
        AnswerKey(RULES, agent).win_rate("myopic"),
        AnswerKey(RULES, "pass").win_rate(agent),
        evaluate(load_policy("best", RULES, vs=agent), rules=RULES).win_rate,
        agents.make_report([agent], vs=agent, rules=RULES).rows[0]["optimum"],
        trained.results[0].score.win_rate,
        env.step(np.zeros(20, int))[0].sum(),
    ]


@pytest.fixture(scope="module")
def usual_answers(tmp_path_factory):
    return answers(load_policy(FIXTURES / "format-1" / "ppo"), tmp_path_factory.mktemp("run"))


@pytest.mark.slow
def test_each_form_gets_the_same_answers_everywhere(held, usual_answers, tmp_path):
    assert answers(held, tmp_path) == pytest.approx(usual_answers, abs=1e-5)


def test_nash_conv():
    assert nash_conv(["threshold:6"] * 3, SMALL) == pytest.approx(3 * exploitability("threshold:6", SMALL))
    seats = ["pass", "threshold:9", "informed:5"]
    lineups = [[*seats[me + 1 :], *seats[:me]] for me in range(3)]
    gains = [
        evaluate("best", vs, SMALL).win_rate - evaluate(me, vs, SMALL).win_rate
        for me, vs in zip(seats, lineups, strict=True)
    ]
    assert nash_conv(seats, SMALL) == pytest.approx(sum(gains), abs=1e-12)
    with pytest.raises(ValueError, match="needs 5 policies, one a seat, got 3"):
        nash_conv(seats)


def test_an_exact_comparison_is_the_difference_of_two_scores(chase):
    lead = compare("informed:7", "threshold:7")
    assert (lead.method, lead.interval) == ("exact", None)
    assert lead.difference == pytest.approx(0.233361351614 - 0.204163252618, abs=1e-9)
    (row,) = chase("eval informed:7 --baseline threshold:7 --json").rows
    assert (row["baseline"], row["difference"], row["difference_interval"]) == ("threshold:7", lead.difference, None)
    assert "+2.920" in chase("eval informed:7 --baseline threshold:7").out
