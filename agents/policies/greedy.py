"""Any agent, played by its likelier action. It passes where both are as likely."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from agents.policies.agent import Agent
from agents.policies.network import NETWORKS
from chase_env.game.observation import Observations
from chase_env.players.answers import States
from chase_env.players.play import WayToPlay, chart_of, play_of

EVEN = 0.5 + 1e-6  # A stored policy keeps 20 bits, so its 0.5 comes back a little higher.


def greedily(agent: Agent) -> Agent:
    if agent.why_no_seat:
        return replace(agent, greedy=True)
    play = agent.original or greedy(agent.play)
    return replace(agent, play=play, loaded_from=play.source, original=None, trial=None)


def greedy(play: WayToPlay) -> WayToPlay:
    """Make a play greedy. A chart stays a chart and weights stay weights, so each is scored and stored as before."""
    if chart_of(play) is not None:
        greedy_copy = copy(play.source)
        greedy_copy.chart = (greedy_copy.chart > EVEN).astype(float)
    elif type(play.source) in NETWORKS:
        greedy_copy = copy(play.source)
        greedy_copy.greedy = True
    else:
        return play.then(partial(_likelier_action, play))
    return play_of(greedy_copy, play.name)


def _likelier_action(play: WayToPlay, observations: Observations, states: States) -> Any:
    chances, states = play.ask(observations, states)
    return chances > EVEN, states
