"""How large a game each exact job takes on. Sizes are estimated before any work starts."""

from dataclasses import dataclass, replace
from math import comb

from chase_env import Rules
from chase_env.rules import MAX_COUNTERS


class TooLargeError(ValueError):
    """The game is past the limit of an exact method."""


@dataclass(frozen=True)
class Limit:
    players: int  # The graph of one round grows about tenfold with each player.
    situations: float  # Over all states of the counters; they set the time and the memory.

    def allows(self, rules: Rules) -> bool:
        states = (rules.counters + 1) ** rules.players
        return rules.players <= self.players and states <= MOST_STATES and situations(rules) <= self.situations

    def require(self, rules: Rules, job: str) -> None:
        if self.allows(rules):
            return
        if rules.players > self.players:
            raise TooLargeError(f"{job} is limited to {self.players} players, and this table has {rules.players}")
        most = max(count for count in range(1, MAX_COUNTERS) if self.allows(replace(rules, counters=count)))
        raise TooLargeError(
            f"at {rules.players} players, {job} is limited to {most} counters, and this table has {rules.counters}"
        )


MOST_STATES = 500_000

CHARTS = Limit(8, float("inf"))  # Baselines against baselines.
ANY_POLICY = Limit(6, 45e6)  # Networks, users' policies, best and myopic.
EQUILIBRIUM = Limit(6, 4.5e6)
WRITTEN = Limit(5, 45e6)  # A recorded policy's answer in every situation.
QUICK = Limit(5, 4.5e6)  # For figures that nobody asked for, such as headroom against a network.


def situations(rules: Rules) -> float:
    """Roughly how many situations the game has. A round has 186 at two players and 33,000 at six."""
    return sum(
        comb(rules.players - 1, survivors - 1) * rules.counters**survivors * 186 * 3.7 ** (survivors - 2)
        for survivors in range(2, rules.players + 1)
    )
