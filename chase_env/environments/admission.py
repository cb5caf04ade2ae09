"""Trying out opponents as an environment takes them, so that one that cannot play is not found out in mid-game."""

import numpy as np

from chase_env.environments.single_table import SingleTable
from chase_env.game.observation import observation_size
from chase_env.game.rules import Rules
from chase_env.players.play import WayToPlay, chart_of
from chase_env.players.seat_memories import SeatMemories


def admit(rules: Rules, seat_memories: SeatMemories, plays: list[WayToPlay]) -> None:
    """Ask each about the first turn of a game, and make room in `seat_memories` for what it remembers."""
    for play in plays:
        if chart_of(play) is None:
            table = SingleTable(rules)
            seen = np.zeros((1, observation_size(rules.players, play.memory)), np.float32)
            table.start(table.tables, np.uint64(0), *table.usual_stage, seen[0, : table.size])
            play.ask(seen)
            seat_memories.make_room(play.memory, play.state_size)
