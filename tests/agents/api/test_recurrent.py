"""Agents that remember: scored in batches, and seated as opponents."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common import logger
from torch import nn

import agents
import chase_env
from agents import ChaseVecEnv, Recorder, TooLargeError, as_policy, compare, evaluate, load_policy, make_report
from chase_env import ChaseVectorEnv, Field, InputError, OneSeatEnv, Policy, RecurrentPolicy, Rules, decode
from chase_env.game.observation import observation_size, without_memory
from tests.conftest import FIXTURES
from tests.players import torch_network

RULES = Rules(3, 2)
TABLE = "--players 3 --counters 2"
SOURCE = '''
import numpy as np
from chase_env import decode

class Grudge:
    """Swaps nearly everything once it has held a low card."""
    state_size = 1
    def step(self, observations, states):
        card = decode(observations).card
        return card <= 5 + 7 * states[:, 0], np.maximum(states, (card <= 4)[:, None])

class Mimic:
    """Swaps as high as it has seen the player on its left swap."""
    def __init__(self, memory="game"):
        self.memory = memory
    def swap_probability(self, observations):
        view = decode(observations)
        return view.card <= np.maximum(2, (np.arange(1, 14) * (view.swapped[:, 1] > 0)).max(axis=1))

class Tally:
    """Adds up the swaps that each showdown reveals."""
    memory = "round"
    state_size = 2
    eagerness = 2
    def step(self, observations, states):
        view = decode(observations)
        states = states + np.stack([view.swapped.sum(axis=(1, 2)), np.ones(len(states))], axis=1)
        return view.card <= 3 + self.eagerness * states[:, 0] - states[:, 1], states
'''
exec(SOURCE)  # Here for the library's tests, and in a file for the commands'.
KINDS = [Grudge(), Mimic(), Mimic("round"), Tally()]  # noqa: F821
GRUDGE, MIMIC, _, TALLY = KINDS


@pytest.fixture(autouse=True)
def fewer_games(monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 2000)
    monkeypatch.setattr("agents.baselines.tuned.PLAYED_DECISIONS", 1)


class OneGame:
    """Any of them as a `Player`, with its state kept by hand."""

    def __init__(self, policy):
        self.policy = policy
        self.memory = getattr(policy, "memory", None)

    def reset(self):
        self.state = np.zeros((1, getattr(self.policy, "state_size", 0)), np.float32)

    def act(self, observation):
        if not self.state.size:
            return float(self.policy.swap_probability(observation[None])[0])
        chances, state = self.policy.step(observation[None], self.state)
        self.state = np.asarray(state, np.float32)
        return float(chances[0])


def by_hand(seats, seed):
    """Seat 0's observations and its reward, from a plain loop. Each kind of memory has its own copy of the game."""
    envs = {memory: chase_env.env(rules=RULES, memory=memory) for memory in (None, "round", "game")}
    players = dict(zip(envs[None].possible_agents, map(OneGame, seats), strict=True))
    for one in envs.values():
        one.reset(seed=seed)
    for player in players.values():
        player.reset()
    seen, total = [], 0
    for agent in envs[None].agent_iter():
        observation, reward, terminated, _, _ = envs[None].last()
        action = None if terminated else int(players[agent].act(envs[players[agent].memory].observe(agent)))
        if agent == "player_0":
            total += reward
            seen += [] if terminated else [observation]
        for one in envs.values():
            one.step(action)
    return seen, total


@pytest.mark.parametrize("memory", [None, "round", "game"])
@pytest.mark.parametrize("opponents", [[GRUDGE, GRUDGE], [MIMIC, TALLY], [TALLY, KINDS[2]]], ids=["a", "b", "c"])
def test_each_seat_has_its_own_state_and_memory_in_each_new_game(opponents, memory):
    mine = load_policy("threshold:8")
    one = OneSeatEnv(rules=RULES, opponents=opponents, memory=memory)
    many = ChaseVectorEnv(2, rules=RULES, opponents=opponents, memory=memory)
    for seed in range(25):
        expected, reward = by_hand([mine, *opponents], seed)
        observation = one.reset(seed=seed)[0]
        observations = many.reset(seed=[seed, 99])[0]
        for seen in expected:
            assert np.array_equal(without_memory(observation), seen)
            assert np.array_equal(observations[0], observation)
            observation, paid, ended, *_ = one.step(int(decode(seen).card <= 8))
            observations = many.step(decode(observations).card <= 8)[0]
        assert (paid, ended) == (reward, True)


def test_win_rates_are_those_of_a_plain_loop():
    seats = [TALLY, GRUDGE, MIMIC]
    won = np.mean([by_hand(seats, seed)[1] > 0 for seed in range(1200)])
    score = evaluate(TALLY, seats[1:], RULES, games=50_000)
    assert score.win_rate == pytest.approx(won, abs=0.04)
    forgetful = as_policy(lambda obs: GRUDGE.step(obs, np.zeros((len(obs), 1)))[0])
    assert abs(evaluate(TALLY, [forgetful, MIMIC], RULES, games=50_000).win_rate - score.win_rate) > 0.02


def test_a_table_that_starts_again_by_itself_starts_afresh():
    class Witness:
        memory = "game"
        state_size = 1

        def step(self, observations, states):
            assert np.array_equal(np.minimum(states[:, 0], 7), decode(observations)["rounds"].sum(axis=1))
            return np.full(len(states), 0.5), states + 1

    for mode in ("SameStep", "NextStep"):
        env = ChaseVectorEnv(50, rules=RULES, autoreset_mode=mode)
        env.reset(seed=0)
        env.step(np.zeros(50, int))
        env.set_opponents(Field([Witness(), load_policy("pass")]))
        assert sum(env.step(np.zeros(50, int))[2].sum() for _ in range(30)) > 200


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.head = nn.GRUCell(observation_size(3, "round"), 8), nn.Linear(8, 2)

    def forward(self, observations, states):
        states = self.cell(5 * observations, states)
        return self.head(states), states


@pytest.mark.parametrize("policy", [GRUDGE, TALLY, as_policy(Recurrent(), "logits", state_size=8, memory="round")])
def test_it_gets_the_games_that_it_gets_as_a_player(policy):
    assert isinstance(policy, RecurrentPolicy)
    assert not isinstance(policy, Policy)
    score = evaluate(policy, rules=RULES, games=300, seed=4)
    assert score == evaluate(OneGame(policy), rules=RULES, games=300, seed=4)
    assert "is recurrent" in score.why_sampled


def test_it_is_asked_in_batches():
    sizes = []

    def step(observations, states):
        sizes.append(len(states))
        return GRUDGE.step(observations, states)

    evaluate(as_policy(step, state_size=1), rules=RULES, games=10_000)
    assert np.mean(sizes) > 500


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("tables", [None, 20])
def test_a_copy_plays_on_alike_and_a_refused_step_changes_nothing(duplicate, tables):
    options = {"players": 3, "counters": 9, "opponents": [GRUDGE, TALLY]}
    env = ChaseVectorEnv(tables, **options) if tables else OneSeatEnv(**options)
    action = np.ones(tables, int) if tables else 1
    env.reset(seed=0)
    for _ in range(3):
        env.step(action)
    twin = duplicate(env)
    with pytest.raises(InputError):
        env.step(action + 1)
    for _ in range(3):
        if tables:  # At some table Grudge takes its turn before Tally fails, and it must not keep what it learned.
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(type(TALLY), "eagerness", None)
                with pytest.raises(InputError, match="Tally failed"):
                    env.step(action)
        assert np.array_equal(env.step(action)[0], twin.step(action)[0])


def test_against_opponents_who_remember_wins_are_counted():
    field = Field([TALLY, "pass"])
    assert "against opponents who remember" in evaluate("threshold:7", field, RULES).why_sampled
    lead = compare("threshold:7", "pass", field, RULES)
    assert 0 < lead.interval[0] < lead.interval[1]
    assert evaluate("tuned", MIMIC, RULES).win_rate > evaluate("pass", MIMIC, RULES).win_rate
    assert make_report("informed:7", vs=field, rules=RULES).rows[0]["ceiling"] is None
    for ask in (lambda: evaluate("best", TALLY, RULES), lambda: agents.exploitability(MIMIC, RULES)):
        with pytest.raises(TooLargeError, match="remember"):
            ask()


def test_as_an_opponent_bayes_expects_a_hidden_threshold():
    reader = load_policy("bayes", RULES, Field([f"threshold:{cutoff}" for cutoff in range(14)], draw="table"))
    scores = [evaluate("pass", vs, RULES) for vs in ("bayes", load_policy("bayes", RULES), reader)]
    assert scores[0] == scores[1] == scores[2] != evaluate("pass", load_policy("bayes", RULES, "threshold:6"), RULES)


def test_a_recurrent_agent_that_is_no_module_is_recorded_only_as_a_curve(tmp_path):
    with Recorder(tmp_path, RULES) as run, pytest.raises(InputError, match=r"is recurrent.*keep_policy=False"):
        run.log(1, TALLY)
    with Recorder(tmp_path, RULES, vs=MIMIC, keep_policy=False, overwrite=True) as run:
        run.log(1, TALLY)
    assert run.results[0].score == evaluate(TALLY, MIMIC, RULES)
    assert not (tmp_path / "weights.npz").exists()


@pytest.mark.slow
def test_every_command_seats_a_file_that_remembers(chase, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 500)
    monkeypatch.setattr("agents.learning.training.QUICK_POINTS", 2)
    Path("a.py").write_text(SOURCE)
    (row,) = chase("eval a.py:Tally --seats a.py:Grudge a.py:Mimic --json", TABLE).rows
    assert row["win_rate"] == evaluate(TALLY, [GRUDGE, MIMIC], RULES).win_rate
    assert chase("grade a.py:Tally --json", TABLE).rows[0]["win_rate"] == evaluate(TALLY, rules=RULES).win_rate
    assert len(chase("tournament a.py:Tally bayes --json", TABLE).rows) == 4
    assert sum(
        row["win_rate"] for row in chase("tournament --table a.py:Tally bayes pass --json --counters 2").rows
    ) == pytest.approx(1)
    assert "Tally has no column: it remembers, so best cannot" in chase("tournament a.py:Tally best", TABLE).err
    assert chase("play --watch --seed 1 --vs a.py:Tally", TABLE).status == 0
    assert chase("train --algo tabular --steps 1 --out run --vs a.py:Tally", TABLE).status == 0
    assert chase("train --resume --out run --steps 5000").status == 0


@pytest.mark.slow
def test_self_play_with_memory_is_judged(chase, monkeypatch):
    monkeypatch.setattr("agents.learning.training.QUICK_POINTS", 2)
    ran = chase("train --vs self --memory round --steps 500 --tables 64 --players 2 --counters 2 --out run")
    assert all(f"threshold:{cutoff} " in ran.out for cutoff in range(14))
    assert chase("train --algo tabular --steps 1 --vs run --out exploiter").status == 0
    assert chase("play --watch --vs run").status == 0


def test_a_policy_keeps_its_memory_however_it_is_wrapped():
    stored = load_policy(FIXTURES / "format-3" / "memory")
    for policy in (stored, MIMIC):
        for options in ({"name": "mine"}, {"greedy": True}, {"outputs": "probability"}, {"frozen": True}):
            assert as_policy(policy, **options).memory == "game"
    assert as_policy(TALLY, greedy=True).memory == "round"


def test_an_agents_own_uses_of_these_names_mean_nothing():
    class DQN:
        state_size = 62
        memory = []  # noqa: RUF012

        def step(self, state, action, reward, next_state, done): ...

        def act(self, observation):
            return int(decode(observation).card <= 7)

    assert evaluate(DQN(), rules=RULES, games=50) == evaluate("threshold:7", rules=RULES, games=50)


@pytest.mark.parametrize("kind", ["module", "function", "model", "function of a model", "recurrent"])
def test_a_frozen_copy_plays_on_as_the_agent_did(tmp_path, kind):
    network, recurrent, model = torch_network(3), Recurrent(), PPO("MlpPolicy", ChaseVecEnv(2, rules=RULES), seed=0)
    model.set_logger(logger.configure(str(tmp_path), ["stdout", "csv"]))
    agent, options = {
        "module": (network, {"outputs": "logits"}),
        "function": (lambda obs: network(torch.as_tensor(obs)), {"outputs": "logits"}),
        "model": (model, {}),
        "function of a model": (lambda obs: model.predict(obs, deterministic=True), {}),
        "recurrent": (recurrent, {"outputs": "logits", "state_size": 8, "memory": "round"}),
    }[kind]
    live, frozen = as_policy(agent, **options), as_policy(agent, frozen=True, **options)
    before = evaluate(live, rules=RULES, games=500)
    for layer in (network[-1], recurrent.head, model.policy.action_net):
        layer.bias.data = torch.tensor([99.0, 0.0])
    assert evaluate(frozen, rules=RULES, games=500) == before != evaluate(live, rules=RULES, games=500)


def test_a_field_cannot_be_changed():
    field = Field([GRUDGE, MIMIC])
    for name in ("weights", "policies", "draw"):
        with pytest.raises(InputError, match="set_opponents"):
            setattr(field, name, [1, 0])
    assert isinstance(field.policies, tuple)
    assert copy.copy(field) == field


@pytest.mark.parametrize(
    ("opponent", "words"),
    [
        (lambda obs: obs @ np.zeros(90), "failed"),
        (as_policy(lambda obs, states: obs[:, 0], state_size=1), "two things"),
        (as_policy(lambda obs, states: (obs[:, 0], obs), state_size=1), r"of shape \(1, 1\)"),
        (as_policy(lambda obs, states: (obs[:, 0], (states, states)), state_size=1), "join them"),
        (as_policy(lambda obs, states: (obs[:, 0], states * np.nan), state_size=1), "NaN"),
        (Mimic("forever"), "memory must be"),  # noqa: F821
        (OneGame(GRUDGE), "RecurrentPolicy"),
    ],
)
def test_an_opponent_that_cannot_play_is_refused_at_once(opponent, words):
    for make in (OneSeatEnv, ChaseVectorEnv):
        with pytest.raises(InputError, match=words):
            make(rules=RULES, opponents=opponent)
        env = make(rules=RULES)
        with pytest.raises(InputError, match=words):
            env.set_opponents(opponent)
        assert env.opponents is None


def test_a_module_whose_activation_is_called_act_is_a_network():
    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.act, self.layer = torch.tanh, torch_network(3)

        def forward(self, observations):
            return torch.distributions.Categorical(logits=self.act(self.layer(observations)))

    assert evaluate(Network(), rules=RULES).method == "exact"
