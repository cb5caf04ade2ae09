"""A fixed handful of turns, to try a policy on before it is trusted with real work."""

from functools import lru_cache

import numpy as np

from chase_env import EverySeatEnv, Policy, Rules
from chase_env.observation import Observations
from chase_env.policy import UNREPEATABLE, Probabilities, ask, name_of

TABLES = 32
MOMENTS = 16
ROUNDING = 1e-4


@lru_cache(maxsize=4)
def sample_turns(rules: Rules) -> Observations:
    """From random play, spread over the length of a game."""
    env, random = EverySeatEnv(TABLES, rules=rules), np.random.default_rng(0)
    seen = [env.reset(seed=0)[0]]
    apart = 1 + rules.players**2 * rules.counters // (2 * MOMENTS)
    for turn in range(1, apart * MOMENTS):
        observations = env.step(random.integers(2, size=TABLES))[0]
        if turn % apart == 0:
            seen.append(observations)
    return np.concatenate(seen)


def try_out(policy: Policy, rules: Rules) -> Probabilities:
    """The policy's answers to the sample, once it has given them twice."""
    answers, again = (ask(policy, sample_turns(rules).copy()) for _ in range(2))
    if not np.allclose(answers, again, rtol=0, atol=ROUNDING):
        raise ValueError(f"policy {name_of(policy)} {UNREPEATABLE}")
    return answers
