"""Exact win rates and best responses for one seat. docs/solver.md works through an example, and has a glossary.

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
from agents.exact.counter_states import CounterStates, Level, chain_of, losers
from agents.exact.limits import Limit
from agents.exact.lines import Integers
from agents.exact.opposition import Opposition, read_chart
from agents.exact.responses import EQUAL, Myopic, Response
from agents.exact.round import Floats, round_of
from agents.exact.strategy import FALLBACK, BySurvivors, Strategy, as_batch
from agents.exact.ways import Answers, Way, are_alike, way_for
from agents.policies.copies import answers_as
from agents.policies.lineups import Lineup, map_lineup, members, one_for_each_seat
from agents.policies.probe import held_to_their_answers, is_ours, try_out
from agents.progress import Progress, silent
from chase_env import PASS, SWAP, Field, Policy, Rules
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.game.rules import whole_number
from chase_env.players.padding import fitted
from chase_env.players.policy import chart_of, name_of

# From a few states, and their payoffs [state, position, showdown], to values [state, position].
Player = Callable[["StateBlock", Floats], Floats]

SETTLED = 1e-14  # Void rounds make a level lead to itself; it is solved again until it moves by less.
MOST_REPEATS = 60  # Far more than that takes, unless a policy's rounding varies from call to call.
NEARLY_SETTLED = 1e-3  # Far more than such rounding moves a value.


@dataclass
class StateBlock:
    """The states being solved. The round's graph is built only if a player asks for `opposition`."""

    way: Way
    chain: CounterStates
    states: Integers
    survivors: int

    @cached_property
    def opposition(self) -> Opposition:
        return self.way.opposition(self.chain, self.states, self.survivors)

    @property
    def showdowns(self) -> Integers:
        return self.way.showdowns(self.survivors)

    def successors(self) -> Integers:
        return self.chain.successors(self.states, self.survivors, self.showdowns)


class Solver:
    """Solves one seat at a table of `opponents`. `AnswerKey` is its public face."""

    def __init__(self, rules: Rules, opponents: Lineup, progress: Progress = silent) -> None:
        self.rules = rules
        self._opponents = map_lineup(lambda policy: fitted(policy, rules.players), opponents)
        self.progress = progress
        self.is_field = isinstance(self.opponents, Field) and not are_alike(members(self.opponents))
        self.way = way_for(rules, one_for_each_seat(self.opponents, rules.players))
        self._known: dict[int, tuple[Policy, Floats]] = {}  # Values by position, for strategies solved here.
        self._best_values: Floats | None = None
        self._first_answers: dict[int, Floats] = {}

    @property
    def opponents(self) -> Lineup:
        return self._opponents

    def check_opponents(self) -> None:
        """Answers are kept, so those against one opponent must not meet those against what it has become."""
        for policy in (one for one in members(self.opponents) if not is_ours(one)):
            if id(policy) not in self._first_answers:
                self._first_answers[id(policy)] = try_out(policy, self.rules)
            elif not answers_as(policy, self.rules, self._first_answers[id(policy)]):
                raise InputError(
                    f"the opponent {name_of(policy)} has changed since it was first asked; its answer must not depend "
                    "on earlier calls, and a new opponent needs a new AnswerKey"
                )

    def limit_for(self, policy: Policy) -> Limit:
        """How far its win rate is exact."""
        if self.is_field:
            return limits.FIELD
        if id(policy) in self._known:
            return self.best_limit
        blind = chart_of(policy) is not None or (type(policy) is Myopic and self.way.is_counted)
        return self.way.for_charts if blind else limits.ANY_POLICY

    @property
    def best_limit(self) -> Limit:
        return limits.FIELD if self.is_field else self.way.for_best

    @property
    def risks_limit(self) -> Limit:
        """Also that of `myopic`."""
        return limits.FIELD if self.is_field else self.way.for_risks

    @property
    def best_is_at_hand(self) -> bool:
        """Whether it is solved, or quick enough to solve unasked."""
        return self._best_values is not None or (not self.is_field and self.way.unasked.allows(self.rules))

    @property
    def risks_are_at_hand(self) -> bool:
        """Whether they are counted, and so take no solving."""
        return not self.is_field and self.way.has_quick_risks

    def why_no_ceiling(self) -> str:
        """Why neither `best` nor `myopic` is at hand."""
        try:
            self.risks_limit.require(self.rules, "myopic")
        except limits.TooLargeError as error:
            return str(error)
        asks = self.best_limit.allows(self.rules)
        return "perfect play is too costly to solve for at this table" + " unless it is asked for" * asks

    def made(self, policy: Policy) -> bool:
        """Whether this is its own `best` or `myopic`."""
        return any(vars(self).get(name) is policy for name in ("best", "myopic"))

    def win_rate(self, policy: Policy, position: int | None = None) -> float:
        return self.win_rates([policy], position)[0]

    def win_rates(self, policies: Sequence[Policy], position: int | None = None) -> list[float]:
        """Several policies share the work that depends on the opponents alone."""
        seats = self._seats(position)
        policies = [fitted(policy, self.rules.players) for policy in policies]
        for policy in policies:
            self.limit_for(policy).require(self.rules, "an exact win rate")
        self.check_opponents()
        values = {number: values for number, (_, values) in self._known.items()}
        unknown = {id(policy): policy for policy in policies if id(policy) not in values}
        fixed = {number: policy for number, policy in unknown.items() if self._ignores_counters(policy)}
        others = {number: policy for number, policy in unknown.items() if number not in fixed}
        values.update(zip(fixed, self._solve([*map(self._fixed_player, fixed.values())], True), strict=True))
        with held_to_their_answers(others.values(), self.rules, self.opponents):
            values.update(zip(others, self._solve([partial(_follow, one) for one in others.values()]), strict=True))
        return [float(values[id(policy)][seats].mean()) for policy in policies]

    def optimum(self, position: int | None = None) -> float:
        """The win rate of `best`, without the cost of writing the strategy down."""
        seats = self._seats(position)
        self.best_limit.require(self.rules, "best")
        self.check_opponents()
        if self._best_values is None:
            (self._best_values,) = self._solve([self._respond], self.way.ignores_counters)
        return float(self._best_values[seats].mean())

    def exploitability(self) -> float:
        """Of the opponents: how far `best` gets above a fair share."""
        return self.optimum() - 1 / self.rules.players

    @cached_property
    def best(self) -> Policy:
        """The policy that wins most."""
        return self._best_and_chances[0]

    def chances(self, observations: Observations) -> Floats:
        """[batch, action]: the chance of winning after a pass and after a swap, then playing `best`.

        NaN in a situation that these opponents never bring about.
        """
        self.check_opponents()
        found = self._best_and_chances[1](as_batch(observations, self.rules.players, "chances"))
        found[:, SWAP] += found[:, PASS]
        return found

    @cached_property
    def myopic(self) -> Policy:
        """The policy that is least likely to lose each round."""
        self.risks_limit.require(self.rules, "myopic")
        if self.way.risks is not None:
            return Myopic("myopic", self.rules, self._risks)
        strategy = Strategy("myopic", self.rules, self._fallback_swaps())

        def avoid_losing(block: StateBlock, payoffs: Floats) -> Floats:
            _decide(block, block.opposition.action_values(1.0 - _losses(block)), strategy.swap)
            return _follow(strategy, block, payoffs)

        return self._remember(strategy, *self._solve([avoid_losing]))

    def risks(self, observations: Observations) -> Floats:
        """[batch, action]: the chance of losing this round's showdown after a pass and after a swap.

        NaN in a situation that these opponents never bring about.
        """
        self.check_opponents()
        return self._risks(as_batch(observations, self.rules.players, "risks"))

    @cached_property
    def _risks(self) -> Answers:
        self.risks_limit.require(self.rules, "the risk of an action")
        if self.way.risks is not None:
            return self.way.risks
        index, risks = Strategy("risks", self.rules, {}), self._blank_pairs(np.float64)
        with serial_blas():
            for level in self.chain.track(self.progress, "Computing exactly"):
                for block in self.blocks(level):
                    with np.errstate(invalid="ignore", divide="ignore"):
                        found = block.opposition.action_values(_losses(block)) / block.opposition.reach()[..., None]
                    risks[block.survivors][_cells(block)] = found
        return partial(index.look_up, risks)

    @cached_property
    def _best_and_chances(self) -> tuple[Policy, Answers]:
        """A swap's chance is kept as a gain over the pass's, which holds it far more precisely."""
        self.best_limit.require(self.rules, "best")
        if (chances := self.way.chances) is not None:
            self.optimum()
            assert self._best_values is not None
            return self._remember(Response("best", self.rules, chances), self._best_values), chances
        strategy, pairs = Strategy("best", self.rules, self._fallback_swaps()), self._blank_pairs(np.float32)

        def respond_and_record(block: StateBlock, payoffs: Floats) -> Floats:
            values = block.opposition.action_values(payoffs)
            pairs[block.survivors][_cells(block)] = _decide(block, values, strategy.swap)
            return block.opposition.sum_by_position(np.maximum(values[..., PASS], values[..., SWAP]))

        (self._best_values,) = self._solve([respond_and_record])
        return self._remember(strategy, self._best_values), partial(strategy.look_up, pairs)

    def _respond(self, block: StateBlock, payoffs: Floats) -> Floats:
        self.way.note_payoffs(block.states, block.survivors, payoffs)
        return block.opposition.best_values(payoffs)

    @property
    def chain(self) -> CounterStates:
        return chain_of(self.rules)

    def blocks(self, level: Level, chain: CounterStates | None = None) -> Iterator[StateBlock]:
        chain = chain or self.chain
        return (StateBlock(self.way, chain, states, level.survivors) for states in self.way.blocks_of(chain, level))

    def _solve(self, players: Sequence[Player], packed: bool = False) -> list[Floats]:
        """Each player's chance of winning, by position in the first round. `packed` if nobody minds empty seats."""
        if not players:
            return []
        self.check_opponents()
        chain = chain_of(self.rules, packed=True) if packed else self.chain
        tables = [chain.new_values() for _ in players]
        with serial_blas():
            for level in chain.track(self.progress, "Computing exactly"):
                for _ in range(MOST_REPEATS):
                    moved, has_void_rounds = 0.0, False
                    for block in self.blocks(level, chain):
                        places, after = chain.places(block.states), block.successors()
                        has_void_rounds |= level.leads_to_itself(after, block.showdowns)
                        for player, values in zip(players, tables, strict=True):
                            solved = player(block, values.take(after))
                            moved = max(moved, np.abs(solved - values[places]).max())
                            values[places] = solved
                    if moved <= SETTLED or not has_void_rounds:
                        break
                else:
                    assert moved < NEARLY_SETTLED, "rounds are void so often that the values do not settle"
        self.check_opponents()
        return [values[chain.start] for values in tables]

    def _ignores_counters(self, policy: Policy) -> bool:
        return self.way.ignores_counters and (chart_of(policy) is not None or type(policy) is Myopic)

    def _fixed_player(self, policy: Policy) -> Player:
        """Neither side reads the counters, so one round serves all states."""
        chances = cache(partial(self.way.fixed_chances, chain_of(self.rules, packed=True), policy))
        return lambda block, payoffs: np.einsum("spl,pl->sp", payoffs, chances(block.survivors))

    def _fallback_swaps(self) -> BySurvivors:
        situations = {count: round_of(self.rules, count, history=True).situations for count in self.chain.counts}
        return {
            survivors: np.tile(read_chart(FALLBACK.chart[None], situations[survivors]) > 0, (count, 1))
            for survivors, count in self.chain.counts.items()
        }

    def _blank_pairs(self, kind: type) -> BySurvivors:
        return {
            survivors: np.full((count, round_of(self.rules, survivors, history=True).situations.count, 2), np.nan, kind)
            for survivors, count in self.chain.counts.items()
        }

    def _remember(self, strategy: Policy, values: Floats) -> Policy:
        self._known[id(strategy)] = strategy, values
        return strategy

    def _seats(self, position: int | None) -> slice:
        if position is None:
            return slice(None)
        return slice(whole_number("position", position, 0, self.rules.players - 1), position + 1)


def _follow(policy: Policy, block: StateBlock, payoffs: Floats) -> Floats:
    return (block.opposition.showdown_chances(block.opposition.play(policy)) * payoffs).sum(axis=2)


def _losses(block: StateBlock) -> Floats:
    """As payoffs: 1 where the showdown is lost."""
    lost = losers(block.chain.rules, block.survivors, block.showdowns)
    return np.broadcast_to(lost.astype(np.float64), (len(block.states), *lost.shape))


def _cells(block: StateBlock) -> tuple[Integers, ...]:
    return np.ix_(block.chain.rows[block.states], block.opposition.which)


def _decide(block: StateBlock, values: Floats, swap: BySurvivors) -> Floats:
    """Write the better actions into `swap`. Returns [state, situation, (pass's value, swap's gain)]."""
    reach = block.opposition.reach()
    with np.errstate(invalid="ignore", divide="ignore"):
        passing, gain = values[..., PASS] / reach, (values[..., SWAP] - values[..., PASS]) / reach
    swaps = swap[block.survivors]
    swaps[_cells(block)] = np.where(reach > 0, gain > EQUAL, swaps[_cells(block)])
    return np.stack([passing, gain], axis=-1)
