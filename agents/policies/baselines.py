"""Ways to play that fit in a sentence. A new baseline goes in one of the two dicts below."""

from collections.abc import Callable, Sequence

from chase_env import CardRule
from chase_env.game.rules import KING, whole_number
from chase_env.players.policy import threshold
from chase_env.players.seating import DEFAULT_THRESHOLD

DEFAULT_OPPONENT = f"threshold:{DEFAULT_THRESHOLD}"
CUTOFFS = range(KING + 1)
THRESHOLDS = tuple(f"threshold:{cutoff}" for cutoff in CUTOFFS)


def informed(cutoff: int) -> CardRule:
    """As `threshold`, but pass when the card beats one that was handed to another player."""
    whole_number("a threshold", cutoff, 0, KING)
    return CardRule(f"informed:{cutoff}", lambda card, given: card <= cutoff and not 0 < given < card)


# Named by a word alone.
PLAIN: dict[str, Callable[[], CardRule]] = {
    "random": lambda: CardRule("random", lambda card, given: 0.5),
    "pass": lambda: CardRule("pass", lambda card, given: 0.0),
    "swap": lambda: CardRule("swap", lambda card, given: 1.0),
}

# Named by a word and a rank, as in threshold:6.
WITH_CUTOFF: dict[str, Callable[[int], CardRule]] = {"threshold": threshold, "informed": informed}


def with_cutoffs(family: str, cutoffs: Sequence[int]) -> CardRule:
    """A cutoff for two survivors, one for three, and so on; the last serves all larger tables."""
    rules = [WITH_CUTOFF[family](cutoff) for cutoff in cutoffs]
    return rules[0] if len(rules) == 1 else CardRule.by_survivors(f"{family}:{','.join(map(str, cutoffs))}", rules)
