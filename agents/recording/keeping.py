"""From what a loop logs to what its run folder holds: the policy as it was logged, or an error at once."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from agents.loading.snapshot import snapshot_of
from agents.policies.agent import Agent, agent_of
from agents.runs.weights import exported, stored_kind, why_not_tabulated
from agents.scoring.checking import GAMES, check_as_opponent, check_by_play, fit, play_trial
from agents.scoring.scorer import Scorer
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.players.seating import Opponents

LATER_GAMES = 200  # In the check by play, for a policy that has passed it in full at an earlier point.
CURVE_ONLY = "for a curve without the policy, make the Recorder with keep_policy=False"


class Keeper:
    """Takes in each policy that is logged at one table."""

    def __init__(self, scorer: Scorer, keeps_policy: bool) -> None:
        self._scorer = scorer
        self._keeps_policy = keeps_policy
        self._passed: set[str] = set()  # The names of the policies that have passed every check in full.

    def keeps(self, agent: Agent) -> bool:
        """Tell whether the run is to hold this agent. A player hides its state, and gets only its curve."""
        return self._keeps_policy and not agent.is_player

    def take(self, logged: Agent) -> tuple[Agent, Agent]:
        """Check a logged agent, and return a copy of it as it plays now, and then the agent itself.

        One that never changes, or cannot be copied and is not to be kept, stands in for its own copy.

        Raises InputError if the agent fails, or is to be kept and could not be.
        """
        scorer = self._scorer
        is_known = logged.name in self._passed
        agent = scorer.seat(logged) if logged.is_unsolved else fit(logged, scorer.rules)
        copy, agent = as_weights(agent, scorer.lineup.policies, scorer.rules)
        if stored_kind(copy.play.source):
            return copy, agent
        agent = check_by_play(agent, scorer.lineup.policies, scorer.rules, LATER_GAMES if is_known else GAMES)
        try:
            copy = agent if agent.solved_as else snapshot_of(agent)
            if self.keeps(agent) and not is_known:
                self._require_every_answer(copy)
        except InputError as error:
            if self.keeps(agent):
                raise InputError(f"{agent.name} cannot be stored as it was logged: {error}; {CURVE_ONLY}") from error
            return agent, agent
        (self._passed.discard if agent.is_player else self._passed.add)(logged.name)
        return copy, agent

    def _require_every_answer(self, agent: Agent) -> None:
        rules = self._scorer.rules
        try:
            check_as_opponent(agent, rules).policy  # noqa: B018  # It refuses a player.
        except InputError as error:
            raise InputError(f"it must also answer turns that other opponents bring about, but {error}") from error
        if why_not_tabulated(agent, rules):
            exported(agent, rules)


def as_weights(agent: Agent, opponents: Opponents, rules: Rules) -> tuple[Agent, Agent]:
    """Return a plain network's weights if they play as it does, or else the agent; and then the agent itself."""
    if agent.layers is None:
        return agent, agent
    from agents.policies.torch_module import plain_network

    agent, trial = play_trial(agent, opponents, rules)
    with suppress(InputError):  # Its layers may not take observations.
        network = plain_network(agent.layers, greedy=bool(np.isin(trial.answers, (0, 1)).all()))
        if network and trial.holds_for((copy := agent_of(network, agent.name, rules=agent.rules)).play):
            return copy, replace(agent, trial=trial)
    return agent, agent
