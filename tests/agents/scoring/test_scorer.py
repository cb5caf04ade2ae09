import pytest

from agents import Recorder, load_policy, make_report, true_values
from agents.baselines.informed import informed
from agents.baselines.thresholds import threshold
from agents.recording.scorekeeper import curve_point
from agents.scoring.headroom import HeadroomScale
from chase_env import Field, Rules
from tests.players import Opaque, seated_at


def test_sampled_regrets_estimate_the_win_rate_closely(monkeypatch):
    monkeypatch.setattr("agents.recording.scorekeeper.CURVE_GAMES", 4000)
    scorer, agent = seated_at(Rules(), threshold(6), informed(7))
    low, high = curve_point(scorer, agent, seed=0).score.interval
    assert low < 0.233361351614 < high < low + 0.002


@pytest.mark.slow
def test_a_row_does_not_depend_on_what_is_listed_beside_it(chase, small_limits, few_games):
    rules, flags = Rules(4, 1), "--players 4 --counters 1 --json"
    with Recorder("no-policy", rules, keep_policy=False) as run:
        run.log(0, lambda observations: observations[:, 4] == 0)
    (alone,), (beside, _) = (make_report(named, rules=rules).rows for named in (["best"], ["best", "no-policy"]))
    assert alone == beside
    assert (alone["ceiling"], alone["headroom"]) == ("best", 1)
    together = chase("eval best threshold:7", flags).rows
    assert together == [*chase("eval best", flags).rows, *chase("eval threshold:7", flags).rows]
    graded = chase("grade threshold:7 best", flags).rows
    assert [(row.pop("submission"), row.pop("notes")) for row in graded] == [
        ("best", ["used_solver"]),
        ("threshold:7", ["same_as:threshold:7"]),
    ]
    for row, alone in zip(graded, together, strict=True):
        assert {name: row[name] for name in alone} == alone | {"win_rate": pytest.approx(alone["win_rate"], abs=1e-12)}
    assert make_report("threshold:7", rules=rules, headroom=True).rows[0]["ceiling"] == "best"


def test_an_answer_does_not_depend_on_earlier_calls():
    def last_result(*named):
        scorer, *agents = seated_at(Rules(3, 9), Opaque(threshold(6)), *named)
        return [HeadroomScale(scorer).results([agent]) for agent in agents][-1]

    assert last_result("best", "pass") == last_result("pass")


def test_the_oracle_is_no_policy():
    with pytest.raises(ValueError, match="oracle cannot take a seat: it is told who sits where"):
        load_policy("oracle", Rules(2, 1), Field(["pass", "swap"]))


@pytest.mark.parametrize("word", ["memoryless", "oracle"])
def test_against_fixed_opponents_three_words_have_the_optimal_values(word):
    same, best = (true_values(one, rules=Rules(3, 2), reward="counter", gamma=0.9) for one in (word, "best"))
    assert same.expected_return == best.expected_return
