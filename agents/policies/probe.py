"""Checking that a user's policy depends on the observation alone, by asking it about a fixed sample of turns."""

from functools import lru_cache

import numpy as np

from agents.policies.agent import Agent, Lineup
from chase_env import ChaseVectorEnv, EverySeatEnv, Policy, Rules, decode
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.players.policy import ask

TABLES = 32
MOMENTS = 16  # How many turns are taken from each table.
FURTHEST_APART = 200  # The most turns that are played between two moments.
ROUNDING = 1e-4  # Answers that differ by less are the same answer.
NEAR_TIES = 1  # A greedy network may change this many answers, because another size of batch rounds differently.


class Probe:
    """Tries an external agent on the sample, and remembers its answers. Our own policies are trusted unasked.

    With `against`, the sample has only turns that those opponents bring about: an agent needs no answer to others.
    """

    def __init__(self, agent: Agent, rules: Rules, against: Lineup | None = None) -> None:
        self._agent = agent
        if agent.kind != "external":
            return
        self._turns = sample_turns(rules) if against is None else _turns_against(against, rules)
        self._answers = ask(agent.policy, self._turns.copy())
        if not self.agrees(agent.policy):
            raise InputError(
                f"policy {agent.name} gives different answers to the same observation; "
                "return the chance of a swap, and toss no coin"
            )
        # The solver's batches hold like cards, so try such batches, and then batches of one.
        by_card = np.argsort(decode(self._turns).card, kind="stable")
        for batches in (np.array_split(by_card, 5), by_card[:: len(by_card) // 8, None]):
            changes = np.concatenate([ask(agent.policy, self._turns[rows]) - self._answers[rows] for rows in batches])
            if (np.abs(changes) > ROUNDING).sum() > NEAR_TIES:
                raise InputError(
                    f"policy {agent.name} answers an observation differently in another batch or after other calls; "
                    "it must depend on the observation alone (for a network, call eval(), or use agents.as_policy)"
                )

    def agrees(self, policy: Policy, tolerance: float = ROUNDING) -> bool:
        """Whether `policy` now gives the answers that the agent gave."""
        if self._agent.kind != "external":
            return True
        return np.allclose(ask(policy, self._turns.copy()), self._answers, rtol=0, atol=tolerance)

    def require_unchanged(self) -> None:
        if not self.agrees(self._agent.policy):
            raise InputError(
                f"policy {self._agent.name} has changed since it was first asked; its answer must not depend on "
                "earlier calls, and a new opponent needs a new AnswerKey"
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


def _turns_against(lineup: Lineup, rules: Rules) -> Observations:
    env = ChaseVectorEnv(TABLES, rules=rules, opponents=lineup.policies, autoreset_mode="SameStep")
    seen, random = [env.reset(seed=0)[0]], np.random.default_rng(0)
    seen += [env.step(random.integers(2, size=TABLES))[0] for _ in range(MOMENTS - 1)]
    return np.concatenate(seen)
