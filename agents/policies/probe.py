"""Finding out whether a user's policy depends on the observation alone, by asking it about a fixed sample of turns.

A sample cannot prove that it does. An agent that remembers should say so, by being an object with a method `act`.
"""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from agents.naming import either
from agents.policies.agent import Agent, Lineup
from chase_env import ChaseVectorEnv, EverySeatEnv, Policy, Rules, decode
from chase_env.errors import InputError
from chase_env.game.observation import Observations, observation_size
from chase_env.game.rules import MAX_PLAYERS
from chase_env.players.policy import ask

TABLES = 32
MOMENTS = 16  # How many turns are taken from each table.
FURTHEST_APART = 200  # The most turns that are played between two moments.
REPEATS = 8  # Each turn is asked about this many times, to catch an agent that seldom explores.
ROUNDING = 1e-4  # Answers that differ by less are the same answer.
NEAR_TIES = 1  # A greedy network may change this many answers, because another size of batch rounds differently.

NOT_REPEATABLE = "gives different answers to the same observation, so it tosses coins or remembers earlier calls"


def screen(agent: Agent, rules: Rules, against: Lineup | None = None) -> Agent:
    """Try out an external agent. One that tosses coins or remembers comes back as a sequential agent.

    With `against`, the sample has only turns that those opponents bring about: an agent needs no answer to others.
    """
    if agent.kind != "external":
        return agent
    policy, turns = agent.policy, _turns(rules, against)
    sequential = replace(agent, kind="sequential", why_sequential=NOT_REPEATABLE)
    try:
        answers = ask(policy, turns.copy())
    except InputError as error:
        raise InputError(f"{error}{_table_that_fits(policy, rules)}") from error.__cause__
    if np.ptp([ask(policy, np.tile(turns, (REPEATS, 1))) for _ in range(2)], axis=0).max() > ROUNDING:
        return sequential
    # The solver's batches hold like cards, so try such batches, and then batches of one.
    by_card = np.argsort(decode(turns).card, kind="stable")
    for batches in (np.array_split(by_card, 5), by_card[:: len(turns) // 8, None]):
        changes = np.concatenate([ask(policy, turns[rows]) - answers[rows] for rows in batches])
        if (np.abs(changes) > ROUNDING).sum() > NEAR_TIES:
            if _depends_on_order(policy, turns, by_card):
                return sequential
            raise InputError(
                f"policy {agent.name} answers an observation differently in another batch, which is a bug: look for a "
                "softmax or a mean over the wrong axis, or call eval() on a network. If it is written for one "
                "observation, say so with agents.as_policy(function, batched=False)"
            )
    return agent


def _depends_on_order(policy: Policy, turns: Observations, order: np.ndarray) -> bool:
    """Ask about one turn at a time, in two orders. No batch can then be the cause of a difference."""
    with suppress(InputError):  # Batch normalisation refuses a batch of one.
        first, second = ([ask(policy, turn[None])[0] for turn in some] for some in (turns.copy(), turns[order]))
        return np.abs(np.array(first)[order] - second).max() > ROUNDING
    return False


def _table_that_fits(policy: Policy, rules: Rules) -> str:
    """Advice for a policy that failed, if it works on the observations of just one other size of table."""
    fitting = []
    for players in range(2, MAX_PLAYERS + 1):
        with suppress(InputError):
            ask(policy, np.zeros((3, observation_size(players)), np.float32))
            fitting.append(players)
    if len(fitting) != 1 or fitting == [rules.players]:
        return ""
    fix = either(f"rules=chase_env.Rules(players={fitting[0]})", f"--players {fitting[0]}")
    return f"; its input fits a table of {fitting[0]} players, and this one has {rules.players}, so pass {fix}"


class Probe:
    """Remembers an external agent's answers to the sample, to tell whether it changes. No other kind is asked."""

    def __init__(self, agent: Agent, rules: Rules, against: Lineup | None = None) -> None:
        self._agent = agent
        if agent.kind == "external":
            self._turns = _turns(rules, against)
            self._answers = ask(agent.policy, self._turns.copy())

    def agrees(self, policy: Policy, tolerance: float = ROUNDING) -> bool:
        """Whether `policy` now gives the answers that the agent gave."""
        if self._agent.kind != "external":
            return True
        return np.allclose(ask(policy, self._turns.copy()), self._answers, rtol=0, atol=tolerance)

    def require_unchanged(self) -> None:
        if not self.agrees(self._agent.policy):
            raise InputError(
                f"policy {self._agent.name} has changed since it was first asked. An agent that depends on earlier "
                "calls must be an object with a method act(observation), and a new opponent needs a new AnswerKey"
            )


@lru_cache(maxsize=4)
def sample_turns(rules: Rules) -> Observations:
    """Turns from random play, spread over the length of a game. Stored fingerprints depend on them."""
    env, random = EverySeatEnv(TABLES, rules=rules), np.random.default_rng(0)
    seen = [env.reset(seed=0)[0]]
    apart = min(1 + rules.players**2 * rules.counters // (2 * MOMENTS), FURTHEST_APART)
    for turn in range(1, apart * MOMENTS):
        observations = env.step(random.integers(2, size=TABLES))[0]
        if turn % apart == 0:
            seen.append(observations)
    return np.concatenate(seen)


def _turns(rules: Rules, against: Lineup | None) -> Observations:
    if against is None:
        return sample_turns(rules)
    return turns_against(against, rules, TABLES)


def turns_against(against: Lineup, rules: Rules, tables: int) -> Observations:
    """A few turns of random play at each of so many tables."""
    env = ChaseVectorEnv(tables, rules=rules, opponents=against.policies, autoreset_mode="SameStep")
    seen, random = [env.reset(seed=0)[0]], np.random.default_rng(0)
    seen += [env.step(random.integers(2, size=tables))[0] for _ in range(MOMENTS - 1)]
    return np.concatenate(seen)
