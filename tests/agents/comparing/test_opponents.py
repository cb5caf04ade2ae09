import shutil

import pytest

from agents import as_policy, compare, evaluate, load_policy, make_report
from chase_env import CardRule, Field, InputError, Rules
from tests.agents.comparing.conftest import RULES

FIELD = Field(["threshold:10", "swap"], weights=[3, 1], draw="table")


def test_runs_are_compared_against_the_opponents_that_they_trained_against(record):
    bold = record("bold", ["threshold:7", "threshold:8"], FIELD)
    shy = record("shy", ["threshold:3", "threshold:4"], FIELD)
    result = compare(bold, shy)
    assert result == compare(bold, shy, vs=FIELD)
    assert result.difference != compare(bold, shy, vs="threshold:6").difference
    assert (result.vs, result.rules) == (evaluate("pass", FIELD, RULES).vs, RULES)
    assert compare(bold[0], "tuned").vs == make_report(bold).rows[0]["vs"] == result.vs


def test_self_play_and_agents_that_are_no_runs_have_no_say(record):
    (alone,) = record("alone", ["threshold:7"], "self")
    (trained,) = record("trained", ["threshold:8"], "swap")
    assert compare(alone, trained).vs == make_report([alone, trained]).rows[0]["vs"] == "swap"
    assert compare(alone, "pass").vs == compare("swap", "pass", rules=RULES).vs == "threshold:6"


def test_runs_that_disagree_are_refused_until_the_opponents_are_named(record):
    first = record("first", ["threshold:7"], "swap")
    second = record("second", ["threshold:7"], "pass")
    with pytest.raises(InputError, match="different opponents, swap and pass; name the opponents with vs="):
        compare(first, second)
    assert compare(first, second, vs="random").difference == 0


def test_an_opponent_from_load_policy_is_recorded_by_its_spec(record, caplog):
    field = Field([load_policy("threshold:4"), load_policy("informed:9")])
    (run,) = record("mine", ["threshold:7"], field)
    report = make_report(run)
    assert report.rows[0]["vs"] == "field(threshold:4 informed:9)"
    assert "learning-curves" in report.figures
    assert not caplog.text


def test_an_object_that_borrows_a_specs_name_is_not_recorded_by_it(record):
    (run,) = record("mine", ["threshold:7"], CardRule("threshold:4", lambda card, given: card <= 9))
    with pytest.raises(InputError, match="made in a program"):
        compare(run, "pass")


def test_eval_keeps_its_default_and_gives_the_flags_for_a_runs_own_opponents(chase, record):
    (run,) = record("mine", ["threshold:7"], FIELD)
    ran = chase("eval --json", run)
    assert ran.rows[0]["vs"] == "threshold:6"
    (advice,) = [line for line in ran.err.splitlines() if "trained against" in line]
    own = chase("eval --json", run, advice.partition(", add ")[2])
    assert own.rows[0]["win_rate"] == pytest.approx(evaluate(run, FIELD).win_rate)
    assert "trained against" not in own.err


def test_a_run_without_a_policy_is_compared_by_its_recorded_score(record):
    agents = ["threshold:6", "threshold:7", "informed:7"]
    curves = record("curves", agents, "swap", keep_policy=False)
    recorded = compare(curves, "pass")
    played = compare(agents, "pass", "swap", RULES)
    assert (recorded.difference, *recorded.interval) == pytest.approx((played.difference, *played.interval), abs=1e-5)
    for elsewhere in ({"vs": "pass"}, {"rules": Rules(2, 2, king="stop")}, {"position": 0}, {"games": 100}):
        with pytest.raises(InputError, match="recorded no score against"):
            compare(curves, "pass", **elsewhere)


def test_an_opponent_that_has_changed_or_gone_is_never_replaced(chase, record):
    (rival,) = record("rival", ["threshold:4"], "swap")
    (run,) = record("mine", ["threshold:7"], rival)
    for spoil in (lambda: record("rival", ["threshold:9"], "swap", overwrite=True), lambda: shutil.rmtree(rival)):
        spoil()
        chase("report", run).refused("cannot be loaded as it was", "--vs")
        with pytest.raises(InputError, match=r"cannot be loaded as it was.*name the opponents with vs="):
            compare(run, "pass")


def test_a_report_has_a_section_for_each_set_of_opponents(record):
    report = make_report([*record("a", ["threshold:7"] * 2, "swap"), *record("b", ["threshold:5"], "pass"), "random"])
    assert [(row["runs"], row["vs"]) for row in report.rows] == [(2, "swap"), (1, "swap"), (1, "pass"), (1, "pass")]
    assert {"opponents-1-learning-curves", "opponents-2-learning-curves"} <= set(report.figures)


def test_a_recorded_score_must_have_the_precision_that_is_asked_for(record):
    runs = record("reader", [as_policy(lambda seen: 0.5, memory="round")], "swap", keep_policy=False)
    assert compare(runs, "pass", precision=0.1) == compare(runs, "pass")
    with pytest.raises(InputError, match="with that precision"):
        compare(runs, "pass", precision=1e-5)
