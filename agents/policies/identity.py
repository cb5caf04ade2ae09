"""Telling opponents apart by what they are, and not by how they were named."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from agents.policies.baselines import CUTOFFS, PLAIN, WITH_CUTOFF
from agents.policies.probe import sample_answers, unpadded
from chase_env import Policy, Rules
from chase_env.players.policy import chart_of, name_of

DECIMALS = 2  # Of the answers that go into a fingerprint. Another processor's rounding should not change it.


def fingerprint(policy: Policy, rules: Rules) -> str:
    """A baseline's usual name; else a digest of the policy's contents, or of its files and some of its answers."""
    own = unpadded(policy)
    if (charts := chart_of(own)) is not None:
        return _baselines().get(charts.tobytes()) or digest([charts.tobytes()])
    if hasattr(own, "to_arrays"):
        return digest(np.ascontiguousarray(array).tobytes() for array in own.to_arrays().values())
    if hasattr(own, "is_solved") and name_of(own) == "equilibrium":
        return "equilibrium"
    contents: Callable[[], list[bytes]] = getattr(own, "contents", list)
    before, answers = contents(), np.round(sample_answers(policy, rules), DECIMALS) + 0.0
    # A file that the policy writes as it plays, such as a log or a marker, is no part of it.
    return digest([*(part for part in contents() if part and part in before), answers.tobytes()])


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


@cache
def _baselines() -> dict[bytes, str]:
    rules = [family(cutoff) for family in reversed(WITH_CUTOFF.values()) for cutoff in CUTOFFS]
    return {rule.chart.tobytes(): rule.name for rule in (*rules, *(make() for make in PLAIN.values()))}
