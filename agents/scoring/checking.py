"""Fitting an agent to a table, and the check by play: does a user's code depend on the observation alone?

An exact score needs that. The agent plays whole games, and is then asked about the same turns in other orders. If it
tosses coins or remembers, some answers will differ.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from agents.baselines.bayes import Bayes
from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.exact.tabulated import TabulatedPolicy
from agents.naming import either
from agents.policies.agent import Agent
from agents.policies.greedy import Greedy
from agents.policies.network import NETWORKS
from agents.policies.player import PlayerAdapter, answers_of, wrapped
from agents.policies.q_table import QTablePolicy
from agents.policies.trial import NEAR_TIES, Trial, differences
from agents.scoring.plan import games_for
from agents.scoring.sampling import play_games
from chase_env import CardRule, Policy, Rules
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS, Observations
from chase_env.players.padding import fitted, unpadded
from chase_env.players.policy import Probabilities, ask
from chase_env.players.seating import Opponents

GAMES = 3000
MOST_DECISIONS = 1_500_000  # Tables that allow an exact score have fewer in GAMES games. Larger ones play fewer games.
SEED = 2**41  # Far from the seeds that agents are scored on.
SHARE_ASKED_ALONE = 1 / 60  # Of the turns. A batch of one is slow, and only a function of batches needs it.

NOT_REPEATABLE = "gives different answers to the same observation, so it tosses coins or remembers earlier calls"
OURS = (Bayes, CardRule, *NETWORKS, QTablePolicy, Response, Strategy, TabulatedPolicy)


def fit(agent: Agent, rules: Rules) -> Agent:
    """Fit the agent to this table. One that was made for a larger table sees the extra seats as eliminated."""
    made_for = getattr(answers_of(agent.plays), "players", None)
    if agent.memory and made_for not in (None, rules.players):
        raise InputError(
            f"{agent.name} remembers {made_for} seats, and this table has {rules.players}; set players to {made_for}"
        )
    plays = wrapped(agent.plays, lambda policy: fitted(policy, rules.players))
    if isinstance(own := unpadded(answers_of(plays)), TabulatedPolicy):
        own.require(rules)
    return agent if answers_of(plays) is answers_of(agent.plays) else replace(agent, plays=plays, rules=rules)


def is_ours(policy: Policy) -> bool:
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
    played = range(min(games, games_for(rules, MOST_DECISIONS)))
    try:
        game, turns, answers, _ = play_games(agent, opponents, rules, played, SEED, watch=True).turns
    except InputError as error:
        raise InputError(f"{error}{_input_that_fits(agent, rules)}") from error.__cause__
    order = np.argsort(game, kind="stable")
    trial = Trial(turns[order], answers[order])
    return replace(agent, trial=trial) if _answers_alike(agent, trial) else as_player(agent)


def as_player(agent: Agent) -> Agent:
    return replace(agent, plays=PlayerAdapter(agent.policy, NOT_REPEATABLE), trial=None)


def still_answers_alike(agent: Agent, most: int | None = None) -> bool:
    """Ask about the trial's turns again. This ends the check, once the solver has asked its own questions."""
    return agent.trial is None or agent.trial.holds_for(agent.policy, most)


def _answers_alike(agent: Agent, trial: Trial) -> bool:
    """Ask about the trial's turns in other orders. Raise InputError if it is the batch that changes the answers."""
    policy = agent.policy
    first = slice(int(len(trial.turns) * SHARE_ASKED_ALONE) + 1)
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
            ask(answers_of(agent.plays), np.zeros((3, size), np.float32))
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
