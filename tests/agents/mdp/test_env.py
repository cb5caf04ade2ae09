import json
import pickle
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from agents import Recorder, TabularEnv, TooLargeError, evaluate, make_report, true_values
from agents.exact import round_solvers
from chase_env import ChaseVectorEnv, Field, InputError, OneSeatEnv, Rules, decode
from tests.players import erratic_network

TABLES = {
    "default": {},
    "void rounds cost nothing": {"players": 2, "counters": 2, "reward": "counter"},
    "shared wins": {"players": 2, "counters": 1, "last_tie": "share", "features": "all"},
    "seats": {"vs": ["random", "informed:8"], "counters": 1, "preset": "screw_your_neighbor", "reward": "counter"},
    "network": {"vs": erratic_network(3, 0), "features": lambda seen: decode(seen).card // 4},
}


def optimal_q(env, gamma=1.0):
    rows = [(s, a, *entry) for s, actions in env.P.items() for a, entries in actions.items() for entry in entries]
    state, action, chance, after, reward, _ = map(np.array, zip(*rows, strict=True))
    q = np.zeros((len(env.P), 2))
    for _ in range(40):
        backed_up = chance * (reward + gamma * q.max(axis=1)[after])
        q = np.bincount(2 * state + action, backed_up).reshape(-1, 2)
    return q


@pytest.fixture(scope="module")
def env():
    return TabularEnv()


@pytest.mark.parametrize("options", TABLES.values(), ids=TABLES)
def test_the_engine_follows_the_table(options):
    env, random = TabularEnv(**options), np.random.default_rng(0)
    starts, steps = Counter(), defaultdict(Counter)
    env.reset(seed=0)
    for _ in range(4000):
        (state, _), ended = env.reset(), False
        starts[state] += 1
        while not ended:
            action = int(random.integers(2))
            after, reward, ended, _, _ = env.step(action)
            steps[state, action][after, round(reward, 6), ended] += 1
            state = after
    pairs = [(starts, {state: chance for state, chance in enumerate(env.initial_state_distrib) if chance})]
    pairs += [(seen, {(to, round(r, 6), end): p for p, to, r, end in env.P[s][a]}) for (s, a), seen in steps.items()]
    surprise = expected = variance = 0.0
    for seen, chances in pairs:
        assert sum(chances.values()) == pytest.approx(1, abs=1e-12)
        assert set(seen) <= set(chances)
        # The chance of what happened has a known mean and variance, if the table is right.
        p = np.array(list(chances.values()))
        surprise += sum(count * chances[outcome] for outcome, count in seen.items())
        expected += seen.total() * (p**2).sum()
        variance += seen.total() * ((p**3).sum() - (p**2).sum() ** 2)
    assert abs(surprise - expected) < 4 * np.sqrt(variance)


@pytest.mark.parametrize("options", TABLES.values(), ids=TABLES)
def test_value_iteration_gives_the_true_return_of_its_policy(options):
    env = TabularEnv(**options)
    q = optimal_q(env, gamma=0.9)
    truth = true_values(env.policy(q), options.get("vs", "threshold:6"), reward=options.get("reward", "win"), gamma=0.9)
    assert env.initial_state_distrib @ q.max(axis=1) == pytest.approx(truth.expected_return, abs=1e-9)


def test_with_the_whole_observation_value_iteration_finds_best():
    env = TabularEnv(features="all")
    best = evaluate("best", rules=Rules(3, 2)).win_rate
    assert evaluate(env.policy(optimal_q(env))).win_rate == pytest.approx(best, abs=1e-9)
    assert len({env.describe(state) for state in env.P}) == len(env.P)


@pytest.mark.filterwarnings("ignore:.*not having a spec")
def test_it_is_a_gymnasium_environment_that_plays_the_games_of_one_seat(env):
    check_env(env)
    real, copy = OneSeatEnv(rules=env.rules), pickle.loads(pickle.dumps(env))
    assert copy.reset(seed=5)[0] == env.state_of(real.reset(seed=5)[0])
    ended = False
    while not ended:
        (state, reward, ended, _, _), (observation, paid, *_) = copy.step(1), real.step(1)
        assert (type(state), state, reward) == (int, env.state_of(observation), paid)
    assert env.P[state] == {action: [(1.0, state, 0.0, True)] for action in (0, 1)}
    assert len({env.describe(state) for state in env.P}) == env.observation_space.n


@pytest.mark.slow
def test_its_id_needs_no_other_import():
    code = "import agents, gymnasium; print(gymnasium.make('agents:chase_env/ChaseTheAceTabular-v0').unwrapped.rules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "3 players, 2 counters\n"


def test_every_form_of_a_table_takes_a_seat(env):
    seen = ChaseVectorEnv(500, rules=env.rules).reset(seed=0)[0]
    q = np.random.default_rng(0).normal(size=(len(env.P), 2))
    actions = q.argmax(axis=1)
    sparse = {state: row for state, row in enumerate(q) if row.argmax()}
    by_pair = {(state, action): q[state, action] for state in env.P for action in (0, 1)}
    through_json = json.loads(json.dumps({state: row.tolist() for state, row in sparse.items()}))
    nested = json.loads(json.dumps({state: dict(enumerate(row)) for state, row in enumerate(q)}))
    tables = [q, q.tolist(), actions, actions == 1, sparse, dict(enumerate(actions)), by_pair, through_json, nested]
    policies = [env.policy(table) for table in (*tables, np.eye(2)[actions], actions.item, q.tolist().__getitem__)]
    q[:] = 0
    for policy in policies:
        assert np.array_equal(policy.swap_probability(seen), actions[env.state_of(seen)])
    assert evaluate(env.policy(np.full(len(q), 0.5))) == evaluate(lambda one: 0.5, rules=env.rules)


def test_a_table_of_distributions_needs_outputs(env):
    q = optimal_q(env)
    soft = 0.1 + 0.8 * np.eye(2)[q.argmax(axis=1)]
    soft[-1] = 0
    for table in (soft, soft.__getitem__):
        with pytest.raises(InputError, match='outputs="probability"'):
            env.policy(table)
        assert evaluate(env.policy(table, outputs="probability")) == evaluate(env.policy(soft[:, 1]))
        assert evaluate(env.policy(table, outputs="values")) == evaluate(env.policy(q))
    for table, words in ((q, "do not sum to 1"), (np.full(641, 2), "from 2.0 to 2.0"), (q * np.nan, "NaN")):
        with pytest.raises(InputError, match=words):
            env.policy(table, outputs="probability")


def test_a_function_of_the_state_that_explores_is_sampled(env):
    tosses = np.random.default_rng(0)
    assert "tosses coins" in evaluate(env.policy(lambda state: tosses.random() < 0.001), games=10).why_sampled


def test_a_dict_can_be_indexed_by_the_state_of_an_observation(env):
    actions = dict(enumerate(optimal_q(env).argmax(axis=1)))
    assert evaluate(lambda obs: actions[env.state_of(obs)], rules=env.rules) == evaluate(env.policy(actions))


def test_its_policy_is_recorded_reported_and_scored_elsewhere(env, tmp_path):
    policy = env.policy(optimal_q(env))
    with Recorder(tmp_path / "run", rules=env.rules) as run:
        run.log(1, policy)
    assert make_report(tmp_path / "run").rows[0]["win_rate"] == pytest.approx(evaluate(policy).win_rate, abs=1e-6)
    assert evaluate(policy, "random", Rules(2, 3)).win_rate > 0.5


@pytest.mark.slow
def test_its_policy_is_graded(chase):
    Path("mine.py").write_text("import agents\nenv = agents.TabularEnv()\npolicy = env.policy([1] * len(env.P))")
    mine, swap = chase("grade mine.py swap --players 3 --counters 2 --json").rows
    assert mine["win_rate"] == pytest.approx(swap["win_rate"])


@pytest.mark.parametrize("table", [[0, 1], np.zeros((641, 3)), {"(0, 1)": 2}, {(0, 1, 2): 2}, {0: 1, 1: [0, 1]}, "q"])
def test_a_bad_table_is_told_the_shapes(env, table):
    with pytest.raises(InputError, match=r"shape \(641, 2\)"):
        env.policy(table)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"players": 5, "counters": 3}, "at least .* states .* lower players or counters"),
        ({"players": 9}, "at least [0-9,]+ states"),
        ({"players": 7, "counters": 1, "features": len}, "limited to 6 players"),
        ({"vs": Field(["pass", "swap"])}, "against a field"),
    ],
)
def test_a_table_that_is_too_large_is_refused(options, words):
    with pytest.raises(TooLargeError, match=words):
        TabularEnv(**options)


@pytest.mark.parametrize("features", ["card", lambda seen: seen, lambda seen: seen[:, 0] / 3, lambda seen: 1 / 0])
def test_bad_features_are_refused(features):
    with pytest.raises(InputError, match="features must"):
        TabularEnv(features=features)


def test_too_many_transitions_are_refused_before_the_larger_rounds_are_built(monkeypatch):
    built, round_of = [], round_solvers.round_of
    monkeypatch.setattr(round_solvers, "round_of", lambda rules, n, **how: built.append(n) or round_of(rules, n, **how))
    with pytest.raises(ValueError, match="10,000,000"):
        TabularEnv("random", players=5, counters=3, features="all", dealt_king="shown")
    assert max(built) == 3
