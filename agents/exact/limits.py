"""How large a game each exact job takes on. Sizes are estimated before any work starts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb, inf

from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.rules import MAX_COUNTERS, MAX_PLAYERS, SUITS


class TooLargeError(InputError):
    """The game is past the limit of an exact method."""


def situation_count(rules: Rules) -> float:
    """Roughly how many situations the game has. A round has 186 at two players and 33,000 at six."""
    return sum(
        comb(rules.players - 1, survivors - 1) * rules.counters**survivors * 186 * 3.7 ** (survivors - 2)
        for survivors in range(2, rules.players + 1)
    )


def counted_products(rules: Rules) -> float:
    """Roughly the states x situations x showdowns of `best` against a threshold."""
    return sum(
        rules.counters**survivors * 60 * 2**survivors * sum(comb(survivors, tied) for tied in range(1, SUITS + 1))
        for survivors in range(2, rules.players + 1)
    )


@dataclass(frozen=True)
class Limit:
    players: int  # The work of one round grows severalfold with each player.
    states: float = inf  # Of the counters.
    most: float = inf  # Of `size`, which sets the time and the memory.
    size: Callable[[Rules], float] = situation_count
    where: str = ""  # What this limit is for, in a message.
    fewer_if_kings_are_shown: int = 0  # Players. Each placing of the Kings is then a situation of its own.

    def most_players(self, rules: Rules) -> int:
        return self.players - self.fewer_if_kings_are_shown * (rules.dealt_king == "shown")

    def allows(self, rules: Rules) -> bool:
        if rules.players > self.most_players(rules):
            return False
        return (rules.counters + 1) ** rules.players <= self.states and self.size(rules) <= self.most

    def require(self, rules: Rules, job: str) -> None:
        if self.allows(rules):
            return
        if not self.players:
            raise TooLargeError(f"{job} cannot be computed {self.where}")
        where = f" {self.where}" if self.where else ""
        if rules.players > (players := self.most_players(rules)):
            where += " when dealt Kings are shown" * (players < self.players and "dealt_king" not in where)
            raise TooLargeError(f"{job} is limited to {players} players{where}, and this table has {rules.players}")
        most = max(count for count in range(1, MAX_COUNTERS) if self.allows(replace(rules, counters=count)))
        raise TooLargeError(
            f"at {rules.players} players, {job} is limited to {most} counters{where}, "
            f"and this table has {rules.counters}"
        )


MOST_STATES = 500_000

CHARTS = Limit(8, MOST_STATES)  # Baselines against baselines.
SEATED_CHARTS = Limit(6, MOST_STATES, where="against seats that differ")
ANY_POLICY = Limit(6, MOST_STATES, 45e6)  # Networks and users' policies, and best and myopic against them.
EQUILIBRIUM = Limit(6, MOST_STATES, 4.5e6)
WRITTEN = Limit(5, MOST_STATES, 45e6)  # A recorded policy's answer in every situation.
QUICK = Limit(5, MOST_STATES, 4.5e6)  # For one solve that nobody asked for, such as an exploitability.
VERY_QUICK = Limit(5, MOST_STATES, 4e5)  # For the fifteen that headroom takes against a network.
COUNTED = Limit(10, 1_100_000, where="against a threshold", fewer_if_kings_are_shown=2)  # Baselines, myopic, best.
COUNTED_QUICKLY = Limit(8, MOST_STATES, 2e10, counted_products, fewer_if_kings_are_shown=1)
NO_LIMIT = Limit(MAX_PLAYERS)
FIELD = Limit(
    0,
    where="against a field: who drew which seat is hidden, so earlier rounds tell a player something that the "
    "observation does not hold; name the seats instead",
)
