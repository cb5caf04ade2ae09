"""Telling opponents apart by what they are, and not by how they were named. Runs store these."""

import hashlib
from collections.abc import Iterable
from functools import cache

import numpy as np

from agents.baselines.charts import PLAIN, WITH_CUTOFF
from agents.baselines.thresholds import CUTOFFS
from agents.exact.strategy import Strategy
from agents.loading.file_policy import process_of
from agents.loading.objects import is_an_sb3_network
from agents.policies.agent import Agent
from agents.policies.graph import Graph
from agents.policies.trial import answers_in_turn, sample_turns
from agents.runs.weights import ArrayPolicy
from agents.scoring.builtins import EQUILIBRIUM
from agents.scoring.plan import games_for
from agents.scoring.sampling import play_games
from chase_env import Rules
from chase_env.players.play import chart_of

GAMES = 1000
MOST_DECISIONS = 200_000


def fingerprint(agent: Agent, rules: Rules) -> str:
    """Return a baseline's usual name, or a digest of the policy's arrays, or of its files and some answers."""
    source = agent.loaded_from
    if (charts := chart_of(source)) is not None:
        return _baselines().get(charts.tobytes()) or digest([charts.tobytes()])
    if isinstance(source, ArrayPolicy):
        return digest(np.ascontiguousarray(array).tobytes() for array in source.to_arrays().values())
    if isinstance(source, Graph):
        return digest([source.content])
    if type(source) is Strategy:
        if source.name == EQUILIBRIUM.word:
            return source.name
        return digest(array.tobytes() for array in source.entries.values())
    answers = sample_answers(agent, rules)  # First, since a file may open more files as it answers.
    contents = []
    if process := process_of(agent):
        contents = [process.spec.name.encode(), *sorted(process.files().values())]
    elif is_an_sb3_network(source):
        contents = [weights.detach().cpu().numpy().tobytes() for weights in source.parameters()]
    return digest([*filter(None, contents), answers])


def games_fingerprint(agent: Agent, rules: Rules) -> str:
    """Return a digest of how the agent plays whole games against random play.

    The digest is of an action drawn at each turn. The chances themselves would depend on a processor's rounding.
    """
    games = range(min(GAMES, games_for(rules, MOST_DECISIONS)))
    turns = play_games(agent, PLAIN["random"](), rules, games, watch=True).turns
    order = np.argsort(turns.game, kind="stable")
    swaps = np.random.default_rng(0).random(len(order)) < turns.swap[order]
    return digest([swaps.tobytes()])


def sample_answers(agent: Agent, rules: Rules) -> bytes:
    """Ask about some fixed turns. The answers are rounded, so that another processor's last bits do not change them."""
    answers = answers_in_turn(agent.policy, sample_turns(rules, agent.play.memory))
    return (np.round(answers, 2) + 0.0).tobytes()  # Adding zero turns -0.0 into 0.0.


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


@cache
def _baselines() -> dict[bytes, str]:
    """Return each baseline's name by its chart. Of two with one chart, the plainer is listed later, and so is kept."""
    rules = [family(cutoff) for family in reversed(WITH_CUTOFF.values()) for cutoff in CUTOFFS]
    rules += [make() for make in PLAIN.values()]
    return {rule.chart.tobytes(): rule.name for rule in rules}
