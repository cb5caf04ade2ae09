"""The full state, for centralised critics: nothing here is hidden."""

import numpy as np
from gymnasium import spaces

from chase_env.compiling.jit import compiled
from chase_env.game import engine
from chase_env.game.engine import Tables
from chase_env.game.observation import PUBLIC, Observations, observation_size, observe
from chase_env.game.rules import DECK_SIZE, KING


def state_space(players: int) -> spaces.Box:
    return spaces.Box(0.0, 1.0, (_state_size(players),), np.float32)


def _state_size(players: int) -> int:
    return observation_size(players) + (players - 1) * PUBLIC + DECK_SIZE


def full_state(tables: Tables) -> Observations:
    """Return seat 0's observation, the other seats' own cards, and then the deck from the top as rank / 13."""
    players = int(tables["players"][0])
    views = np.zeros((players, observation_size(players)), np.float32)
    deck = np.zeros(DECK_SIZE, np.float32)
    _lay_open(tables.copy(), views, deck)
    return np.concatenate([views[0], views[1:, :PUBLIC].ravel(), deck])


@compiled
def _lay_open(tables: Tables, views: Observations, deck: Observations) -> None:
    table = tables[0]
    for seat in range(table.players):
        observe(table, seat, views[seat])
    if not engine.is_over(table):
        for depth in range(DECK_SIZE - table.survivors):
            deck[depth] = engine.top_card(table) / KING
            engine.top_to_bottom(table)
