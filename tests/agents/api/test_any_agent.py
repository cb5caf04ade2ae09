"""Agents as students write them, through every call and command that takes one."""

import random
from collections import deque
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack
from torch import nn
from torch.distributions import Bernoulli, Categorical

from agents import ChaseVecEnv, Recorder, as_policy, compare, evaluate, load_policy, make_report
from chase_env import CardRule, OneSeatEnv, Rules, decode
from tests.players import torch_network

SMALL = Rules(3, 2)
TABLE = "--players 3 --counters 2"
EXPLORER = """
import random
from chase_env import decode
tosses = random.Random(0)
def policy(obs):
    return tosses.randrange(2) if tosses.random() < 0.2 else int(decode(obs).card <= 7)
"""
ACTOR = """
from chase_env import decode
class Agent:
    def reset(self):
        self.turns = 0
    def act(self, obs):
        self.turns += 1
        return int(decode(obs).card <= 7)
policy = Agent
"""


@pytest.fixture(autouse=True)
def fewer_games(monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 2000)


def exact(agent):
    score = evaluate(agent, rules=SMALL)
    assert score.method == "exact"
    return score.win_rate


def covers(score, win_rate):
    return score.method == "sampled" and score.interval[0] <= win_rate <= score.interval[1]


def low_card(obs):
    return 1 if decode(obs).card <= 7 else 0


class QTable(dict):
    def __missing__(self, key):
        return [0.5, low_card(key)]


def looked_up(obs, q=QTable()):  # noqa: B008
    return np.argmax(q[tuple(obs)])


@pytest.mark.parametrize(
    "function",
    [
        low_card,
        looked_up,
        lambda obs: int(obs[:13].sum() <= 7),
        lambda obs: bool(decode(obs).card < 8),
        lambda obs: torch.tensor([0.5, low_card(obs)]).argmax(),
        lambda obs: np.array([low_card(obs)]),
        lambda obs: (low_card(obs), None),
        as_policy(low_card, batched=False),
    ],
)
def test_a_function_of_one_observation_is_exact(function):
    assert exact(function) == pytest.approx(exact("threshold:7"), abs=1e-12)


def test_a_function_of_one_observation_can_be_an_opponent():
    assert evaluate("best", low_card, SMALL).win_rate == pytest.approx(evaluate("best", "threshold:7", SMALL).win_rate)


def test_a_function_that_explores_is_sampled_and_says_why():
    scope = {}
    exec(EXPLORER, scope)
    score = evaluate(scope["policy"], rules=SMALL)
    assert covers(score, exact(CardRule("explorer", lambda card, _: 0.9 if card <= 7 else 0.1)))
    assert "tosses coins" in score.why_sampled
    assert "tosses coins" in repr(score)
    assert evaluate(scope["policy"], rules=SMALL, games=300).games == 300


def test_a_function_that_seldom_explores_is_not_taken_for_exact():
    tosses = random.Random(0)
    assert evaluate(lambda obs: low_card(obs) ^ (tosses.random() < 0.002), rules=SMALL).method == "sampled"


class Diarist:
    """Plays a threshold, and writes down each game's observations."""

    def __init__(self):
        self.games = []

    def reset(self):
        self.games.append([])

    def act(self, obs):
        self.games[-1].append(obs.copy())
        return low_card(obs)


def test_an_object_with_act_meets_whole_games_in_order_and_the_deals_of_any_other_agent():
    agent = Diarist()
    assert evaluate(agent, rules=SMALL, games=200, seed=3) == evaluate("threshold:7", rules=SMALL, games=200, seed=3)
    assert len(agent.games) >= 200
    for game in filter(None, agent.games):
        counters = decode(np.array(game)).counters.sum(axis=1)
        assert (np.diff(counters) <= 0).all()
    assert max(map(len, agent.games)) > 2


def test_memory_that_changes_play_changes_the_score():
    class FirstTurnOnly:
        def reset(self):
            self.is_first = True

        def act(self, obs):
            action, self.is_first = low_card(obs) if self.is_first else 0, False
            return action

    agent, env, wins = FirstTurnOnly(), OneSeatEnv(rules=SMALL), 0
    env.reset(seed=0)
    for _ in range(games := 6000):
        (obs, _), done = env.reset(), False
        agent.reset()
        while not done:
            obs, reward, done, *_ = env.step(agent.act(obs))
        wins += reward > 0
    score = evaluate(agent, rules=SMALL)
    assert score.win_rate == pytest.approx(wins / games, abs=0.02)
    assert exact("pass") < score.interval[0] < score.interval[1] < exact("threshold:7")


def test_an_agent_that_remembers_is_compared_with_others():
    lead = compare(Diarist(), "threshold:5", rules=SMALL)
    assert lead.interval[0] <= exact("threshold:7") - exact("threshold:5") <= lead.interval[1]


@pytest.mark.parametrize("agent", [Diarist(), lambda obs: random.randrange(2)])
def test_a_player_is_no_opponent(agent):
    with pytest.raises(ValueError, match="cannot be an opponent"):
        evaluate("pass", agent, SMALL)


def test_a_player_is_recorded_and_not_stored(few_games, tmp_path):
    agent = Diarist()
    agent.reset()
    with Recorder(tmp_path / "run", rules=SMALL) as run:
        assert covers(run.log(10, agent), exact("threshold:7"))
    assert agent.games == [[]]  # The loop's own game goes on undisturbed.
    assert covers(run.results[0].score, exact("threshold:7"))
    with pytest.raises(ValueError, match="holds only a curve"):
        load_policy(tmp_path / "run")
    assert make_report(tmp_path / "run").rows[0]["win_rate"] == run.results[0].score.win_rate


@pytest.mark.slow
@pytest.mark.parametrize("source", [EXPLORER, ACTOR], ids=["explorer", "actor"])
def test_every_command_takes_a_player(chase, monkeypatch, source):
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 200)
    Path("mine.py").write_text(source)
    ran = chase("eval mine.py --json", TABLE)
    assert ran.rows[0]["method"] == "sampled"
    assert "Sampled, because policy mine.py" in ran.err
    assert chase("grade mine.py --json", TABLE).rows[0]["win_rate"] == pytest.approx(ran.rows[0]["win_rate"], abs=0.02)
    assert [(row["agent"], row["vs"]) for row in chase("tournament mine.py pass --json", TABLE).rows] == [
        ("mine.py", "pass"),
        ("pass", "pass"),
    ]
    assert chase("play --watch --agent mine.py --seed 1", TABLE).status == 0
    assert chase("report mine.py --out report", TABLE).status == 0
    chase("eval pass --vs mine.py", TABLE).refused("cannot be an opponent")
    chase("train --out run --vs mine.py", TABLE).refused("cannot be an opponent")


@pytest.mark.slow
def test_a_recurrent_model_plays_as_it_does_in_its_own_loop(chase, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 500)
    model = RecurrentPPO("MlpLstmPolicy", ChaseVecEnv(2, rules=SMALL), seed=0, policy_kwargs={"lstm_hidden_size": 8})
    for weights in model.policy.parameters():
        weights.data.normal_(generator=torch.Generator().manual_seed(1))
    model.save("model")

    class Loop:
        def __init__(self, forgets):
            self.forgets = forgets

        def reset(self):
            self.state = None

        def act(self, obs):
            action, state = model.predict(obs, self.state, deterministic=True)
            self.state = None if self.forgets else state
            return action

    own, forgetful = (evaluate(Loop(forgets), rules=SMALL, games=300).win_rate for forgets in (False, True))
    assert evaluate(as_policy(model, greedy=True), games=300).win_rate == own != forgetful
    assert chase("eval model.zip --greedy --games 300 --json", TABLE).rows[0]["win_rate"] == own


def test_a_frame_stack_is_scored_as_its_refusal_says():
    model = PPO("MlpPolicy", VecFrameStack(ChaseVecEnv(2, rules=SMALL), 3), seed=0)

    class Stacked:
        def reset(self):
            self.frames = deque([np.zeros(62, np.float32)] * 3, maxlen=3)

        def act(self, obs):
            self.frames.append(obs)
            return model.predict(np.concatenate(self.frames), deterministic=True)

    assert "act" in evaluate(Stacked(), rules=SMALL, games=50).why_sampled


def test_greedy_play_is_what_predict_gives():
    model = PPO("MlpPolicy", ChaseVecEnv(2, rules=SMALL), seed=0)
    greedy = exact(as_policy(model, greedy=True))
    assert greedy == pytest.approx(exact(lambda obs: model.predict(obs, deterministic=True)), abs=1e-6)
    assert abs(greedy - exact(model)) > 0.005
    assert evaluate(model.predict, rules=SMALL, games=500).win_rate == pytest.approx(exact(model), abs=0.06)


@pytest.mark.parametrize(
    ("agent", "same"),
    [
        ("random", "pass"),
        ("best", "best"),
        (CardRule("mixed", lambda card, _: 1 - card / 14), "threshold:6"),
        (lambda seen: 1 - decode(seen).card / 14, "threshold:6"),
    ],
)
def test_greedy_takes_the_likelier_action_and_passes_on_a_tie(agent, same):
    agent = load_policy(agent, SMALL) if agent == "best" else agent
    assert exact(as_policy(agent, greedy=True)) == pytest.approx(exact(same), abs=1e-12)


def test_greedy_is_a_flag(chase):
    rows = chase("eval random equilibrium best tuned --greedy --json --players 2 --counters 1").rows
    plain = chase("eval pass best tuned --json --players 2 --counters 1").rows
    assert [rows[row]["win_rate"] for row in (0, 2, 3)] == [row["win_rate"] for row in plain]


@pytest.mark.parametrize(
    "distribution",
    [
        lambda logits: Categorical(logits=logits),
        lambda logits: Bernoulli(logits=logits[:, 1] - logits[:, 0]),
        lambda logits: Bernoulli(logits=logits[:, 1:] - logits[:, :1]),
    ],
)
def test_a_module_may_return_a_distribution(distribution):
    class Actor(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = torch_network(3)

        def forward(self, seen):
            return distribution(self.body(seen))

    assert exact(Actor()) == pytest.approx(exact(as_policy(torch_network(3), outputs="logits")), abs=1e-6)


def test_probabilities_that_are_called_logits_are_refused_with_the_line_that_works():
    softmax, steep = nn.Sequential(torch_network(3), nn.Softmax(dim=1)), torch_network(3)
    steep[-1].weight.data *= 30

    def sigmoid(seen):
        return steep(torch.tensor(seen)).diff().sigmoid()[:, 0].detach().numpy() * (decode(seen).card < 13)

    for network in (softmax, sigmoid, lambda obs: softmax(torch.tensor(obs).reshape(1, 62))[0]):
        with pytest.raises(ValueError, match=r'as_policy\(network, outputs="probability"\)'):
            exact(as_policy(network, outputs="logits"))
    logits = exact(as_policy(torch_network(3), outputs="logits"))
    assert exact(as_policy(softmax, outputs="probability")) == pytest.approx(logits, abs=1e-6)
    assert exact(as_policy(nn.Sequential(torch_network(3), nn.LogSoftmax(dim=1)), "logits")) == pytest.approx(logits)


def test_act_may_return_its_action_with_more_and_a_function_is_told_not_to():
    class Reinforce:
        def act(self, obs):
            return low_card(obs), torch.tensor([-0.7], requires_grad=True)

    assert evaluate(Reinforce(), rules=SMALL, games=100) == evaluate("threshold:7", rules=SMALL, games=100)
    with pytest.raises(ValueError, match=r"\(action, log_prob\), return the action alone"):
        exact(lambda obs: (low_card(obs), torch.tensor(-0.7, requires_grad=True)))


def test_a_probability_may_be_rounded_past_one():
    assert exact(lambda obs: 1.0000000000000002 * low_card(obs)) == exact(low_card)
    with pytest.raises(ValueError, match=r"in \[0, 1\], got 1.001"):
        exact(lambda obs: 1.001)


def test_features_may_be_a_dict():
    class ByName(nn.Module):
        def forward(self, parts):
            return torch.stack([parts["card"], parts["cutoff"]], dim=1)

    def features(seen):
        return {"card": decode(seen).card.astype(float), "cutoff": np.full(len(seen), 7.5)}

    for agent, outputs in [
        (ByName(), "values"),
        (lambda parts: parts["card"] < parts["cutoff"], None),
        (lambda parts: 1 if parts["card"] < parts["cutoff"] else 0, None),
    ]:
        assert exact(as_policy(agent, outputs, features)) == pytest.approx(exact("threshold:7"), abs=1e-12)


def test_a_network_of_the_wrong_width_is_told_which_table_fits():
    weights = np.zeros(62)
    for agent in (as_policy(torch_network(3), outputs="logits"), lambda seen: seen @ weights):
        with pytest.raises(ValueError, match=r"(made for|fits a table of) 3 players"):
            evaluate(agent)


def test_a_score_says_what_it_is_of():
    assert repr(evaluate("pass", "pass", Rules(2, 1))) == "<Score 50.000% against pass at 2 players, 1 counter (exact)>"
