"""The render modes: a running account of the game, shown as text or as a picture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled
from chase_env.game import engine
from chase_env.game.engine import NOBODY, Tables
from chase_env.libraries import require_libraries
from chase_env.rendering import narration

RENDER_MODES = ("human", "ansi", "rgb_array")
FRAMES_PER_SECOND = 1

Frame = str | NDArray[np.uint8] | None


class Renderer:
    """Follows a game. It shows what everyone sees, and the cards of `viewer` if that is a seat."""

    def __init__(self, mode: str, names: Sequence[str]) -> None:
        if mode == "rgb_array":
            require_libraries('render_mode="rgb_array"', "pygame-ce")
        self.mode = mode
        self.names = list(names)
        self.viewer: int | None = None
        self.skips_next_turn = False  # Set this if you have just told the coming turn yourself.
        self._kings_in_view = np.zeros(0, np.bool_)  # By seat: whether everyone knows that it holds a King.

    def start(self, tables: Tables) -> None:
        self._last_round: list[str] = []
        self._this_round: list[str] = []
        self._deal(tables)

    def turn(self, tables: Tables, swap: bool) -> None:
        """Follow the turn that is about to be taken.

        It is played on copies, since the game may run on to the next deal.
        """
        seat = int(tables["turn"][0])
        after = tables.copy()
        fresh = tables.copy()
        fresh["seats"]["showed_king"] = False  # So that it shows who refuses this very offer.
        _take_turn(after, swap)
        _take_turn(fresh, swap)
        player = after[0]["seats"][seat]
        kings = self._kings_in_view | fresh[0]["seats"]["showed_king"]
        kings[[seat, player["partner"]]] = kings[[player["partner"], seat]]  # Without a trade, the partner is the seat.
        kings[seat] &= player["outcome"] != engine.DREW
        self._kings_in_view = kings
        lines = [] if self.skips_next_turn else narration.tell_turn(fresh[0], seat, self.names, self.viewer)
        self.skips_next_turn = False
        self._tell(after, lines)

    def showdown(self, tables: Tables) -> None:
        self._tell(tables, narration.tell_showdown(tables[0], self.names))
        if tables["turn"][0] != NOBODY:
            self._last_round = [*self._this_round, ""]
            self._this_round = []
            if self.mode == "human":
                print()
            self._deal(tables)

    def render(self) -> Frame:
        """Show the last round and this one. The `human` mode prints as play goes, and has nothing to add."""
        if self.mode == "rgb_array":
            from chase_env.rendering.picture import draw_table  # Only this mode needs pygame.

            return draw_table(self._tables[0], self.names, self.viewer, self._kings_in_view)
        return "\n".join(self._last_round + self._this_round) if self.mode == "ansi" else None

    def _deal(self, tables: Tables) -> None:
        self._kings_in_view = tables[0]["seats"]["showed_king"].copy()
        self._tell(tables, narration.tell_deal(tables[0], self.names, self.viewer))

    def _tell(self, tables: Tables, lines: list[str]) -> None:
        self._tables = tables.copy()
        self._this_round += lines
        if self.mode == "human":
            for line in lines:
                print(line)


@compiled
def _take_turn(tables: Tables, swap: bool) -> None:
    engine.take_turn(tables[0], swap)
