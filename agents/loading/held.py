"""From an `Agent` to a policy that a user can hold, and give back to us."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from agents.exact.strategy import for_any_shape
from agents.policies.agent import Agent
from agents.scoring.checking import check_as_opponent
from chase_env import Rules
from chase_env.game.observation import layout_of
from chase_env.players.answers import PolicyError, Probabilities, States
from chase_env.players.play import WayToPlay, chart_of
from chase_env.players.policy import drawn_actions

_checked_plays: WeakKeyDictionary[Agent, WayToPlay] = WeakKeyDictionary()


class HeldPolicy:
    """A `Policy`, a `RecurrentPolicy` or a `Player`, as its agent is. It has only the methods of that protocol.

    Those methods do not refer back to this object. Such a cycle would keep a file's process alive after the user has
    let go of the policy.
    """

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.name = agent.name
        self.players = agent.play.players
        self.memory = agent.play.memory
        if agent.play.state_size:
            self.state_size = agent.play.state_size
            self.step = partial(_step, agent)
        elif agent.is_player:
            self.act = partial(_act, agent)
            self.reset = agent.start_game
        else:
            self.swap_probability = partial(_swap_probability, agent)

    def __call__(self, observations: Any) -> Any:
        """Draw an action for one observation, or for each of a batch."""
        return _act(self.agent, observations)


def to_policy(agent: Agent) -> Any:
    """Make something for the user to hold, from which `load_object` gets this agent back."""
    agent.require_seat()
    if chart_of(agent.play) is None or agent.rules:
        return HeldPolicy(replace(agent, spec=None, trial=None))
    rule = agent.play.source  # It stays a CardRule, which the environments play in compiled code.
    if rule.name != agent.name:
        rule = copy(rule)
        rule.name = agent.name
    return rule


def _step(agent: Agent, observations: Any, states: Any) -> tuple[Probabilities, States]:
    """Ask the agent for its chances of a swap and its next states.

    An agent may play by a quicker copy of the user's model. That copy is checked against the model on first use, since
    only then is the size of the table known.
    """
    observations = np.asarray(observations, np.float32)
    play = agent.play
    if play.memory and layout_of(observations.shape[-1]).memory != play.memory:
        raise PolicyError(f'{agent.name} takes observations from an environment with memory="{play.memory}"')
    if agent.original and agent not in _checked_plays:
        made_for = agent.rules if isinstance(agent.rules, Rules) else Rules()
        rules = replace(made_for, players=layout_of(observations.shape[-1]).players)
        _checked_plays[agent] = check_as_opponent(agent, rules).play
    if states is not None:
        states = np.asarray(states, np.float32)
    return _checked_plays.get(agent, play).ask(observations, states)


def _swap_probability(agent: Agent, observations: Any) -> Probabilities:
    if agent.play.state_size:
        raise PolicyError(f"{agent.name} is recurrent, so call its step(observations, states)")
    return for_any_shape(lambda batch: _step(agent, batch, None)[0], observations)


def _act(agent: Agent, observations: Any) -> Any:
    return drawn_actions(_swap_probability(agent, observations))
