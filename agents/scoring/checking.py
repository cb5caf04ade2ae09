"""Fitting an agent to a table, and the check by play: does a user's code depend on the observation alone?

An exact score needs that. The agent plays whole games, and is then asked about the same turns in other orders. If it
tosses coins or remembers, some answers will differ.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from agents.baselines.bayes import Bayes
from agents.baselines.charts import PLAIN
from agents.exact.responses import Response
from agents.exact.strategy import Strategy
from agents.exact.tabulated import TabulatedPolicy
from agents.naming import either
from agents.policies.agent import Agent
from agents.policies.global_state import without_compiling
from agents.policies.greedy import greedy
from agents.policies.network import NETWORKS
from agents.policies.q_table import QTablePolicy
from agents.policies.trial import NEAR_TIES, ROUNDING, TrialAnswers, differences, trial_at
from agents.scoring import limits
from agents.scoring.plan import games_for
from agents.scoring.sampling import play_games
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.game.observation import LAYOUTS
from chase_env.players.answers import PolicyError
from chase_env.players.padding import fitted
from chase_env.players.play import WayToPlay, chart_of
from chase_env.players.seating import Opponents

GAMES = 3000
FEW_DECISIONS = 200_000  # For the check at a table that is too large for an exact score, where less depends on it.
STATES_BYTES = 2**25  # The most that a recurrent policy's states take in a trial, which has fewer games for that.
SEED = 2**41  # Far from the seeds that agents are scored on.
ASKED_ALONE = 60  # Turns. A batch of one is slow, and a few show a softmax or a mean over the wrong axis.

NOT_REPEATABLE = "gives different answers to the same observation, so it tosses coins or remembers earlier calls"
OURS = (Bayes, *NETWORKS, QTablePolicy, Response, Strategy, TabulatedPolicy)


def fit(agent: Agent, rules: Rules) -> Agent:
    """Fit the agent to this table. One that was made for a larger table sees the extra seats as eliminated."""
    agent.require_seat()
    fitting = agent.changed(partial(fitted, players=rules.players))
    if isinstance(agent.loaded_from, TabulatedPolicy):
        agent.loaded_from.require(rules)
    return agent if fitting.play is agent.play else replace(fitting, rules=rules)


def is_ours(agent: Agent) -> bool:
    """Tell whether it is known to depend on the observation alone. A user's subclass of ours may play in any way."""
    return type(agent.loaded_from) in OURS or chart_of(agent.play) is not None


def check_by_play(agent: Agent, opponents: Opponents, rules: Rules, games: int = GAMES) -> Agent:
    """Check that a user's agent depends on the observation alone.

    If it passes, it is returned with the `trial` of its answers, so that it can be checked again later. If it fails, it
    is returned as a player, which is scored by games only. Our own policies, and players, need no check.

    The games are played side by side, which is quick. The agent is then asked about the same turns, one game after
    another. If it answers alike, it would have played just those games one after another too.
    """
    if agent.is_player or is_ours(agent):
        return agent
    agent, trial = play_trial(agent, opponents, rules, games)
    return replace(agent, trial=trial) if _answers_alike(agent, trial) else as_player(agent)


def check_as_opponent(agent: Agent, rules: Rules, games: int = GAMES) -> Agent:
    """Fit and check an opponent. It may meet any turn, so it is checked against random play."""
    return check_by_play(fit(agent, rules), PLAIN["random"](), rules, games)


def play_trial(agent: Agent, opponents: Opponents, rules: Rules, games: int = GAMES) -> tuple[Agent, TrialAnswers]:
    """Play games, and keep the answers. If a quicker copy differs there from the original, the original plays."""
    if agent.original:
        with suppress(PolicyError):
            copy, trial = play_trial(replace(agent, original=None), opponents, rules, games)
            is_clear = np.abs(trial.answers - 0.5) > ROUNDING  # Either action may be taken at a tie.
            of_the_original = trial_at(agent.original, trial.observations[is_clear], trial.states[is_clear])
            if of_the_original.holds_for(greedy(copy.play)):
                return copy, trial
        agent = replace(agent, play=agent.original, original=None)
    if not limits.AGAINST["policies"].policy.allows(rules):
        games = min(games, games_for(rules, FEW_DECISIONS))
    bytes_a_game = 4 * agent.play.state_size * rules.players * rules.counters
    played = range(min(games, 1 + STATES_BYTES // max(bytes_a_game, 1)))
    try:
        turns = play_games(agent, opponents, rules, played, SEED, watch=True, watch_states=True).turns
    except PolicyError as error:
        raise PolicyError(f"{error}{_input_that_fits(agent.play, rules)}") from error.__cause__
    order = np.argsort(turns.game, kind="stable")
    return agent, TrialAnswers(turns.observations[order], turns.states[order], turns.swap[order])


def as_player(agent: Agent) -> Agent:
    return replace(agent, why_a_player=NOT_REPEATABLE, trial=None)


def still_answers_alike(agent: Agent, most: int | None = None) -> bool:
    """Ask about the trial's turns again. This ends the check, once the solver has asked its own questions."""
    return agent.trial is None or agent.trial.holds_for(agent.policy, most)


def _answers_alike(agent: Agent, trial: TrialAnswers) -> bool:
    """Ask about the trial's turns in other orders. Raise InputError if it is the batch that changes the answers."""
    ask = partial(trial.answers_of, agent.play)
    rows = np.arange(len(trial.answers))
    first = rows[:ASKED_ALONE]
    in_order = ask(rows)
    changes = differences(in_order, trial.answers)
    if changes and differences(in_order, ask(rows)):  # Even the very same question gets other answers.
        return False
    try:
        alone = np.concatenate([ask([row]) for row in first])
    except InputError:
        if not changes:
            raise
        raise _depends_on_the_batch(agent) from None  # Batch normalisation refuses a batch of one.
    by_batch = differences(alone, in_order[first])
    if changes or by_batch:  # Either the batch or the order matters. Single turns, asked backwards, tell which.
        backwards = np.concatenate([ask([row]) for row in first[::-1]])
        if differences(alone[::-1], backwards):
            return False
    if by_batch > NEAR_TIES:
        raise _depends_on_the_batch(agent)
    return changes <= NEAR_TIES


def _depends_on_the_batch(agent: Agent) -> InputError:
    return InputError(
        f"policy {agent.name} answers an observation differently in another batch, which is a bug: look for a "
        "softmax or a mean over the wrong axis, or call eval() on a network. If it is written for one "
        "observation, say so with agents.as_policy(function, batched=False)"
    )


def _input_that_fits(play: WayToPlay, rules: Rules) -> str:
    """Return a hint for a policy that has failed, if there is exactly one other size of observation that it takes."""
    fitting = []
    for size, layout in LAYOUTS.items():
        with suppress(InputError), without_compiling():
            play.ask(np.zeros((3, size), np.float32))
            fitting.append(layout)
    if len(fitting) != 1 or fitting[0] == (rules.players, play.memory):
        return ""
    players, memory = fitting[0]
    remembered = f'memory="{memory}"' if memory else "no memory"
    fix = f"choose the table with {either('rules=', '--players')}, and the memory with as_policy"
    return f"; its input fits a table of {players} players with {remembered}, so {fix}"
