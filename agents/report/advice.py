"""`tuned` in words that a family can follow."""

from itertools import groupby

from agents.policies.agent import Agent
from chase_env.game.rules import ACE, KING
from chase_env.rendering.narration import a_card

KEEP = "But if you had to give a card away and now hold a higher one, keep it: yours cannot be the lowest."


def in_words(tuned: Agent, players: int) -> list[str]:
    """Return a sentence for each cutoff, from the full table down to the last two players."""
    cutoffs = [int(cutoff) for cutoff in tuned.play.source.name.partition(":")[2].split(",")]

    def cutoff_with(survivors: int) -> int:
        return cutoffs[min(survivors - 2, len(cutoffs) - 1)]  # The last cutoff also serves every larger table.

    lines = []
    for cutoff, group in groupby(range(players, 1, -1), cutoff_with):
        survivors = list(group)
        most, fewest = survivors[0], survivors[-1]
        if most == fewest:
            left = str(most)
        elif most == fewest + 1:
            left = f"{fewest} or {most}"
        else:
            left = f"{fewest} to {most}"
        lines.append(f"With {left} players left, {swap_words(cutoff)}.")
    return [*lines, KEEP]


def swap_words(cutoff: int) -> str:
    special = {0: "never swap", ACE: "swap only an Ace", KING: "always swap"}
    return special.get(cutoff) or f"swap {a_card(cutoff)} or lower"
