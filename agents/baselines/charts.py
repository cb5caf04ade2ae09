"""The baselines that are the same at every table, by their specs. `agents/scoring/builtins.py` lists the others."""

from collections.abc import Callable

from agents.baselines.informed import informed
from agents.baselines.thresholds import CUTOFFS, Family, threshold
from agents.policies.agent import Agent, agent_of
from agents.policies.lineup import Lineup
from chase_env import CardRule

# Named by a word alone.
PLAIN: dict[str, Callable[[], CardRule]] = {
    "random": lambda: CardRule("random", lambda card, given: 0.5),
    "pass": lambda: CardRule("pass", lambda card, given: 0.0),
    "swap": lambda: CardRule("swap", lambda card, given: 1.0),
}

# Named by a word and a rank, as in threshold:6.
WITH_CUTOFF: dict[str, Family] = {"threshold": threshold, "informed": informed}


def each_cutoff(family: Family) -> list[Agent]:
    """Make the family's agent for each cutoff, from 0 to 13."""
    return [agent_of(rule) for rule in map(family, CUTOFFS)]


def table_of_thresholds(cutoff: int) -> Lineup:
    """Make opponents who all play this threshold."""
    return Lineup("alike", (agent_of(threshold(cutoff)),))
