"""What each seat carries from one turn to its next: its memory of the showdowns, and its recurrent state."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled
from chase_env.errors import InputError
from chase_env.game import engine
from chase_env.game.engine import NOBODY, Tables
from chase_env.game.memory import (
    KINDS,
    MOST_BYTES,
    Memories,
    Memory,
    as_entries,
    memory_size,
    new_memories,
    remember,
)
from chase_env.game.observation import Observations
from chase_env.players.policy import Probabilities, ask, ask_step, memory_of, state_size_of

ONLY_TABLE = np.zeros(1, np.int64)  # `which`, where there is just one.


class Minds:
    """Keeps these for every seat of some tables. A seat's policy is only ever given that seat's own."""

    def __init__(self, tables: int, players: int, learners_memory: Memory | None = None) -> None:
        self._players = players
        self.memories = {
            kind: new_memories(tables, 1 if kind == learners_memory else 0, players, kind) for kind in KINDS
        }
        self.states = np.zeros((tables, players, 0), np.float32)
        self.are_in_use = False  # Whether any policy has needed them. Plain opponents must not pay for them.

    def make_room(self, policies: Iterable[Any]) -> None:
        """Get ready for these policies to sit anywhere. What the seats have so far is kept."""
        for policy in policies:
            self.are_in_use |= bool(memory_of(policy) or state_size_of(policy))
            if (kind := memory_of(policy)) and self.memories[kind].shape[1] < self._players:
                so_far = self.memories[kind]
                self.memories[kind] = new_memories(len(so_far), self._players, self._players, kind)
                self.memories[kind][:, : so_far.shape[1]] = so_far
            if (size := state_size_of(policy)) > self.states.shape[2]:
                if (each := 4 * self._players * size) * len(self.states) > MOST_BYTES:
                    raise InputError(
                        f"with a state of {size} at {self._players} players, there can be {MOST_BYTES // each:,} "
                        f"tables, got {len(self.states):,}"
                    )
                self.states = np.pad(self.states, ((0, 0), (0, 0), (0, size - self.states.shape[2])))

    def arrays(self) -> list[NDArray[Any]]:
        arrays: list[NDArray[Any]] = [*self.memories.values(), self.states]
        return [array for array in arrays if array.size]

    def forget(self, which: Any = slice(None)) -> None:
        """Clear the memories at these tables, for a new game. States need no clearing: `ask` knows a first turn."""
        for memories in self.memories.values():
            memories[which] = 0

    def ask(self, policy: Any, tables: Tables, which: NDArray[np.int64], observations: Observations) -> Probabilities:
        """Ask the policy of the seat that is to act at these tables. The observations come without memory."""
        if not self.are_in_use:
            return ask(policy, np.ascontiguousarray(observations))
        if kind := memory_of(policy):
            own = self.memories[kind][which, tables["turn"][which]]
            observations = np.concatenate([observations, as_entries(own)], axis=1)
        observations = np.ascontiguousarray(observations)
        if not (size := state_size_of(policy)):
            return ask(policy, observations)
        seats = tables["turn"][which]
        states = self.states[which, seats, :size]
        states[tables["round"][which] == 0] = 0  # Every seat has its first turn in the first round.
        swap, self.states[which, seats, :size] = ask_step(policy, observations, states)
        return swap

    def follow(self, tables: Tables, swap: bool) -> None:
        """Watch the turn that is about to be taken at a single table, which somebody else plays."""
        for memories in self.memories.values():
            if memories.size:
                _remember_if_last(tables.copy(), swap, memories[0])


def bytes_a_table(players: int, policies: Iterable[Any]) -> int:
    """Count what `Minds` needs at each table for these policies."""
    policies = list(policies)
    memories = sum(memory_size(players, kind) for kind in set(map(memory_of, policies)))
    return players * (memories + 4 * max(map(state_size_of, policies)))


@compiled
def _remember_if_last(tables: Tables, swap: bool, memories: Memories) -> None:
    engine.take_turn(tables[0], swap)
    if tables[0].turn == NOBODY:
        remember(tables[0], memories)
