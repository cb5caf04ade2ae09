import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import chase_env
from agents import (
    Recorder,
    as_policy,
    evaluate,
)
from chase_env import Rules, decode
from chase_env.game.staging import read_stage
from chase_env.players.functions import FunctionPolicy
from chase_env.players.padding import fitted
from chase_env.players.play import WayToPlay, stateless
from tests.players import torch_network


@pytest.mark.parametrize("past_dealer", ["deck", "wrap"])
def test_a_smaller_table_looks_as_if_the_other_seats_were_out(past_dealer):
    rules, heard = Rules(4, past_dealer=past_dealer), []
    listener = fitted(WayToPlay("listener", stateless(heard.append), players=7), 4)
    for dealer in range(4):
        small, large = chase_env.env(rules=rules), chase_env.env(rules=replace(rules, players=7))
        small.reset(options=(stage := {"dealer": dealer, "decks": [[2, 5, 13, 13, 7, 8, 9]]}))
        large._table.usual_stage = read_stage(large.rules, stage)._replace(counters=np.int8([3] * 4 + [0] * 3))
        large.reset()
        for _ in range(4):
            if small.agent_selection == "player_0":
                listener.step(small.last()[0][None], None)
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


def test_a_policys_table_size_may_be_a_numpy_integer():
    policy = FunctionPolicy("wide", lambda seen: decode(seen).counters[:, 3])
    policy.players = np.int64(4)
    assert evaluate(policy, rules=Rules(2, 1)).win_rate == pytest.approx(evaluate("pass", rules=Rules(2, 1)).win_rate)
    with pytest.raises(ValueError, match="made for 4 players"):
        evaluate(policy)
