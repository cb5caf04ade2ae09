"""`threshold:K`: swap a card of rank K or lower. It is how most people play."""

from collections.abc import Callable, Sequence

from chase_env import CardRule
from chase_env.game.rules import KING
from chase_env.players.policy import threshold as threshold  # The environments have it, as their default opponent.

CUTOFFS = range(KING + 1)

Family = Callable[[int], CardRule]  # From a cutoff to its rule, as `threshold` is.


def with_cutoffs(family: Family, cutoffs: Sequence[int]) -> CardRule:
    """Make a rule with a cutoff for two survivors, one for three, and so on. The last serves all larger tables."""
    rules = [family(cutoff) for cutoff in cutoffs]
    if len(rules) == 1:
        return rules[0]
    word = rules[0].name.partition(":")[0]
    return CardRule.by_survivors(f"{word}:{','.join(map(str, cutoffs))}", rules)
