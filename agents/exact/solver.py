"""Exact win rates and best responses, against one kind of opponent.

A place's value is the chance of winning from it. Levels of the counters are solved from the bottom
up, so the values after a round are known before the round is. Each player acts once a round, so the
best response is one comparison in each situation.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from agents.blas import serial_blas
from agents.exact import limits
from agents.exact.counter_states import CounterStates, Level
from agents.exact.lines import Integers
from agents.exact.opposition import Kernel, Opposition, read_chart
from agents.exact.round import Floats, round_of
from agents.exact.strategy import FALLBACK, Sheets, Strategy
from agents.progress import Progress, silent
from chase_env import Policy, Rules
from chase_env.observation import Observations
from chase_env.policy import chart_of, check_policy
from chase_env.rules import whole_number

# From a few states, and their payoffs [state, position, showdown], to values [state, position].
Player = Callable[["Chunk", Floats], Floats]

SETTLED = 1e-14  # Void rounds make a level lead to itself; it is solved again until it moves by less.
MOST_REPEATS = 60  # Far more than that takes, unless a policy's rounding varies from call to call.
EQUAL = 1e-12  # Actions closer than this differ by rounding alone, and the player passes.
STATES_AT_ONCE = 64
# Up to here, charts are scored on the graph that `best` needs anyway; beyond, on a smaller one without history.
SHARED_GRAPH_SURVIVORS = 5


@dataclass
class Chunk:
    """The states being solved. The round's graph is built only if a player asks for `opposition`."""

    key: "Solver"
    states: Integers
    survivors: int

    @cached_property
    def opposition(self) -> Opposition:
        return self.key.opposition(self.states, self.survivors)


class Solver:
    """Solves one seat at a table where everyone else plays `opponents`. `AnswerKey` is its public face."""

    def __init__(self, rules: Rules, opponents: Policy, progress: Progress = silent) -> None:
        check_policy(opponents, rules.players)
        self.rules = rules
        self.opponents = opponents
        self.progress = progress
        self._chart = chart_of(opponents)
        self._kernels: dict[int, Kernel] = {}
        self._known: dict[int, tuple[Policy, Floats]] = {}  # Values by position, for strategies solved here.
        self._best_values: Floats | None = None

    def limit_for(self, policy: Policy) -> limits.Limit:
        return limits.CHARTS if self._chart is not None and chart_of(policy) is not None else limits.ANY_POLICY

    def win_rate(self, policy: Policy, position: int | None = None) -> float:
        return self.win_rates([policy], position)[0]

    def win_rates(self, policies: Sequence[Policy], position: int | None = None) -> list[float]:
        """Several policies share the work that depends on the opponents alone."""
        seats = self._seats(position)
        for policy in policies:
            check_policy(policy, self.rules.players)
            self.limit_for(policy).require(self.rules, "an exact win rate")
        values = {number: values for number, (_, values) in self._known.items()}
        unknown = {id(policy): policy for policy in policies if id(policy) not in values}
        values.update(zip(unknown, self._solve([self._player(policy) for policy in unknown.values()]), strict=True))
        return [float(values[id(policy)][seats].mean()) for policy in policies]

    def optimum(self, position: int | None = None) -> float:
        """The win rate of `best`, without the cost of writing the strategy down."""
        seats = self._seats(position)
        limits.ANY_POLICY.require(self.rules, "best")
        if self._best_values is None:
            (self._best_values,) = self._solve([_respond])
        return float(self._best_values[seats].mean())

    def exploitability(self) -> float:
        """Of the opponents: how far `best` gets above a fair share."""
        return self.optimum() - 1 / self.rules.players

    @cached_property
    def best(self) -> Strategy:
        """The policy that wins most."""
        return self._best_and_chances[0]

    def chances(self, observations: Observations) -> Floats:
        """[batch, action]: the chance of winning after a pass and after a swap, then playing `best`.

        NaN in a situation that these opponents never bring about.
        """
        best, chances = self._best_and_chances
        found = best.look_up(chances, observations)
        found[:, 1] += found[:, 0]
        return found

    def gains(self, opposition: Opposition) -> Floats:
        """[state, situation]: how much more often `best` wins after a swap than after a pass."""
        rows = self.chain.rows[opposition.states]
        return self._best_and_chances[1][opposition.round.survivors][rows][:, opposition.which, 1].astype(np.float64)

    @cached_property
    def _best_and_chances(self) -> tuple[Strategy, Sheets]:
        limits.ANY_POLICY.require(self.rules, "best")
        swap = self._fallback_sheets()
        # The swap's chance is kept as a gain over the pass's, which float32 holds far more precisely.
        chances = {survivors: np.full((*sheet.shape, 2), np.nan, np.float32) for survivors, sheet in swap.items()}

        def respond_and_record(chunk: Chunk, payoffs: Floats) -> Floats:
            opposition = chunk.opposition
            values = opposition.action_values(payoffs)
            given_situation = self._decide(opposition, values, swap)
            chances[chunk.survivors][np.ix_(self.chain.rows[chunk.states], opposition.which)] = given_situation
            return opposition.sum_by_position(np.maximum(values[..., 0], values[..., 1]))

        (self._best_values,) = self._solve([respond_and_record])
        return self._remember(Strategy("best", self.rules, swap), self._best_values), chances

    @cached_property
    def myopic(self) -> Strategy:
        """The policy that is least likely to lose each round."""
        limits.ANY_POLICY.require(self.rules, "myopic")
        swap = self._fallback_sheets()
        strategy = Strategy("myopic", self.rules, swap)

        def avoid_losing(chunk: Chunk, payoffs: Floats) -> Floats:
            safe = np.broadcast_to(1.0 - self.chain.losers(chunk.survivors), payoffs.shape)
            self._decide(chunk.opposition, chunk.opposition.action_values(safe), swap)
            return _follow(strategy, chunk, payoffs)

        return self._remember(strategy, *self._solve([avoid_losing]))

    @cached_property
    def chain(self) -> CounterStates:
        return CounterStates(self.rules)

    def opposition(self, states: Integers, survivors: int) -> Opposition:
        round_ = round_of(self.rules, survivors, history=True)
        if self._chart is not None and survivors not in self._kernels:
            self._kernels[survivors] = Kernel.of(round_, self._chart)
        return Opposition(self.chain, states, round_, self.opponents, self._kernels.get(survivors))

    def chunks(self, level: Level) -> Iterator[Chunk]:
        for start in range(0, len(level.states), STATES_AT_ONCE):
            yield Chunk(self, level.states[start : start + STATES_AT_ONCE], level.survivors)

    def _solve(self, players: Sequence[Player]) -> list[Floats]:
        """Each player's chance of winning, by position in the first round."""
        if not players:
            return []
        chain = self.chain
        tables = [chain.new_values() for _ in players]
        with serial_blas():
            for level in chain.track(self.progress, "Computing exactly"):
                for _ in range(MOST_REPEATS):
                    moved = 0.0
                    for chunk in self.chunks(level):
                        places, after = chain.places(chunk.states), chain.successors(chunk.states, level.survivors)
                        for player, values in zip(players, tables, strict=True):
                            solved = player(chunk, values[after])
                            moved = max(moved, np.abs(solved - values[places]).max() * level.can_be_void)
                            values[places] = solved
                    if moved <= SETTLED:
                        break
        return [values[chain.start] for values in tables]

    def _player(self, policy: Policy) -> Player:
        own, others = chart_of(policy), self._chart
        if own is None or others is None:
            return partial(_follow, policy)

        @cache
        def showdown_chances(survivors: int) -> Floats:
            """Neither side reads the counters, so one round serves all states."""
            if survivors <= SHARED_GRAPH_SURVIVORS:
                any_state = self.opposition(np.zeros(1, np.int64), survivors)
                return any_state.showdown_chances(any_state.play(policy))[0]
            round_ = round_of(self.rules, survivors, history=False)
            swaps = [read_chart(chart, round_.situations)[:, None] for chart in (others, own)]
            return round_.showdown_chances(*swaps)[..., 0]

        return lambda chunk, payoffs: np.einsum("spl,pl->sp", payoffs, showdown_chances(chunk.survivors))

    def _decide(self, opposition: Opposition, values: Floats, swap: Sheets) -> Floats:
        """Write the better actions into `swap`. Returns [state, situation, (pass's value, swap's gain)]."""
        with np.errstate(invalid="ignore", divide="ignore"):
            passing, gain = values[..., 0] / opposition.reach, (values[..., 1] - values[..., 0]) / opposition.reach
        sheet, cells = swap[opposition.round.survivors], np.ix_(self.chain.rows[opposition.states], opposition.which)
        sheet[cells] = np.where(opposition.reach > 0, gain > EQUAL, sheet[cells])
        return np.stack([passing, gain], axis=-1)

    def _fallback_sheets(self) -> Sheets:
        return {
            survivors: np.tile(
                read_chart(FALLBACK.chart, round_of(self.rules, survivors, history=True).situations) > 0, (count, 1)
            )
            for survivors, count in self.chain.counts.items()
        }

    def _remember(self, strategy: Strategy, values: Floats) -> Strategy:
        self._known[id(strategy)] = strategy, values
        return strategy

    def _seats(self, position: int | None) -> slice:
        if position is None:
            return slice(None)
        return slice(whole_number("position", position, 0, self.rules.players - 1), position + 1)


def _follow(policy: Policy, chunk: Chunk, payoffs: Floats) -> Floats:
    return (chunk.opposition.showdown_chances(chunk.opposition.play(policy)) * payoffs).sum(axis=2)


def _respond(chunk: Chunk, payoffs: Floats) -> Floats:
    values = chunk.opposition.action_values(payoffs)
    return chunk.opposition.sum_by_position(np.maximum(values[..., 0], values[..., 1]))
