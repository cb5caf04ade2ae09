"""Seats that differ, fields, lists of limits, and tables smaller than a policy was made for."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chase_env
from agents import (
    AnswerKey,
    Recorder,
    Settings,
    as_policy,
    evaluate,
    exploitability,
    load_policy,
    make_report,
    nash_conv,
    train,
)
from agents.runs.curve import read_curve
from chase_env import ChaseVectorEnv, Field, Rules, decode
from chase_env.game.staging import read_stage
from chase_env.players.padding import fitted
from chase_env.players.policy import FunctionPolicy
from tests.players import Opaque, any_rules, erratic_network, torch_network

SMALL = Rules(3, 2)


@pytest.mark.slow
@settings(max_examples=8)
@given(any_rules(4, 2), st.integers(0, 99))
def test_exact_values_at_a_mixed_table_add_up_and_agree_with_real_games(rules, seed):
    seats = [erratic_network(rules.players, seed), *map(load_policy, ["threshold:9", "random", "informed:3,8"])]
    seats = seats[: rules.players]
    rates = [evaluate(seats[me], [*seats[me + 1 :], *seats[:me]], rules) for me in range(rules.players)]
    assert {rate.method for rate in rates} == {"exact"}
    assert sum(rate.win_rate for rate in rates) == pytest.approx(1, abs=1e-8)  # A network rounds by the batch.
    position, others = seed % rules.players, [*seats[2:], seats[0]]
    for agent in (seats[1], "best"):
        sampled = evaluate(agent, others, rules, position, games=20_000)
        exact = evaluate(agent, others, rules, position).win_rate
        assert exact == pytest.approx(sampled.win_rate, abs=np.ptp(sampled.interval))


@pytest.mark.slow
def test_kernels_and_passes_agree_about_seats():
    seats, rules = [*map(load_policy, ["threshold:2", "informed:9", "random"])], Rules(4, 2)
    by_kernel, by_passes = AnswerKey(rules, seats), AnswerKey(rules, [*map(Opaque, seats)])
    agents = ["best", "myopic", "threshold:5"]
    assert by_kernel.win_rates(agents) == pytest.approx(by_passes.win_rates(agents), abs=1e-12)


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


def test_a_field_is_sampled_and_says_why(chase):
    ran = chase("eval threshold:7 --json --players 2 --field pass swap")
    both = [evaluate("threshold:7", vs, Rules(2)).win_rate for vs in ("pass", "swap")]
    (row,) = ran.rows
    assert (row["vs"], row["method"], row["ceiling"]) == ("field(pass swap)", "sampled", None)
    assert row["win_rate"] == pytest.approx(np.mean(both), abs=0.005)
    assert "who drew which seat is hidden" in ran.err


@pytest.mark.parametrize(
    "command", ["eval pass", "train --out run", "sweep --out run", "report pass", "play", "grade a.py"]
)
@pytest.mark.parametrize(
    ("flags", "words"), [("--seats pass swap", "4 other seats, and --seats names 2"), ("--field", "at least one spec")]
)
def test_bad_opponents_are_one_clear_line(chase, command, flags, words):
    chase(command, flags).refused(words)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("flags", "words"), [("best --field pass swap", "against a field"), ("pass --vs pass --field swap", "only one of")]
)
def test_what_eval_refuses(chase, flags, words):
    chase("eval", flags).refused(words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "vs"), [("--vs pass swap", Field(["pass", "swap"])), ("--seats pass swap", ["pass", "swap"])]
)
def test_a_run_is_scored_and_reported_against_its_own_table(chase, flags, vs):
    printed = chase("train --algo tabular --steps 20000 --players 3 --counters 1 --out run", flags).out
    expected = evaluate("run", vs)
    assert read_curve(Path("run/curve.csv"))[-1].win_rate == pytest.approx(expected.win_rate, abs=1e-12)
    assert f"{expected.win_rate:.{2 if expected.interval else 3}%}" in printed
    assert "tuned (informed:" in printed
    report = make_report("run")
    assert report.rows[0]["win_rate"] == pytest.approx(expected.win_rate, abs=1e-12)
    assert "learning-curves" in report.figures
    assert chase("train --resume --out run --steps 30000", flags).status == 0
    chase("train --resume --out run --seats swap pass").refused("cannot resume with swap pass")


@pytest.mark.slow
def test_seats_and_fields_from_python(tmp_path):
    seats = ["threshold:9", lambda seen: decode(seen).card <= 2]
    trained = train(tmp_path / "a", Settings(algo="tabular", steps=1, seats=seats), SMALL)
    assert trained.results[0].score == evaluate(tmp_path / "a", seats)
    with Recorder(tmp_path / "b", SMALL, vs=Field(seats)) as run:
        run.log(0, "informed:6")
    assert run.results[0].score == evaluate("informed:6", Field(seats), SMALL)


def test_a_list_of_limits_goes_by_the_survivors_in_compiled_code_too():
    rule, results = load_policy("Threshold: 9, a,5"), []
    for opponents in (rule, Opaque(rule)):
        env = ChaseVectorEnv(300, opponents=opponents, counters=1)
        env.reset(seed=0)
        results.append(np.concatenate([env.step(np.zeros(300, int))[0] for _ in range(10)]))
    assert np.array_equal(*results)
    view = decode(results[0])
    assert np.array_equal(rule.swap_probability(results[0]), view.card <= np.array([0, 0, 9, 1, 5, 5])[view.survivors])
    assert evaluate("informed:7,7,7,7") == evaluate("informed:7")


def test_tuned_is_a_list_that_commands_print(chase):
    ran = chase("eval tuned --json")
    (row,) = ran.rows
    assert row["win_rate"] >= 0.236056
    assert row["plays"] in ran.err
    assert evaluate(row["plays"]).win_rate == pytest.approx(row["win_rate"], abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("vs", ["informed:6", Field(["threshold:4", "threshold:9"])], ids=["informed", "field"])
def test_tuned_beats_a_single_limit_where_nothing_is_exact(vs):
    rates = [evaluate(agent, vs, Rules(10), games=40_000).win_rate for agent in ("tuned", "informed:4", "informed:6")]
    assert rates[0] > max(rates[1:])


@pytest.mark.parametrize("past_dealer", ["deck", "wrap"])
def test_a_smaller_table_looks_as_if_the_other_seats_were_out(past_dealer):
    rules, heard = Rules(4, past_dealer=past_dealer), []
    listener = fitted(FunctionPolicy("listener", heard.append, players=7), 4)
    for dealer in range(4):
        small, large = chase_env.env(rules=rules), chase_env.env(rules=replace(rules, players=7))
        small.reset(options=(stage := {"dealer": dealer, "decks": [[2, 5, 13, 13, 7, 8, 9]]}))
        large._table.usual_stage = read_stage(large.rules, stage)._replace(counters=np.int8([3] * 4 + [0] * 3))
        large.reset()
        for _ in range(4):
            if small.agent_selection == "player_0":
                listener.swap_probability(small.last()[0][None])
                assert np.array_equal(heard.pop()[0], large.observe("player_0"))
            small.step(1)
            large.step(1)


def test_a_run_or_a_module_plays_any_smaller_table(chase):
    network = as_policy(torch_network(6), outputs="logits")
    with Recorder("run", Rules(6, 1)) as run:
        run.log(0, network)
    (row,) = chase("eval run --players 3 --json").rows
    assert (row["method"], row["win_rate"]) == ("exact", pytest.approx(evaluate(network, rules=Rules(3, 1)).win_rate))
    assert chase("play --watch --players 2 --vs run").status == 0
    chase("eval run --players 7").refused("made for 6 players and this table has 7")
    assert json.loads(Path("run/run.json").read_text())["rules"]["players"] == 6
