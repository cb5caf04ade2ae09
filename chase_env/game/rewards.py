"""The two rewards, as functions of a table whose showdown has just been held."""

from typing import Literal, get_args

from chase_env.compiling.jit import inlined
from chase_env.game import engine
from chase_env.game.engine import NO_CARD, Table
from chase_env.game.rules import one_of

Reward = Literal["win", "counter"]


def counts_counters(reward: Reward) -> bool:
    """Check a reward's name, and give it in the form that `showdown_reward` takes."""
    one_of("reward", reward, get_args(Reward))
    return reward == "counter"


@inlined
def showdown_reward(table: Table, seat: int, per_counter: bool) -> float:
    player = table.seats[seat]
    if per_counter:
        return -1.0 if player.lost else 0.0
    if player.shown == NO_CARD or not engine.is_decided(table, seat):
        return 0.0
    return (engine.seat_count(table) * engine.win_share(table, seat) - 1) / (engine.seat_count(table) - 1)
