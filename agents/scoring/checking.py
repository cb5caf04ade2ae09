"""Fitting an agent to a table, and the check by play: does a user's code depend on the observation alone?

An exact score needs that. The agent plays whole games, and is then asked about the same turns in other orders. If it
tosses coins or remembers, some answers will differ.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from agents.baselines.bayes import Bayes
from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.exact.tabulated import TabulatedPolicy
from agents.naming import either
from agents.policies.agent import Agent
from agents.policies.greedy import Greedy
from agents.policies.network import NETWORKS
from agents.policies.q_table import QTablePolicy
from agents.policies.trial import NEAR_TIES, Trial, asked_by_row, differences
from agents.scoring.plan import games_for
from agents.scoring.reach import any_policy_can_be_exact
from agents.scoring.sampling import play_games
from chase_env import CardRule, Policy, Rules
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS, Observations
from chase_env.players.padding import fitted, unpadded
from chase_env.players.policy import Probabilities, ask, ask_step
from chase_env.players.seating import Opponents

GAMES = 3000
FEW_DECISIONS = 200_000  # For the check at a table that is too large for an exact score, where less depends on it.
SEED = 2**41  # Far from the seeds that agents are scored on.
SHARE_ASKED_ALONE = 1 / 60  # Of the turns. A batch of one is slow, and only a function of batches needs it.
RECURRENT_ALONE = 20  # A recurrent policy is always written for batches, so a few turns show a wrong axis.

NOT_REPEATABLE = "gives different answers to the same observation, so it tosses coins or remembers earlier calls"
OURS = (Bayes, CardRule, *NETWORKS, QTablePolicy, Response, Strategy, TabulatedPolicy)


def fit(agent: Agent, rules: Rules) -> Agent:
    """Fit the agent to this table. One that was made for a larger table sees the extra seats as eliminated."""
    agent.require_real()
    plays = fitted(agent.plays, rules.players)
    if isinstance(own := unpadded(plays), TabulatedPolicy):
        own.require(rules)
    return agent if plays is agent.plays else replace(agent, plays=plays, rules=rules)


def is_ours(policy: Any) -> bool:
    """Tell whether it is known to depend on the observation alone.

    A user's subclass of one of ours may play in any way.
    """
    own = unpadded(policy)
    return is_ours(own.policy) if type(own) is Greedy else type(own) in OURS


def check_by_play(agent: Agent, opponents: Opponents, rules: Rules, games: int = GAMES) -> Agent:
    """Return the agent with its trial, or as a player if it fails that. Our own policies, and players, need no check.

    The games are played side by side, which is quick, and then asked about game after game. A policy that answers
    alike would have played just those games, one after another.
    """
    if agent.is_player or is_ours(agent.policy):
        return agent
    played = range(games if any_policy_can_be_exact(rules) else min(games, games_for(rules, FEW_DECISIONS)))
    try:
        turns = play_games(agent, opponents, rules, played, SEED, watch=True).turns
    except InputError as error:
        raise InputError(f"{error}{_input_that_fits(agent, rules)}") from error.__cause__
    order = np.argsort(turns.game, kind="stable")
    trial = Trial(np.hstack([turns.observations, turns.states])[order], turns.swap[order])
    return replace(agent, trial=trial) if _answers_alike(agent, trial) else as_player(agent)


def as_player(agent: Agent) -> Agent:
    return replace(agent, why_a_player=NOT_REPEATABLE, trial=None)


def still_answers_alike(agent: Agent, most: int | None = None) -> bool:
    """Ask about the trial's turns again. This ends the check, once the solver has asked its own questions."""
    return agent.trial is None or agent.trial.holds_for(agent.policy, most)


def _answers_alike(agent: Agent, trial: Trial) -> bool:
    """Ask about the trial's turns in other orders. Raise InputError if it is the batch that changes the answers."""
    policy = asked_by_row(agent.policy)
    first = slice(RECURRENT_ALONE if agent.state_size else int(len(trial.turns) * SHARE_ASKED_ALONE) + 1)
    in_order = ask(policy, trial.turns.copy())
    changes = differences(in_order, trial.answers)
    if changes and differences(in_order, ask(policy, trial.turns.copy())):
        return False
    try:
        alone = _ask_alone(policy, trial.turns[first])
    except InputError:
        if not changes:
            raise
        raise _depends_on_the_batch(agent) from None  # Batch normalisation refuses a batch of one.
    by_batch = differences(alone, in_order[first])
    if (changes or by_batch) and differences(alone, _ask_alone(policy, trial.turns[first][::-1])[::-1]):
        return False
    if by_batch > NEAR_TIES:
        raise _depends_on_the_batch(agent)
    return changes <= NEAR_TIES


def _ask_alone(policy: Policy, turns: Observations) -> Probabilities:
    return np.concatenate([ask(policy, turn[None].copy()) for turn in turns])


def _depends_on_the_batch(agent: Agent) -> InputError:
    return InputError(
        f"policy {agent.name} answers an observation differently in another batch, which is a bug: look for a "
        "softmax or a mean over the wrong axis, or call eval() on a network. If it is written for one "
        "observation, say so with agents.as_policy(function, batched=False)"
    )


def _input_that_fits(agent: Agent, rules: Rules) -> str:
    """Give advice for a policy that failed, if it works on just one other length of observation."""
    fitting = []
    for size, layout in LAYOUTS.items():
        with suppress(InputError):
            ask_step(agent.plays, np.zeros((3, size), np.float32), np.zeros((3, agent.state_size), np.float32))
            fitting.append(layout)
    if len(fitting) != 1:
        return ""
    players, memory = fitting[0]
    advice = ""
    if players != rules.players:
        fix = either(f"rules=chase_env.Rules(players={players})", f"--players {players}")
        advice = f"; its input fits a table of {players} players, and this one has {rules.players}, so pass {fix}"
    if memory != agent.memory:
        fix = f'give as_policy memory="{memory}"' if memory else "leave out memory"
        advice += f"; its input fits an observation {'with' if memory else 'without'} memory, so {fix}"
    return advice
