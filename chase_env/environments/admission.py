"""Trying out opponents as an environment takes them, so that one that cannot play is not found out in mid-game."""

from typing import Any

import numpy as np

from chase_env.environments.single_table import SingleTable
from chase_env.game.rules import Rules
from chase_env.players.minds import ONLY_TABLE, Minds
from chase_env.players.policy import chart_of


def admit(rules: Rules, minds: Minds, policies: list[Any]) -> None:
    """Ask each about the first turn of a game, and then make room in `minds` for what it remembers."""
    unknown = [policy for policy in policies if chart_of(policy) is None]
    if not unknown:
        return
    table = SingleTable(rules)
    seen = np.empty((1, table.size), np.float32)
    table.start(table.tables, np.uint64(0), *table.usual_stage, seen[0])
    blank = Minds(1, rules.players)
    blank.make_room(unknown)
    for policy in unknown:
        blank.ask(policy, table.tables, ONLY_TABLE, seen.copy())
    minds.make_room(unknown)
