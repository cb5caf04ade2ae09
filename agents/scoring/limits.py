"""The largest game that each exact job takes on. The plan reads these, and docs/reference/limits.md lists them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb, inf
from typing import NamedTuple

from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rules import MAX_COUNTERS, SUITS


class TooLargeError(InputError):
    """An exact answer was asked for at a table that is too large to solve. The message gives the limit."""


def situation_count(rules: Rules) -> float:
    """Estimate how many situations the game has. A round has 186 at two players and 33,000 at six."""
    return sum(
        comb(rules.players - 1, survivors - 1) * rules.counters**survivors * 186 * 3.7 ** (survivors - 2)
        for survivors in range(2, rules.players + 1)
    )


def place_counts(rules: Rules) -> dict[int, int]:
    """Count the ways that a player can find the counters and their position, by number of survivors."""
    return {
        survivors: comb(rules.players - 1, survivors - 1) * rules.counters**survivors * survivors
        for survivors in range(2, rules.players + 1)
    }


def counted_products(rules: Rules) -> float:
    """Estimate how many multiplications `best` takes against a threshold: states x situations x showdowns."""
    return sum(
        rules.counters**survivors * 60 * 2**survivors * sum(comb(survivors, tied) for tied in range(1, SUITS + 1))
        for survivors in range(2, rules.players + 1)
    )


def kings_are_shown(rules: Rules) -> str:
    """Name this house rule if the table has it, and else return "".

    It gives a round several times the usual situations.
    """
    return "when dealt Kings are shown" if rules.dealt_king == "shown" else ""


def offers_wrap(rules: Rules) -> str:
    """Name this house rule if the table has it, and else return "". It makes a round's graph about twice as wide."""
    return "when offers wrap past the dealer" if (rules.king, rules.past_dealer) == ("skip", "wrap") else ""


def most_seatings(rules: Rules) -> int:
    return int(min(max(MOST_SEATED_SITUATIONS // situation_count(rules), 1), MOST_SEATINGS))


def values_kept(rules: Rules) -> float:
    return situation_count(rules) * (3 if kings_are_shown(rules) else 1)


@dataclass(frozen=True)
class Limit:
    """The largest table at which one exact job is taken on."""

    players: int  # The work of one round grows severalfold with each player.
    most: float = inf  # The largest `size`, which sets the time and the RAM.
    size: Callable[[Rules], float] = situation_count
    states: float = 500_000  # The most ways for the counters to lie.
    where: str = ""  # The case that this limit is for, in the words of a refusal.
    fewer: int = 0  # How many fewer players it allows, where `larger_rounds` names a house rule of the table.
    larger_rounds: Callable[[Rules], str] = kings_are_shown

    def most_players(self, rules: Rules) -> int:
        return self.players - self.fewer if self.larger_rounds(rules) else self.players

    def allows(self, rules: Rules) -> bool:
        return (
            rules.players <= self.most_players(rules)
            and (rules.counters + 1) ** rules.players <= self.states
            and self.size(rules) <= self.most
        )

    def refusal(self, rules: Rules, job: str) -> str | None:
        """Say why `job` is too large at this table, or None if it is not."""
        if self.allows(rules):
            return None
        where = f" {self.where}".rstrip()
        players = self.most_players(rules)
        if rules.players > players:
            if players < self.players:
                where += f" {self.larger_rounds(rules)}"
            return f"{job} is limited to {players} players{where}, and this table has {rules.players}"
        most = max(count for count in range(1, MAX_COUNTERS) if self.allows(replace(rules, counters=count)))
        counters = f"{most} counters{where}, and this table has {rules.counters}"
        return f"at {rules.players} players, {job} is limited to {counters}"


class Limits(NamedTuple):
    """The limits against one kind of opponents."""

    chart: Limit  # For the exact win rate of a baseline or any other `CardRule`.
    policy: Limit  # For the exact win rate of anything else.
    best: Limit  # For solving `best` or `myopic`, and for their exact win rates.
    ceiling: Limit  # Up to here `best` is quick enough to be the ceiling without `--headroom`.


_GRAPH = Limit(6, most=45e6)  # One pass through each round's graph, for each state of the counters.
_GRAPH_BEST = replace(_GRAPH, where="unless all opponents play one threshold")
_COUNTED = Limit(10, states=1_100_000, where="against a threshold", fewer=2)
_NEVER = Limit(0)
FEW_SECONDS = Limit(5, most=4.5e6)  # Up to here `best` takes a few seconds against any fixed opponents.
CROWDED_VALUES = replace(_GRAPH, size=values_kept, where="against networks, files, functions or a field")
EQUILIBRIUM = Limit(6, most=4.5e6)
TABULATED = replace(_GRAPH, players=5)  # For storing a policy as its answer in every situation.
MOST_SEATINGS = 256  # The ways to seat a field.
MOST_SEATED_SITUATIONS = 75e6  # In all of those seatings together.
FEW_SEATED_SITUATIONS = 2e6  # Up to here, even seatings of networks are solved in a few seconds.
MOST_TRANSITIONS = 10_000_000  # In `TabularEnv.P`, whose tuples then take about 1 GB.

AGAINST = {
    "threshold": Limits(
        chart=_COUNTED, policy=_GRAPH, best=_COUNTED, ceiling=Limit(8, most=2e10, size=counted_products, fewer=1)
    ),
    "chart": Limits(
        chart=Limit(8, fewer=1, larger_rounds=offers_wrap), policy=_GRAPH, best=_GRAPH_BEST, ceiling=_GRAPH
    ),
    "charts by seat": Limits(
        chart=Limit(6, where="against seats that differ"), policy=_GRAPH, best=_GRAPH_BEST, ceiling=FEW_SECONDS
    ),
    "policies": Limits(chart=_GRAPH, policy=_GRAPH, best=_GRAPH_BEST, ceiling=Limit(5, most=4e5)),
    "remembering": Limits(chart=_NEVER, policy=_NEVER, best=_NEVER, ceiling=_NEVER),
}


def refuse(reason: str | None) -> None:
    """Raise a limit's refusal, if there is one."""
    if reason:
        raise TooLargeError(reason)
