"""What each seat carries from one turn to its next: its memory of the showdowns, and its recurrent state."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.errors import InputError
from chase_env.game.engine import Tables
from chase_env.game.memory import (
    KINDS,
    MOST_BYTES,
    Memory,
    as_entries,
    memory_size,
    new_memories,
)
from chase_env.game.observation import Observations
from chase_env.players.answers import Probabilities
from chase_env.players.play import WayToPlay

ONLY_TABLE = np.zeros(1, np.int64)  # `which`, where there is just one.


class SeatMemories:
    """Keeps a memory and a state for every seat of some tables. A seat's policy is only ever given that seat's."""

    def __init__(self, tables: int, players: int, learners_memory: Memory | None = None) -> None:
        self._players = players
        self.memories = {
            kind: new_memories(tables, 1 if kind == learners_memory else 0, players, kind) for kind in KINDS
        }
        self.states = np.zeros((tables, players, 0), np.float32)
        self.are_in_use = False  # Whether any policy has needed them. Plain opponents must not pay for them.

    def make_room(self, memory: Memory | None, state_size: int = 0) -> None:
        """Get ready for a policy with these needs to sit anywhere. What the seats have so far is kept."""
        self.are_in_use |= bool(memory or state_size)
        if memory and self.memories[memory].shape[1] < self._players:
            so_far = self.memories[memory]
            self.memories[memory] = new_memories(len(so_far), self._players, self._players, memory)
            self.memories[memory][:, : so_far.shape[1]] = so_far
        if state_size > self.states.shape[2]:
            each = 4 * self._players * state_size  # The bytes at one table.
            if each * len(self.states) > MOST_BYTES:
                raise InputError(
                    f"with a state of {state_size} at {self._players} players, there can be {MOST_BYTES // each:,} "
                    f"tables, got {len(self.states):,}"
                )
            self.states = np.pad(self.states, ((0, 0), (0, 0), (0, state_size - self.states.shape[2])))

    def arrays(self) -> list[NDArray[Any]]:
        return [*self.memories.values(), self.states]

    def forget(self, which: Any = slice(None)) -> None:
        """Clear the memories at these tables, for a new game. States need no clearing: `ask` knows a first turn."""
        for memories in self.memories.values():
            memories[which] = 0

    def ask(
        self, play: WayToPlay, tables: Tables, which: NDArray[np.int64], observations: Observations
    ) -> Probabilities:
        """Ask the policy of the seat that is to act at these tables. The observations come without memory."""
        if play.memory:
            remembered = self.memories[play.memory][which, tables["turn"][which]]
            observations = np.concatenate([observations, as_entries(remembered)], axis=1)
        observations = np.ascontiguousarray(observations)
        if not play.state_size:
            return play.swap_probability(observations)
        index = which, tables["turn"][which], slice(play.state_size)
        states = self.states[index]
        states[tables["round"][which] == 0] = 0  # Every seat has its first turn in the first round.
        swap, self.states[index] = play.ask(observations, states)
        return swap


def bytes_a_table(players: int, plays: Sequence[WayToPlay]) -> int:
    """Count what `SeatMemories` needs at each table for these plays."""
    memories = sum(memory_size(players, kind) for kind in {play.memory for play in plays})
    return players * (memories + 4 * max(play.state_size for play in plays))
