"""A fixed handful of turns, to try a policy on before it is trusted with real work, and again afterwards."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from agents.policies.lineups import Lineup
from chase_env import CardRule, ChaseVectorEnv, EverySeatEnv, Policy, Rules, decode
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.players.padding import Padded
from chase_env.players.policy import UNREPEATABLE, Probabilities, ask, name_of

TABLES = 32
MOMENTS = 16
FURTHEST_APART = 200  # Turns between two moments.
ROUNDING = 1e-4
NEAR_TIES = 1  # A greedy network may tip over in so many turns, by the rounding of another size of batch.


@lru_cache(maxsize=4)
def sample_turns(rules: Rules) -> Observations:
    """From random play, spread over the length of a game."""
    env, random = EverySeatEnv(TABLES, rules=rules), np.random.default_rng(0)
    seen = [env.reset(seed=0)[0]]
    apart = min(1 + rules.players**2 * rules.counters // (2 * MOMENTS), FURTHEST_APART)
    for turn in range(1, apart * MOMENTS):
        observations = env.step(random.integers(2, size=TABLES))[0]
        if turn % apart == 0:
            seen.append(observations)
    return np.concatenate(seen)


def sample_turns_against(opponents: Lineup, rules: Rules) -> Observations:
    """Only turns that these opponents bring about, since an agent need have no answer to any other."""
    env = ChaseVectorEnv(TABLES, rules=rules, opponents=opponents, autoreset_mode="SameStep")
    seen, random = [env.reset(seed=0)[0]], np.random.default_rng(0)
    seen += [env.step(random.integers(2, size=TABLES))[0] for _ in range(MOMENTS - 1)]
    return np.concatenate(seen)


def sample_answers(policy: Policy, rules: Rules) -> Probabilities:
    return ask(policy, sample_turns(rules).copy())


def unpadded(policy: Policy) -> Policy:
    return unpadded(policy.policy) if type(policy) is Padded else policy


def is_ours(policy: Policy) -> bool:
    """Whether it is known to be a function of the observation. A subclass is not."""
    kind = type(unpadded(policy))
    return kind is CardRule or bool(vars(kind).get("is_pure"))


def try_out(policy: Policy, rules: Rules, turns: Observations | None = None) -> Probabilities:
    """The policy's answers to the sample, once it has shown that they depend on each observation alone."""
    turns = sample_turns(rules) if turns is None else turns
    answers = ask(policy, turns.copy())
    if np.abs(answers - ask(policy, turns.copy())).max() > ROUNDING:
        raise InputError(f"policy {name_of(policy)} {UNREPEATABLE}")
    # Batches of like cards are as far from a usual batch as those that the solver asks about.
    by_card = np.argsort(decode(turns).card, kind="stable")
    for batches in (np.array_split(by_card, 5), by_card[:: len(turns) // 8, None]):
        regrouped = np.concatenate([ask(policy, turns[rows]) - answers[rows] for rows in batches])
        if (np.abs(regrouped) > ROUNDING).sum() > NEAR_TIES:
            raise InputError(
                f"policy {name_of(policy)} answers an observation differently in another batch or after other calls; "
                "it must depend on the observation alone (for a network, call eval(), or use agents.as_policy)"
            )
    return answers


@contextmanager
def held_to_their_answers(policies: Iterable[Policy], rules: Rules, against: Lineup | None = None) -> Iterator[None]:
    """Try out the policies that are not ours, and see afterwards that none has changed meanwhile."""
    foreign = {id(policy): policy for policy in policies if not is_ours(policy)}.values()
    if not foreign:
        yield
        return
    turns = sample_turns(rules) if against is None else sample_turns_against(against, rules)
    before = [try_out(policy, rules, turns) for policy in foreign]
    yield
    for policy, answers in zip(foreign, before, strict=True):
        if np.abs(answers - ask(policy, turns.copy())).max() > ROUNDING:
            raise InputError(
                f"policy {name_of(policy)} changed while it was scored; its answer must not depend on earlier calls"
            )
