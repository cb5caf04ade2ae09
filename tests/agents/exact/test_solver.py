import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import AnswerKey, evaluate, exact_win_rate, exploitability, load_policy
from agents.baselines.charts import PLAIN
from agents.baselines.informed import informed
from agents.baselines.thresholds import threshold
from agents.exact import round_solvers
from agents.exact.round import round_of
from agents.exact.visits import exact_visits
from agents.loading.load import load
from agents.scoring.sampling import play_games
from chase_env import ChaseVectorEnv, Rules
from tests.players import Opaque, any_rules, erratic_network, seated_at

SEEDS = st.integers(0, 999)


def test_a_five_player_round_has_the_known_number_of_information_sets():
    situations = round_of(Rules(), 5, history=True).situations
    assert [rows.stop - rows.start for rows in situations.by_position] == [13, 173, 689, 2395, 6878]


@settings(max_examples=25)
@given(any_rules(4), SEEDS)
def test_any_policy_against_itself_wins_a_fair_share(rules, seed):
    for policy in (erratic_network(rules.players, seed), informed(seed % 14)):
        assert exact_win_rate(policy, policy, rules) == pytest.approx(1 / rules.players, abs=1e-12)


@pytest.mark.slow
@settings(max_examples=25)
@given(any_rules(4), SEEDS)
def test_the_exact_value_lies_within_the_error_of_real_games(rules, seed):
    agent, opponents = erratic_network(rules.players, seed), erratic_network(rules.players, seed + 1)
    position = [None, *range(rules.players)][seed % (rules.players + 1)]
    sampled = play_games(load(agent), opponents, rules, range(40_000), seed, position).score
    low, high = sampled.interval
    assert exact_win_rate(agent, opponents, rules, position) == pytest.approx(sampled.win_rate, abs=0.9 * (high - low))


@pytest.mark.exhaustive
@pytest.mark.slow
@pytest.mark.parametrize("rules", [Rules(5, 2, past_dealer="wrap"), Rules(5, 1, deck_king="refuse")], ids=str)
def test_five_erratic_networks_agree_with_real_games(rules):
    agent, opponents = erratic_network(5, 1), erratic_network(5, 2)
    sampled = play_games(load(agent), opponents, rules, range(200_000)).score
    assert exact_win_rate(agent, opponents, rules) == pytest.approx(sampled.win_rate, abs=np.ptp(sampled.interval))


@pytest.mark.slow
@settings(max_examples=20)
@given(any_rules(4, 2), SEEDS, st.booleans())
def test_no_policy_beats_best_and_best_wins_what_it_claims(rules, seed, against_network):
    opponents = erratic_network(rules.players, seed) if against_network else informed(seed % 14)
    key = AnswerKey(rules, opponents)
    rivals = [key.myopic, opponents, erratic_network(rules.players, seed + 1), threshold(7)]
    assert max(key.win_rates(rivals)) <= key.optimum() + 1e-12
    assert key.win_rate(Opaque(key.best)) == pytest.approx(key.optimum(), abs=1e-10)
    assert key.win_rate(Opaque(key.myopic)) == pytest.approx(key.win_rate(key.myopic), abs=1e-12)


@pytest.mark.slow
@settings(max_examples=20)
@given(any_rules(4), SEEDS)
def test_the_shortcuts_for_charts_change_no_answer(rules, seed):
    agent, opponents = PLAIN["random"](), informed(seed % 14)
    rates = [
        exact_win_rate(own(agent), other(opponents), rules)
        for own in (Opaque, lambda policy: policy)
        for other in (Opaque, lambda policy: policy)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(round_solvers, "SHARED_GRAPH_SURVIVORS", 0)
        rates.append(exact_win_rate(agent, opponents, rules))
    assert rates == pytest.approx([rates[0]] * 5, abs=1e-12)
    assert exploitability(opponents, rules) == pytest.approx(exploitability(Opaque(opponents), rules), abs=1e-12)


def test_the_solver_asks_about_every_observation_that_the_environment_produces():
    class Listener:
        def __init__(self):
            self.heard = set()

        def swap_probability(self, observations):
            self.heard.update(map(bytes, observations))
            return np.full(len(observations), 0.5)

    rules, solver, game = Rules(4, 2, past_dealer="wrap"), Listener(), Listener()
    exact_win_rate(threshold(6), solver, rules)
    play_games(load(game), game, rules, range(5000))
    assert len(game.heard) > 10_000
    assert game.heard <= solver.heard


def test_best_sits_down_in_the_environments():
    rules = Rules(3, 2)
    best = load_policy("best", rules)
    env = ChaseVectorEnv(20_000, rules=rules, autoreset_mode="NextStep")
    observations, _ = env.reset(seed=0)
    wins = np.full(20_000, np.nan)
    while np.isnan(wins).any():
        observations, _, ended, _, infos = env.step(best.swap_probability(observations).astype(int))
        wins = np.where(ended & np.isnan(wins), infos.get("win_share"), wins).astype(float)
    assert wins.mean() == pytest.approx(0.363393, abs=0.011)


def test_a_strategy_plays_informed_6_outside_the_game_it_was_solved_for():
    env = ChaseVectorEnv(500, players=3, counters=3)
    observations, _ = env.reset(seed=0)
    best = load_policy("best", Rules(3, 2))
    assert np.array_equal(best.swap_probability(observations), informed(6).swap_probability(observations))


@pytest.mark.parametrize("opponents", [threshold(6), erratic_network(3, 5)], ids=["chart", "network"])
def test_the_losses_at_each_turn_add_up_to_the_distance_from_best(opponents):
    scorer, agent = seated_at(Rules(3, 2), opponents, erratic_network(3, 0))
    lost = sum(visits.loss.sum() for visits in exact_visits(scorer.seatings.only, agent.policy))
    assert lost == pytest.approx(scorer.optimum() - scorer.win_rates([agent])[0], abs=1e-7)


def test_the_thread_count_changes_no_game_and_an_exact_value_only_by_rounding(monkeypatch):
    exact, sampled = [], []
    for threads in ("1", "3"):
        monkeypatch.setenv("CHASE_THREADS", threads)
        network = erratic_network(4, 0)
        sampled.append((evaluate("random", games=50_000), evaluate(network, rules=Rules(4), games=20_000)))
        exact.append(exploitability(network, Rules(4)))
    assert sampled[0] == sampled[1]
    assert exact[0] == pytest.approx(exact[1], abs=1e-13)


@pytest.mark.exhaustive
@pytest.mark.slow
def test_baselines_are_exact_at_seven_players():
    rules = Rules(7, 2, king="stop")
    sampled = evaluate("informed:5", "informed:6", rules, games=190_000)
    exact = evaluate("informed:5", "informed:6", rules)
    assert exact.method == "exact"
    assert exact.win_rate == pytest.approx(sampled.win_rate, abs=np.ptp(sampled.interval))
