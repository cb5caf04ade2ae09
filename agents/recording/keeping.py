"""From what a loop logs to what its run folder holds: the policy as it was logged, or an error at once."""

from dataclasses import replace

import numpy as np

from agents.loading.snapshot import Snapshot
from agents.policies.adapter import Adapter
from agents.policies.agent import Agent, Entrant, Unsolved
from agents.policies.greedy import Greedy, greedy_agent
from agents.runs.weights import stored_kind
from agents.scoring.checking import GAMES, check_by_play, fit, still_answers_alike
from agents.scoring.reach import why_not_tabulated
from agents.scoring.scorer import Scorer, check_as_opponent
from chase_env.errors import InputError

LATER_GAMES = 200  # In the check by play, for a policy that has passed it in full at an earlier point.
CURVE_ONLY = "for a curve without the policy, make the Recorder with keep_policy=False"


class Logged:
    """An agent at the moment that it was logged."""

    def __init__(self, agent: Agent, is_kept: bool) -> None:
        self.agent = agent
        self.is_kept = is_kept and is_storable(agent)
        self._snapshot = None
        if stored_kind(agent.plays) or agent.solved_as:  # These never change.
            return
        try:
            self._snapshot = Snapshot(agent)
        except InputError as error:
            self._refuse_if_kept(error)

    def for_a_point(self) -> Agent:
        """Return the agent to score.

        A player is copied, so that the games do not disturb the state of the loop's own.
        """
        return (self.agent.is_player and self.recall()) or self.agent

    def recall(self) -> Agent | None:
        """Return the agent as it was, or None if it was not to be kept, could not be copied, and may have changed
        since.
        """
        if self._snapshot:
            try:
                return self._snapshot.recall()
            except InputError as error:
                self._refuse_if_kept(error)
        return self.agent if not self.agent.is_player and still_answers_alike(self.agent) else None

    def _refuse_if_kept(self, error: InputError) -> None:
        if self.is_kept:
            raise InputError(
                f"{error}, so it cannot be stored as it was logged. Log the network or the table alone, as in "
                f"agents.as_policy(network, outputs=...); {CURVE_ONLY}"
            ) from error


class Keeper:
    """Takes in each policy that is logged at one table."""

    def __init__(self, scorer: Scorer, keeps_policy: bool) -> None:
        self._scorer = scorer
        self._keeps_policy = keeps_policy
        self._passed: set[str] = set()  # The names of the policies that have passed every check in full.

    def take(self, entrant: Entrant) -> Logged:
        """Check and copy a logged agent. Raise InputError if it fails, or is to be kept and could not be."""
        scorer = self._scorer
        is_known = entrant.name in self._passed
        if isinstance(entrant, Unsolved):
            agent = scorer.seat(entrant)
        else:
            agent = fit(as_weights(entrant), scorer.rules)
            agent = check_by_play(agent, scorer.lineup.policies, scorer.rules, LATER_GAMES if is_known else GAMES)
        is_written_out = self._keeps_policy and is_storable(agent) and not stored_kind(agent.plays)
        if is_written_out and (too_large := _why_not_written_out(agent, scorer)):
            raise InputError(
                f"{agent.name} cannot be stored: {too_large}. Log a network of plain Linear layers with ReLU or Tanh "
                f"between them, which is stored as its weights; {CURVE_ONLY}"
            )
        logged = Logged(agent, self._keeps_policy)
        if is_written_out and not is_known:
            self._require_every_answer(logged.recall() or agent)
        (self._passed.discard if agent.is_player else self._passed.add)(entrant.name)
        return logged

    def _require_every_answer(self, agent: Agent) -> None:
        try:
            check_as_opponent(agent, self._scorer.rules).policy  # noqa: B018  # It refuses a player.
        except InputError as error:
            raise InputError(
                f"to be stored, {agent.name} must also answer turns that other opponents bring about, but {error}; "
                f"{CURVE_ONLY}"
            ) from error


def is_storable(agent: Agent) -> bool:
    """Tell whether a run keeps such an agent. One that has a state of any kind gets only its curve."""
    return not agent.is_player and not agent.state_size


def _why_not_written_out(agent: Agent, scorer: Scorer) -> str | None:
    return "its memory has too many values to list" if agent.memory else why_not_tabulated(scorer.rules)


def as_weights(agent: Agent) -> Agent:
    """Copy a plain network as its weights, which is quick and plays at any size. Return any other agent as it is."""
    plays = agent.plays
    own = plays.policy if isinstance(plays, Greedy) else plays
    network = own.as_network() if isinstance(own, Adapter) else None
    if network is None or network.memory != agent.memory:
        return agent
    if not all(np.isfinite(array).all() for array in network.to_arrays().values()):
        return agent
    network.name = agent.name
    copy = replace(agent, plays=network)
    return copy if own is plays else greedy_agent(copy)
