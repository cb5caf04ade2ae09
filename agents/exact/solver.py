"""Exact win rates and best responses for one seat. docs/solver.md works through an example, and has a glossary.

A place's value is the chance of winning from it. Levels of the counters are solved from the bottom
up, so the values after a round are known before the round is. Each player acts once a round, so the
best response is one comparison in each situation.

The solver takes on whatever it is given. `agents.scoring` decides beforehand what is small enough.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.blas import serial_blas
from agents.exact.counter_states import CounterStates, Level, chain_of, losers
from agents.exact.counting.risks import Risks, why_not_counted
from agents.exact.lines import Integers
from agents.exact.opposition import Opposition
from agents.exact.responses import Response, Worth, ignores_counters
from agents.exact.round import Floats, round_of
from agents.exact.round_solvers import CountedRounds, GraphRounds, rounds_against
from agents.exact.strategy import BySurvivors, Strategy, blank_entries
from agents.progress import Progress, on_the_line
from chase_env import Policy, Rules
from chase_env.game.rewards import Reward
from chase_env.players.play import chart_of

# From a few states, and their payoffs [state, position, showdown], to values [state, position].
Backup = Callable[["StateBlock", Floats], Floats]

SETTLED = 1e-14  # Void rounds make a level lead to itself, so it is solved again until it moves by less than this.
MOST_REPEATS = 200  # Far more than that takes.


@dataclass
class StateBlock:
    """A few states of one level. The round's graph is built only if a player asks for `opposition`."""

    rounds: GraphRounds
    chain: CounterStates
    level: Level
    states: Integers

    @property
    def survivors(self) -> int:
        return self.level.survivors

    @cached_property
    def opposition(self) -> Opposition:
        return self.rounds.opposition(self.chain, self.states, self.survivors)

    @property
    def showdowns(self) -> Integers:
        return self.rounds.showdowns(self.survivors)

    @cached_property
    def successors(self) -> Integers:
        return self.chain.successors(self.states, self.survivors, self.showdowns)

    @property
    def situation_places(self) -> Integers:
        """The place of each situation, as an array [state, situation]."""
        opposition = self.opposition
        return self.chain.places(self.states)[:, opposition.situations.position[opposition.which]]

    @property
    def cells(self) -> Any:
        """Where its situations are in a `Strategy`'s entries."""
        return np.ix_(self.chain.rows[self.states], self.opposition.which)

    def rewards(self, reward: Reward) -> Floats:
        """Return what the environments pay, as an array [state, position, showdown]."""
        players = self.chain.rules.players
        after = self.successors
        if reward == "win":
            shares = np.divide(1, after, out=np.zeros(after.shape), where=after > 0)
            return np.where(self.ends_game, (players * shares - 1) / (players - 1), 0.0)
        is_void = after >= self.level.first_place
        return np.where(losers(self.chain.rules, self.survivors, self.showdowns) & ~is_void, -1.0, 0.0)

    @property
    def ends_game(self) -> NDArray[np.bool_]:
        """Whether a showdown decides a player's game, as an array [state, position, showdown]."""
        return self.successors <= self.chain.rules.players


class Solver:
    """Solves one seat at a table whose other `seats` play these policies, from the player's left."""

    def __init__(self, rules: Rules, seats: Sequence[Policy], progress: Progress = on_the_line) -> None:
        self.rules = rules
        self.progress = progress
        self.rounds = rounds_against(rules, seats)
        self.gains: dict[bytes, Floats] = {}  # What `exact_visits` has found that a swap is worth, by block.
        self._lookup = self.rounds.lookup if isinstance(self.rounds, CountedRounds) else None

    def win_rates(self, policies: Sequence[Policy]) -> list[Floats]:
        """Return each policy's chance of winning, by its position in the first round.

        The opponents are asked only once.
        """
        fixed = [policy for policy in policies if self._ignores_counters(policy)]
        others = [policy for policy in policies if not self._ignores_counters(policy)]
        solved = self.solve([*map(self._fixed_player, fixed)], packed=True)
        solved += self.solve([partial(_follow, policy) for policy in others])
        by_policy = dict(zip(map(id, fixed + others), solved, strict=True))
        return [by_policy[id(policy)] for policy in policies]

    @cached_property
    def optimum(self) -> Floats:
        """The win rates of `best` by position in the first round, found without the cost of keeping its choices."""

        def respond(block: StateBlock, payoffs: Floats) -> Floats:
            if self._lookup:
                self._lookup.note_payoffs(block.states, block.survivors, payoffs)
            return block.opposition.best_values(payoffs)

        return self.solve([respond], self.rounds.ignores_counters)[0]

    @cached_property
    def best(self) -> Response:
        """The policy that wins most. Its `worth` is the chance of winning, with perfect play after the action."""
        if self._lookup:
            _ = self.optimum  # The lookup needs the payoffs that this notes.
            return Response("best", self.rules, self._lookup.chances)
        worth, self.optimum = self._tabulate(lambda block, payoffs: payoffs, np.float32)
        return Response("best", self.rules, worth)

    @cached_property
    def myopic(self) -> Response:
        """The policy that is least likely to lose each round. Its `worth` is the chance of losing the showdown."""
        if not self._lookup:
            return Response("myopic", self.rules, self._tabulate(_losses, np.float64)[0], sign=-1)
        cutoffs = self._lookup.cutoffs
        risks = self._lookup.risks if why_not_counted(self.rules, cutoffs) else Risks(self.rules, cutoffs)
        return Response("myopic", self.rules, risks, sign=-1, ignores_counters=True)

    def blocks(self, chain: CounterStates, level: Level) -> Iterator[StateBlock]:
        for states in self.rounds.blocks_of(chain, level):
            yield StateBlock(self.rounds, chain, level, states)

    def all_blocks(self) -> Iterator[StateBlock]:
        """Yield every state once, from the end of the game to its start."""
        chain = chain_of(self.rules)
        return (block for level in chain.levels for block in self.blocks(chain, level))

    def solve(self, players: Sequence[Backup], packed: bool = False) -> list[Floats]:
        """Return each player's value, by position in the first round.

        Say `packed` if nobody's play depends on empty seats.
        """
        if not players:
            return []
        chain = chain_of(self.rules, packed=True) if packed else chain_of(self.rules)
        tables = [chain.new_values() for _ in players]
        with serial_blas():
            for level in chain.track(self.progress, "Computing exactly"):
                unsettled = []
                for block in self.blocks(chain, level):
                    _update(block, players, tables)
                    if level.leads_to_itself(block.successors, block.showdowns):
                        unsettled.append(block)
                for _ in range(MOST_REPEATS):
                    if max([_update(block, players, tables) for block in unsettled], default=0.0) <= SETTLED:
                        break
                else:
                    raise AssertionError("rounds are void so often that the values do not settle")
        return [values[chain.start] for values in tables]

    def _tabulate(self, payoffs_of: Backup, precision: type) -> tuple[Worth, Floats]:
        """Return each action's worth in every situation, and by position the value of taking the higher."""
        entries: BySurvivors = {
            alive: blank_entries(states, round_of(self.rules, alive, history=True).situations.count, 2, precision)
            for alive, states in chain_of(self.rules).counts.items()
        }

        def record(block: StateBlock, payoffs: Floats) -> Floats:
            opposition = block.opposition
            passing, swapping = np.moveaxis(opposition.action_values(payoffs_of(block, payoffs)), 2, 0)
            with np.errstate(invalid="ignore", divide="ignore"):
                worth = np.stack([passing, swapping - passing], axis=2) / opposition.reach()[..., None]
            entries[block.survivors][block.cells] = worth
            return opposition.sum_by_position(np.maximum(passing, swapping))

        return Strategy("a solution", self.rules, entries).look_up, self.solve([record])[0]

    def _ignores_counters(self, policy: Policy) -> bool:
        return (chart_of(policy) is not None or ignores_counters(policy)) and self.rounds.ignores_counters

    def _fixed_player(self, policy: Policy) -> Backup:
        """Make a player for `solve` where neither side reads the counters, so that one round serves all states."""
        chances = cache(partial(self.rounds.fixed_chances, chain_of(self.rules, packed=True), policy))
        return lambda block, payoffs: np.einsum("spl,pl->sp", payoffs, chances(block.survivors))


def _update(block: StateBlock, players: Sequence[Backup], tables: Sequence[Floats]) -> float:
    """Solve the block's places for each player, from its values after the round. Returns how far any moved."""
    places = block.chain.places(block.states)
    moved = 0.0
    for player, values in zip(players, tables, strict=True):
        solved = player(block, values.take(block.successors))
        moved = max(moved, np.abs(solved - values[places]).max())
        values[places] = solved
    return moved


def _follow(policy: Policy, block: StateBlock, payoffs: Floats) -> Floats:
    return (block.opposition.showdown_chances(block.opposition.play(policy)) * payoffs).sum(axis=2)


def _losses(block: StateBlock, payoffs: Floats) -> Floats:
    """Return 1 where the showdown is lost. It takes the place of the payoffs, to give risks instead of values."""
    return np.broadcast_to(losers(block.chain.rules, block.survivors, block.showdowns).astype(float), payoffs.shape)
