import re

import numpy as np
import pytest
import torch

from agents import AnswerKey, evaluate, exact_win_rate
from agents.baselines.thresholds import threshold
from agents.exact.solver import Solver
from chase_env import Rules, decode
from chase_env.players.functions import FunctionPolicy
from tests.players import seated_at, torch_network

TINY = Rules(2, 1)


def batch_norm():
    layers = torch.nn.Sequential(
        torch.nn.Linear(48, 1), torch.nn.BatchNorm1d(1), torch.nn.Sigmoid(), torch.nn.Flatten(0)
    )
    return lambda seen: layers(torch.from_numpy(seen))


def softmax_over_the_batch():
    layers = torch_network(2)
    return lambda seen: layers(torch.from_numpy(seen)).softmax(dim=0)[:, 1]


def counting(patience):
    calls = []
    return lambda seen: calls.append(0) or decode(seen).card <= (6 if len(calls) < patience else 9)


@pytest.mark.parametrize("games", [None, 500])
@pytest.mark.parametrize(
    "make",
    [batch_norm, lambda: lambda seen: decode(seen).card < np.median(decode(seen).card), softmax_over_the_batch],
    ids=["batch norm", "median", "softmax"],
)
def test_a_policy_that_depends_on_the_batch_is_refused(make, games):
    for agent, vs in ((make(), "pass"), ("pass", make())):
        # Batch normalisation itself refuses, if one game outlasts all the others.
        with pytest.raises(ValueError, match=r"another batch, which is a bug|more than 1 value per channel"):
            evaluate(agent, vs, Rules(2, 2), games=games)


def test_a_policy_that_changes_while_it_is_scored_gets_no_exact_score(monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 100)
    calls = []
    evaluate(lambda seen: calls.append(0) or decode(seen).card <= 6, rules=TINY)
    for patience in {*range(2, 12), *range(12, len(calls), 40), *range(len(calls) - 12, len(calls))}:  # Each stage.
        try:
            score = evaluate(counting(patience), rules=TINY)
        except ValueError as error:
            assert "earlier calls" in str(error) or "another batch" in str(error)
        else:
            assert score.method == "sampled" or score.win_rate == rate(9)


def rate(limit):
    return pytest.approx(evaluate(f"threshold:{limit}", rules=TINY).win_rate, abs=1e-12)


def test_trying_a_policy_out_asks_no_more_of_it_than_playing_would():
    key = AnswerKey(TINY, "threshold:6")

    def squeezed(seen):  # It has no answer at a turn that these opponents never bring about.
        return (key.risks(seen)[:, :1] * 0 + (decode(seen).card[:, None] <= 7)).squeeze()

    assert evaluate(squeezed, rules=TINY).win_rate == rate(7)


def test_a_policy_that_tosses_its_own_coins_has_no_exact_score_and_is_no_opponent():
    class Tosses:
        random = np.random.default_rng(0)

        def swap_probability(self, observations):
            return self.random.random(len(observations)) < 0.5

    for agent, opponents in ((Tosses(), threshold(6)), (threshold(6), Tosses())):
        with pytest.raises(ValueError, match="Tosses gives different answers"):
            exact_win_rate(agent, opponents, Rules(3))


def test_a_function_of_one_observation_meets_three_thousand_games_in_order():
    def spy(obs):
        totals.append(int(decode(obs).counters.sum()))
        return int(decode(obs).card <= 7)

    totals = []
    assert evaluate(spy, rules=Rules(2, 2, ties="first")).method == "exact"  # Each round costs one of the 4 counters.
    assert re.search(r"(432?){3000}", "".join(map(str, totals)))


def sore_loser():
    """`informed:7`; but with two players left, it swaps up to a Jack after losing a round."""
    notes = {"last": None}

    def policy(obs):
        view = decode(obs)
        lost = notes["last"] is not None and view.counters[0] < notes["last"]
        notes["last"] = view.counters[0]
        cutoff = 11 if lost and view.survivors == 2 else 7
        return int(view.card <= cutoff and not 0 < view.lowest_given < view.card)

    return policy


@pytest.mark.slow
def test_a_memory_that_seldom_matters_is_found(monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 4000)
    score = evaluate(sore_loser())
    assert score.method == "sampled"
    assert score.win_rate == pytest.approx(0.2242, abs=0.003)  # And 23.336% without its memory.


@pytest.mark.slow
@pytest.mark.parametrize("last_tie", ["replay", "share"])
def test_a_coin_that_is_tossed_only_with_two_players_left_is_found(last_tie):
    tosses = np.random.default_rng(0)

    def policy(seen):
        view = decode(seen)
        return np.where(view.survivors == 2, tosses.random(len(seen)) < 0.5, view.card <= 7)

    scorer, agent = seated_at(Rules(last_tie=last_tie), "threshold:6", policy)
    assert "tosses coins" in scorer.plan.why_not_exact(agent)


def test_a_policy_that_the_solvers_questions_change_is_sampled():
    def policy(seen):
        return decode(seen).card <= (9 if is_solving else 6)

    is_solving = False
    scorer, agent = seated_at(TINY, "threshold:6", policy)
    is_solving = True
    score = scorer.score(agent)
    assert score.interval[0] <= evaluate("threshold:9", rules=TINY).win_rate <= score.interval[1]
    assert scorer.as_scored(agent).is_player


def test_the_solver_asks_each_question_once_though_void_rounds_come_back():
    asked = []
    Solver(TINY, [threshold(6)]).win_rates([FunctionPolicy("coin", lambda seen: asked.append(0) or seen[:, 5])])
    assert len(asked) == 1
