"""`tuned` in words that a family can follow."""

from itertools import groupby

from agents.policies.agent import Agent
from chase_env.game.rules import ACE, KING
from chase_env.rendering.narration import a_card

KEEP = "But if you had to give a card away and now hold a higher one, keep it: yours cannot be the lowest."


def in_words(tuned: Agent, players: int) -> list[str]:
    """Return a sentence for each cutoff, from the full table down to the last two players."""
    cutoffs = [int(cutoff) for cutoff in tuned.play.source.name.partition(":")[2].split(",")]
    lines = []
    for cutoff, group in groupby(range(players, 1, -1), lambda left: cutoffs[min(left - 2, len(cutoffs) - 1)]):
        most, *fewer = group
        left = f"{fewer[-1]} {'or' if len(fewer) == 1 else 'to'} {most}" if fewer else most
        lines.append(f"With {left} players left, {swap_words(cutoff)}.")
    return [*lines, KEEP]


def swap_words(cutoff: int) -> str:
    special = {0: "never swap", ACE: "swap only an Ace", KING: "always swap"}
    return special.get(cutoff) or f"swap {a_card(cutoff)} or lower"
