"""Telling opponents apart by what they are, and not by how they were named. Runs store these."""

import hashlib
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np

from agents.baselines.charts import PLAIN, WITH_CUTOFF
from agents.baselines.thresholds import CUTOFFS
from agents.exact.strategy import Strategy
from agents.loading.file_policy import process_of
from agents.policies.adapter import OutputReader
from agents.policies.agent import Agent
from agents.policies.trial import answers_in_turn
from agents.runs.weights import Storable
from agents.scoring.builtins import EQUILIBRIUM
from chase_env import EverySeatEnv, Rules
from chase_env.game.memory import Memory
from chase_env.game.observation import Observations
from chase_env.players.padding import unpadded
from chase_env.players.policy import chart_of

TABLES = 32
MOMENTS = 16  # How many turns are taken from each table.
FURTHEST_APART = 200  # The most turns that are played between two moments.


def fingerprint(agent: Agent, rules: Rules) -> str:
    """Return a baseline's usual name, or a digest of the policy's arrays, or of its files and some answers."""
    own = unpadded(agent.policy)
    if (charts := chart_of(own)) is not None:
        return _baselines().get(charts.tobytes()) or digest([charts.tobytes()])
    if isinstance(own, Storable):
        return digest(np.ascontiguousarray(array).tobytes() for array in own.to_arrays().values())
    if type(own) is Strategy:
        return own.name if own.name == EQUILIBRIUM.word else digest(array.tobytes() for array in own.entries.values())
    answers = sample_answers(agent, rules)  # First, since a file may open more files as it answers.
    contents = own.contents() if process_of(agent) or isinstance(own, OutputReader) else []
    return digest([*filter(None, contents), answers])


def sample_answers(agent: Agent, rules: Rules) -> bytes:
    """Ask about some fixed turns. The answers are rounded, so that another processor's last bits do not change them."""
    return (np.round(answers_in_turn(agent.policy, _sample_turns(rules, agent.memory)), 2) + 0.0).tobytes()


@lru_cache(maxsize=4)
def _sample_turns(rules: Rules, memory: Memory | None) -> list[Observations]:
    """Collect turns from random play, spread over the length of a game."""
    env = EverySeatEnv(TABLES, rules=rules, memory=memory)
    random = np.random.default_rng(0)
    seen = [env.reset(seed=0)[0]]
    apart = min(1 + rules.players**2 * rules.counters // (2 * MOMENTS), FURTHEST_APART)
    for turn in range(1, apart * MOMENTS):
        observations = env.step(random.integers(2, size=TABLES))[0]
        if turn % apart == 0:
            seen.append(observations)
    return seen


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


@cache
def _baselines() -> dict[bytes, str]:
    rules = [family(cutoff) for family in reversed(WITH_CUTOFF.values()) for cutoff in CUTOFFS]
    return {rule.chart.tobytes(): rule.name for rule in (*rules, *(make() for make in PLAIN.values()))}
