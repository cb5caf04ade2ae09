"""`informed:K`: a threshold that keeps a card which cannot be the lowest."""

from chase_env import CardRule
from chase_env.game.rules import KING, whole_number


def informed(cutoff: int) -> CardRule:
    """Swap a card of rank `cutoff` or lower, unless it beats one that was handed to another player."""
    whole_number("a threshold", cutoff, 0, KING)
    return CardRule(f"informed:{cutoff}", lambda card, given: card <= cutoff and not 0 < given < card)
