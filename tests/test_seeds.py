"""A seed gives the same games, observations and rewards in every release, on any number of threads.

Each digest covers every byte that a caller gets. None may ever change.
"""

import hashlib
import json

import numpy as np
import pytest

import chase_env
from agents import load_policy
from agents.loading.load import load
from agents.scoring.intervals import SHARES
from agents.scoring.sampling import play_games, play_together
from chase_env import ChaseVectorEnv, EverySeatEnv, Field, OneSeatEnv, Rules, decode
from chase_env.players.play import play_of
from tests.conftest import FIXTURES

TABLES = {
    "standard": Rules(),
    "le_her": Rules.from_preset("le_her"),
    "wrap": Rules(7, 2, past_dealer="wrap", last_tie="share"),
    "eight": Rules(8, 1, past_dealer="keep", deck_king="refuse", ties="dealer_safe"),
    "crowd": Rules(50, 1),
    "rich": Rules(9, 20, king="stop"),
}
DECKS = [[13, 13, 2, 13, 1, 1, 13, 5], [], [4, 4, 4, 4]]
MANY = 2100  # Enough tables for threads.
NEWER_KEYS = ("is_success", "opponents", "_opponents")  # Infos have gained these since the digests were taken.


def coins(seed):
    raw = np.random.default_rng(seed).bit_generator.random_raw
    return lambda count: (raw(count) & 1).astype(np.int64)


def hesitant(observations):
    view = decode(observations)
    return (13 - view.card + view.position) / 64


def aec(rules):
    toss = coins(0)
    for options in ({"terminate": "on_elimination"}, {"reward": "counter", "action_mask": True}):
        env = chase_env.env(rules=rules, **options)
        for game in range(8 if rules.players < 9 else 1):
            env.reset(seed=None if game % 2 else game, options={"decks": DECKS, "dealer": 1} if game == 0 else None)
            for agent in env.agent_iter(400):
                last = env.last()
                yield agent, last, env.rewards, env.agents, env.observe("player_1"), env.state()
                env.step(None if last[2] else toss(1)[0])


def one_seat(rules):
    env, toss = OneSeatEnv(rules=rules, opponents=Field([hesitant, load_policy("random")])), coins(1)
    yield env.reset(seed=1)[0], {}
    for _ in range(200 // rules.players):
        *step, info = env.step(toss(1)[0])
        yield *step, {key: value for key, value in info.items() if step[2] or key == "showdown"}  # The rest are blank.
        if step[2]:
            yield env.reset()[0], {}


def vector(rules):
    toss, charts = coins(2), Field([load_policy(spec) for spec in ("informed:8,6", "random", "threshold:5")])
    mixes = [(MANY, None, "SameStep", "win"), (MANY, charts, "NextStep", "counter"), (9, hesitant, "SameStep", "win")]
    for count, opponents, mode, reward in mixes:
        env = ChaseVectorEnv(count, rules=rules, opponents=opponents, autoreset_mode=mode, reward=reward)
        yield env.reset(seed=2, options={"decks": DECKS})
        yield [env.step(toss(count)) for _ in range(60 // rules.players + 2)]  # Kept, as a caller may.
        yield env.reset(options={"reset_mask": toss(count) == 1})
        yield env.step(toss(count))


def every_seat(rules):
    toss = coins(3)
    for count, reward, steps in ((MANY, "win", 400 // rules.players), (9, "counter", 200)):
        env = EverySeatEnv(count, rules=rules, reward=reward)
        yield env.reset(seed=3, options={"decks": DECKS})
        yield [env.step(toss(count)) for _ in range(steps)]


def sampled(rules):
    for policy, games in ((load_policy("informed:7"), MANY), (play_of(hesitant), 20)):
        tally = play_games(load(policy), load_policy("random"), rules, range(games), seed=4, keep=games)
        wins = float(SHARES[tally.outcomes].sum())
        assert tally.score.win_rate == wins / games
        yield wins, tally.decisions, tally.outcomes
    if rules.players < 9:
        seats = [load_policy(f"threshold:{seat + 3}") for seat in range(rules.players - 2)]
        seats += [load_policy("random"), play_of(hesitant)]
        yield [round(score.win_rate, 12) for score in play_together([*map(play_of, seats)], rules, games=200, seed=5)]


def absorb(digest, value):
    if isinstance(value, np.ndarray) and value.dtype != object:
        digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
    elif isinstance(value, dict):
        absorb(digest, [item for item in value.items() if item[0] not in NEWER_KEYS])
    elif isinstance(value, list | tuple | np.ndarray):
        digest.update(b"list" if isinstance(value, list) else type(value).__name__.encode())
        for part in value:
            absorb(digest, part)
    else:
        digest.update(repr(value).encode())


def digest_of(play, table):
    digest = hashlib.sha256()
    for value in play(TABLES[table]):
        absorb(digest, value)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("table", [pytest.param("standard", marks=pytest.mark.busy), *list(TABLES)[1:]])
@pytest.mark.parametrize(
    ("play", "threads"),
    [(aec, 1), (one_seat, 1), *((play, threads) for play in (vector, every_seat, sampled) for threads in (1, 3))],
)
def test_a_seed_gives_the_same_bytes(play, threads, table, monkeypatch):
    monkeypatch.setenv("CHASE_THREADS", str(threads))
    assert digest_of(play, table) == json.loads((FIXTURES / "seeds.json").read_text())[play.__name__][table]
