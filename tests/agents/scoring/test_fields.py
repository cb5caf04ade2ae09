"""Exact answers against a field, beside an independent brute-force program and beside real games."""

import json

import numpy as np
import pytest

from agents import AnswerKey, ChaseVecEnv, TabularEnv, evaluate, load_policy, make_report, true_values
from agents.recording.scorekeeper import curve_point
from chase_env import ChaseVectorEnv, Field, OneSeatEnv, Rules, decode
from tests.conftest import FIXTURES
from tests.players import Opaque, erratic_network, seated_at

ROWS = json.loads((FIXTURES / "reference_fields.json").read_text())
SMALL = Rules(3, 2)
TABLE = "--players 3 --counters 2"
PAIR = ["threshold:4", "threshold:8"]


def loaded(field):
    return Field([load_policy(one) for one in field.policies], field.weights, field.draw)


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['agent']}-{row['draw']}-{row['players']}")
def test_the_reference_values(row):
    field = Field(row["field"], row["weights"], row["draw"])
    score = evaluate(row["agent"], field, Rules(row["players"], row["counters"]))
    assert (score.method, score.win_rate) == ("exact", pytest.approx(row["win_rate"], abs=1e-9))


@pytest.mark.parametrize("agent", ["oracle", "memoryless", erratic_network(3, 0)], ids=["oracle", "memoryless", "net"])
@pytest.mark.parametrize("draw", ["seat", "table"])
def test_real_games_agree(agent, draw):
    field = Field(["pass", "informed:9", erratic_network(3, 1), "pass", "swap"], [3, 2, 1, 1, 0], draw)
    exact, played = (evaluate(agent, field, Rules(3, 2, king="stop"), games=games) for games in (None, 60_000))
    assert exact.method == "exact"
    assert played.win_rate == pytest.approx(exact.win_rate, abs=0.007)


@pytest.mark.parametrize("draw", ["seat", "table"])
def test_the_last_info_names_the_members_that_were_drawn(draw):
    field, rules = loaded(Field(["pass", "swap", "random"], [3, 1, 0], draw)), Rules(3, 1)
    one, seatings = OneSeatEnv(opponents=field, rules=rules), []
    for seed in range(300):
        view = decode(one.reset(seed=seed, options={"dealer": 0})[0])
        while not (step := one.step(0))[2]:
            assert step[4]["opponents"] == (-1, -1)
        assert step[4]["opponents"] == (1 - view["passed"][1:]).tolist()
        seatings.append(step[4]["opponents"])
    assert np.mean(seatings) == pytest.approx(0.25, abs=0.07)
    assert (np.ptp(seatings, axis=1) == 0).all() == (draw == "table")

    for mode in ("SameStep", "NextStep"):
        many = ChaseVectorEnv(300, opponents=field, rules=rules, autoreset_mode=mode)
        many.reset(seed=list(range(300)), options={"dealer": 0})
        _, _, ended, _, infos = many.step(np.zeros(300, int))
        assert np.array_equal(infos.get("final_info", infos)["opponents"][ended], np.array(seatings)[ended])
    sb3 = ChaseVecEnv(20, opponents=field, rules=rules)
    sb3.reset()
    _, _, ended, infos = sb3.step(np.zeros(20, int))
    assert [len(info.get("opponents", ())) for info in infos] == (2 * ended).tolist()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (({"pass": 0.9, "swap": 0.1},), "weights=.9, 1."),
        (({"pass", "swap"},), "list of policies"),
        *(((PAIR, weights), "2 numbers") for weights in ([1], [1, -1], [0, 0], [1, np.nan], "91", 3)),
        ((PAIR, {"a": 1, "b": 1}), "2 numbers"),
        ((PAIR, None, "game"), "seat, table"),
    ],
)
def test_a_field_that_makes_no_sense_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        Field(*arguments)


@pytest.mark.parametrize(("reward", "gamma"), [("win", 1.0), ("counter", 0.5)])
def test_q_is_the_mean_over_the_seatings_that_bring_a_situation_about(reward, gamma):
    policy, members = erratic_network(3, 0), {"threshold:4": 0.75, "informed:8": 0.25}
    truth = true_values(policy, Field([*members], [3, 1], "table"), SMALL, reward, gamma)
    weighted, weights, discounted = {}, {}, 0.0
    for member, share in members.items():
        own = true_values(policy, member, SMALL, reward, gamma)
        discounted += share * sum(visits.sum() for _, visits, _ in own.situations())
        for seen, visits, _ in true_values(policy, member, SMALL).situations():
            for key, often, q in zip(map(bytes, seen), share * visits, own.q(seen), strict=True):
                weighted[key], weights[key] = weighted.get(key, 0) + often * q, weights.get(key, 0) + often
    ((seen, visits, q),) = truth.situations()
    assert set(map(bytes, seen)) == set(weights)
    met = np.array([weights[bytes(one)] > 1e-12 for one in seen])
    assert np.allclose(q[met], [weighted[bytes(one)] / weights[bytes(one)] for one in seen[met]], atol=1e-9)
    assert visits.sum() == pytest.approx(discounted)
    assert np.isfinite(truth.v(seen)).all()


@pytest.mark.parametrize("draw", ["seat", "table"])
def test_memoryless_lies_between_each_members_best_response_and_the_oracle(draw):
    members = ["threshold:2", "informed:9", "random"]
    key = AnswerKey(SMALL, Field(members, [1, 2, 1], draw))
    responses = key.win_rates([AnswerKey(SMALL, member).best for member in members])
    assert max(responses) + 0.001 < key.win_rate(key.memoryless) < key.optimum() == key.win_rate("oracle")
    assert key.win_rate(Opaque(key.memoryless)) == pytest.approx(key.win_rate("memoryless"), abs=1e-12)


def test_fixed_opponents_are_one_seating():
    scores = [evaluate(word, rules=SMALL) for word in ("best", "oracle", "memoryless")]
    assert (
        scores == [evaluate("best", Field(["threshold:6", load_policy("threshold:6"), "pass"], [1, 2, 0]), SMALL)] * 3
    )


@pytest.mark.slow
def test_whatever_must_play_games_is_scored_by_its_regret():
    field = Field(PAIR, [2, 1])
    key = AnswerKey(SMALL, field)

    class Player:
        policy = key.memoryless

        def act(self, observation):
            return self.policy.swap_probability(observation[None])[0]

    low, high = evaluate(Player(), field, SMALL).interval
    assert low < key.win_rate("memoryless") < high < low + 0.001


def test_intervals_by_regret_cover():
    scorer, agent = seated_at(Rules(3, 3), Field(PAIR, [2, 1]), "informed:7")
    intervals = np.array([curve_point(scorer, agent, seed).score.interval for seed in range(100)])
    truth = scorer.score(agent).win_rate
    assert ((intervals[:, 0] < truth) & (truth < intervals[:, 1])).mean() >= 0.9


def test_what_a_field_has_no_answer_to_names_what_serves(chase):
    for word in ("best", "myopic"):
        chase("eval", word, "--field", *PAIR, TABLE).refused("oracle", "memoryless")
    for ask in (load_policy, true_values):
        with pytest.raises(ValueError, match="name memoryless"):
            ask("oracle", vs=Field(PAIR), rules=SMALL)
    with pytest.raises(ValueError, match="name the seats"):
        TabularEnv(Field(PAIR))
    chase("eval pass --weights 1").refused("need --field")
    chase("eval oracle --field thresholds").refused("38,416", "one draw")
    assert "ways to seat it" in evaluate("pass", Field([f"threshold:{k}" for k in range(14)])).why_sampled


def test_eval_and_tournament_take_weights_and_a_draw(chase):
    flags = "--field threshold:4 threshold:8 --weights 9 1 --draw table", TABLE
    (row,), (cell,) = (chase(command, "informed:7 --json", *flags).rows for command in ("eval", "tournament"))
    assert row["win_rate"] == cell["win_rate"] == pytest.approx(0.39872387202)
    assert (row["vs"], row["ceiling"]) == ("field(90% threshold:4, 10% threshold:8; draw=table)", "oracle")
    assert "a bound, which no real player need reach" in chase("eval", *flags).out


@pytest.mark.slow
def test_a_run_keeps_its_fields_odds_and_is_reported_against_the_oracle(chase):
    field = "--field threshold:4 threshold:8 --draw table --weights"
    assert "oracle (a bound" in chase("train --algo tabular --steps 9000 --out run", field, "9 1", TABLE).out
    chase("train --resume --out run", field, "1 9").refused("90% threshold:4", "cannot resume")
    assert chase("train --resume --out run --steps 20000", field, "0.9 0.1").status == 0
    assert chase("train --resume --out run --steps 30000").status == 0
    report = make_report(["run", "oracle"])
    mine, oracle = report.rows
    assert mine["win_rate"] == evaluate("run", Field(PAIR, [9, 1], "table")).win_rate
    assert (oracle["win_rate"], oracle["headroom"]) == pytest.approx((0.40233270668, 1))
    assert sum(one["win_rate_lost"] for one in report.mistakes) == pytest.approx(
        oracle["win_rate"] - mine["win_rate"], 1e-4
    )
    assert report.sections[0].groups[0].curves[0][-1].win_rate == mine["win_rate"]
    assert "no real player need reach" in report.save("page").read_text(encoding="utf-8")
    assert not make_report("run", vs=Field(PAIR)).sections[0].groups[0].curves[0]
