"""Counting, against the graph solver where both apply, and against real games past that."""

import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chase_env
from agents import AnswerKey, TooLargeError, evaluate, exact_win_rate, load_policy
from agents.exact.counter_states import last_seats
from agents.exact.counting.kernel import counted_kernel
from agents.exact.counting.lookup import Lookup
from agents.exact.opposition import read_chart
from agents.exact.round import round_of
from chase_env import ChaseVectorEnv, EverySeatEnv, Rules, decode
from chase_env.players.policy import threshold
from tests.chase_env.table import K, play, staged
from tests.players import Opaque, any_rules

CUTOFFS = st.sampled_from([0, 1, 3, 6, 9, 12, 13])


@pytest.mark.slow
@settings(max_examples=25)
@given(any_rules(4, 1), CUTOFFS)
def test_a_counted_kernel_is_the_graphs(rules, cutoff):
    def by_observation(situations, chances):
        seen = situations.observe(last_seats(rules, rules.players), np.arange(situations.count))
        return {bytes(one): row for one, row in zip(seen, chances, strict=True) if row.any()}

    round_, counted = round_of(rules, rules.players, history=True), counted_kernel(rules, rules.players, cutoff)
    searched = round_.kernel(read_chart(threshold(cutoff), round_.situations), range(rules.players))
    expected = by_observation(round_.situations, searched[..., counted.showdowns])
    found = by_observation(counted.situations, counted.chances)
    assert found.keys() == expected.keys()
    assert np.array([found[key] for key in expected]) == pytest.approx(np.array(list(expected.values())), abs=1e-15)


@pytest.mark.slow
@settings(max_examples=6)
@given(any_rules(4), st.lists(CUTOFFS, min_size=1, max_size=3))
def test_the_whole_key_is_the_graphs_at_any_turn_possible_or_not(rules, cutoffs):
    opponents = load_policy("threshold:" + ",".join(map(str, cutoffs)))
    counted, searched = AnswerKey(rules, opponents), AnswerKey(rules, Opaque(opponents))
    env, random = EverySeatEnv(200, rules=rules), np.random.default_rng(0)
    env.reset(seed=0)
    seen = np.concatenate([env.step(random.integers(2, size=200))[0] for _ in range(30)])
    assert counted.risks(seen) == pytest.approx(searched.risks(seen), abs=1e-12, nan_ok=True)
    assert counted.chances(seen) == pytest.approx(searched.chances(seen), abs=1e-6, nan_ok=True)
    for name in ("best", "myopic"):
        assert np.array_equal(*(getattr(key, name).swap_probability(seen) for key in (counted, searched)))
        assert counted.win_rate(name) == pytest.approx(searched.win_rate(name), abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("cutoff", [0, 1, 6, 12, 13])
@pytest.mark.parametrize("house", list(product(["skip", "stop"], ["deck", "keep"], ["take", "refuse"])), ids="-".join)
def test_risks_are_what_the_engine_plays_in_every_situation_of_seven_survivors(house, cutoff):
    rules = Rules(7, 1, *house, ties="dealer_safe" if cutoff in (1, 12) or house[0] == "stop" else "all")
    key, situations = AnswerKey(rules, threshold(cutoff)), counted_kernel(rules, 7, cutoff).situations
    seen = situations.observe(last_seats(rules, 7), np.arange(situations.count))
    assert np.abs(key.risks(seen) - Lookup(rules, (cutoff,) * 8).risks(seen).cumsum(axis=1)).max() < 1e-12


@pytest.mark.parametrize(
    ("deck", "turns", "risks"),
    [
        ([3], "", (0.162949646, 0.128290433)),
        ([7, 8, 9, 10, 11, 12, 5], "pppppp", (0.185799000, 0.219339773)),
        ([7, 8, 4, 10, 11, 12, 2, 9], "ppsssss", (0.107847662, 0.155732684)),
    ],
)
def test_risks_at_twelve_players_match_an_independent_count(deck, turns, risks):
    env = play(staged(deck, players=12), turns)
    assert AnswerKey(env.rules, "threshold:6").risks(env.last()[0][None])[0] == pytest.approx(risks, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["standard", "cuckoo"])
@pytest.mark.parametrize(("players", "cutoff"), [(13, 6), (24, 3), (30, 13), (51, 6)])
def test_risks_at_large_tables_are_how_often_the_round_is_lost(preset, players, cutoff):
    rules = Rules.from_preset(preset, players=players)
    key, env = (
        AnswerKey(rules, threshold(cutoff)),
        ChaseVectorEnv(30_000, rules=rules, opponents=threshold(cutoff), reward="counter"),
    )
    for action in (0, 1):
        risks = key.risks(env.reset(seed=action)[0])[:, action]
        lost = -env.step(np.full(30_000, action))[1]
        for group in (risks < 0.02, (risks >= 0.02) & (risks < 0.3), risks >= 0.3):
            spread = np.sqrt((risks * (1 - risks))[group].sum())
            assert lost[group].sum() == pytest.approx(risks[group].sum(), abs=4 * spread + 1e-6)


def test_with_one_card_in_the_deck_the_second_draw_gets_the_first_ones_discard():
    # An Ace travels past the dealer's King to the deck. The dealer has a King, and would draw that Ace.
    plain = [rank for rank in range(1, 13) for _ in range(4)]
    env = play(staged([*plain[:47], K, K, K, K, plain[47]], players=51), "s" * 47 + "ppp")
    assert AnswerKey(env.rules, "threshold:1").risks(env.last()[0][None])[0] == pytest.approx([0, 1])


def test_a_turn_that_thresholds_never_bring_about_has_no_risks_and_myopic_falls_back():
    env = play(staged([9, 2], players=12), "s")  # A threshold of 6 would not have offered the 9.
    key, seen = AnswerKey(env.rules, "threshold:6"), env.last()[0][None]
    assert np.isnan(key.risks(seen)).all()
    assert pickle.loads(pickle.dumps(key.myopic)).swap_probability(seen) == [0]
    with pytest.raises(ValueError, match=r"shape \(batch, 188\)"):
        key.risks(seen[:, :90])


@pytest.mark.exhaustive
@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", [Rules(8, 2, king="stop", last_tie="share"), Rules(9, 1, past_dealer="wrap")], ids=str
)
def test_past_the_graph_exact_values_agree_with_real_games(rules):
    key = AnswerKey(rules, "threshold:5")
    assert key.win_rate("threshold:5") == pytest.approx(1 / rules.players, abs=1e-12)
    assert key.win_rate("myopic") <= key.optimum() + 1e-12
    for policy in (key.best, key.myopic, load_policy("informed:7,6,5")):
        sampled = evaluate(policy, "threshold:5", rules, games=30_000)
        assert key.win_rate(policy) == pytest.approx(sampled.win_rate, abs=np.ptp(sampled.interval))


def test_best_at_seven_players_reads_the_counters_round_empty_seats():
    rules = Rules(7, 2)
    key, env = AnswerKey(rules, "threshold:6"), ChaseVectorEnv(20_000, rules=rules)
    seen, _ = env.reset(seed=0)
    first, playing, drift = key.chances(seen).max(axis=1), np.ones(20_000, bool), 0
    assert first.mean() == pytest.approx(key.optimum(), abs=0.002)
    for _ in range(8):  # With perfect play, the chance of winning stays the same on average.
        before = key.chances(seen).max(axis=1)
        seen, _, ended, _, infos = env.step(key.best.swap_probability(seen).astype(int))
        won = infos["final_info"]["win_share"] if infos else 0
        drift += ((np.where(ended, won, key.chances(seen).max(axis=1)) - before) * playing).mean()
        playing &= ~ended
    assert (decode(seen).survivors[playing] < 7).all()
    assert abs(drift) < 0.006


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: load_policy("best", Rules(11)), "best is limited to 10 players"),
        (lambda: load_policy("best", Rules(10, 4)), "limited to 3 counters"),
        (lambda: load_policy("myopic", Rules(7), "informed:6"), "6 players unless all opponents play one threshold"),
        (lambda: load_policy("myopic", Rules(11, past_dealer="wrap")), "10 players under past_dealer=wrap"),
        (lambda: load_policy("myopic", Rules(11, ties="first")), "10 players under ties=first"),
        (lambda: load_policy("best", Rules(9, dealt_king="shown")), "8 players .* when dealt Kings are shown"),
        (lambda: load_policy("myopic", Rules(48), "swap"), "who swap Kings, at more than 47 seats"),
        (lambda: exact_win_rate("pass", chase_env.Field(["pass", "swap", "random"])), "against a field"),
    ],
)
def test_what_is_not_counted_is_refused_with_the_reason(call, words):
    with pytest.raises(TooLargeError, match=words):
        call()
