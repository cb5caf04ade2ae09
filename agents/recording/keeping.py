"""From what a loop logs to what its run folder can hold: weights, a graph or stored answers, or else an error."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agents.exact.tabulated import TabulatedPolicy
from agents.loading.snapshot import snapshot_of
from agents.policies.agent import Agent, agent_of
from agents.policies.trial import trial_at
from agents.progress import Progress
from agents.runs.weights import stored_kind, why_too_large_to_tabulate
from agents.scoring import limits
from agents.scoring.checking import GAMES, check_as_opponent, check_by_play, fit, play_trial, still_answers_alike
from agents.scoring.scorer import Scorer
from chase_env.errors import InputError
from chase_env.players.play import play_of

LATER_GAMES = 200  # In the check by play, for a policy that has passed it in full at an earlier point.
CURVE_ONLY = "for a curve without the policy, make the Recorder with keep_policy=False"


class NotStorableError(InputError):
    """A policy can play, and so could be scored, but a run folder cannot hold it."""


class Logged(NamedTuple):
    """A policy that a loop has logged."""

    copy: Agent  # It goes on playing as the policy did when it was logged. It is `live` if no copy could be made.
    live: Agent  # The loop's own, which may change as it trains.
    is_kept: bool  # Whether the run folder is to hold it.

    @property
    def is_ready_to_write(self) -> bool:
        """Whether the copy is weights or a graph. Any other must first be asked for its answer in every situation."""
        return stored_kind(self.copy.play.source) is not None


class Keeper:
    """Checks and copies each policy that is logged at one table."""

    def __init__(self, scorer: Scorer, keeps_policy: bool) -> None:
        self._scorer = scorer
        self.keeps_policy = keeps_policy
        self._passed: set[str] = set()  # The names of the policies that have passed every check in full.
        self._exporter: Any = None  # Made on first use, since it needs torch.
        self._not_exported: set[str] = set()  # The modules whose export has failed, each as torch prints it.

    def take(self, agent: Agent) -> Logged:
        """Check an agent, and copy it in the first form that plays as it does: weights, a graph or a snapshot.

        Raises InputError if the agent fails, or if it is to be kept and could not be.
        """
        scorer = self._scorer
        is_kept = self.keeps_policy and not agent.is_player  # So far, only an object with `act` is a player.
        agent = scorer.seat(agent) if agent.is_unsolved else fit(agent, scorer.rules)
        if stored_kind(agent.play.source):
            return Logged(copy=agent, live=agent, is_kept=is_kept)
        if as_weights := self._as_weights(agent, is_kept):
            return as_weights

        games = LATER_GAMES if agent.name in self._passed else GAMES
        live = check_by_play(agent, scorer.lineup.policies, scorer.rules, games)
        try:
            copy = self._lasting_copy(live, games) if is_kept else _snapshot(live)
        except InputError as error:
            if is_kept:
                raise _cannot_be_stored(agent, str(error)) from error
            copy = live
        if not live.is_player:
            self._passed.add(agent.name)
        return Logged(copy=copy, live=live, is_kept=is_kept)

    def ready_to_write(self, logged: Logged, progress: Progress) -> Logged:
        """Replace a snapshot by its answer in every situation, which takes seconds. Weights or a graph stay."""
        if logged.is_ready_to_write:
            return logged
        if not still_answers_alike(logged.copy):
            raise _cannot_be_stored(logged.copy, "it has changed since, so it reads something that cannot be copied")
        agent = self._scorer.seat(logged.copy)
        rules = self._scorer.rules
        with_other_rules = not limits.kings_are_shown(rules)  # Its larger rounds leave no room for other rules' turns.
        try:
            answers = TabulatedPolicy.of(agent.policy, rules, agent.name, with_other_rules, progress)
        except InputError:  # It may have no answer to the turns of other house rules, and then plays only its own.
            answers = TabulatedPolicy.of(agent.policy, rules, agent.name, False, progress)
        if agent.trial and not agent.trial.holds_for(play_of(answers)):
            raise _cannot_be_stored(agent, "its stored answers play otherwise than it did")
        return logged._replace(copy=agent_of(answers, agent.name))

    def _as_weights(self, agent: Agent, is_kept: bool) -> Logged | None:
        """Copy a plain stack of layers as NumPy arrays. Return None if it is none, or if the copy plays otherwise."""
        if agent.layers is None:
            return None
        from agents.policies.torch_module import plain_network

        try:
            network = plain_network(agent.layers)
        except InputError:  # Its first layer takes something other than observations.
            return None
        if network is None:
            return None
        agent, trial = play_trial(agent, self._scorer.lineup.policies, self._scorer.rules)
        network.greedy = bool(np.isin(trial.answers, (0, 1)).all())
        copy = agent_of(network, agent.name, rules=agent.rules)
        if network.width != trial.observations.shape[1] or not trial.holds_for(copy.play):
            return None
        return Logged(copy=copy, live=replace(agent, trial=trial), is_kept=is_kept)

    def _lasting_copy(self, agent: Agent, games: int) -> Agent:
        """Return the agent's graph, or else a snapshot whose answers can be stored later, or else raise InputError."""
        if agent.is_player:
            raise InputError(f"it {agent.why_a_player}. Log the network or the chances that it draws its actions from")
        rules = self._scorer.rules
        why_not_tabulated = f"it {agent.why_only_games}" if agent.play.remembers else why_too_large_to_tabulate(rules)
        if agent.layers is None:
            if why_not_tabulated:
                raise InputError(f"{why_not_tabulated}, and only a torch module without features is exported")
        elif why_not_tabulated or repr(agent.layers) not in self._not_exported:
            try:
                return self._as_graph(agent, games)
            except InputError:
                if why_not_tabulated:
                    raise
                self._not_exported.add(repr(agent.layers))  # To try again would cost seconds at each log.
        copy = _snapshot(agent)
        if agent.name not in self._passed:
            self._against_random_play(copy, games)
        return copy

    def _as_graph(self, agent: Agent, games: int) -> Agent:
        """Export the agent's module. It must play as the agent does, in its own games and against random play."""
        from agents.policies.exporting import Exporter

        trials = []
        for trial in (agent.trial, self._against_random_play(agent, games).trial):
            assert trial is not None
            trials.append(trial_at(agent.play, trial.observations, trial.states))  # This has the next states too.
        if self._exporter is None:
            self._exporter = Exporter()
        graph = self._exporter.graph_of(agent.layers, trials)
        return agent_of(graph.play(agent.name), agent.name, rules=agent.rules)

    def _against_random_play(self, agent: Agent, games: int) -> Agent:
        """Check that the agent can answer any turn, since its folder may be scored against any opponents."""
        try:
            checked = check_as_opponent(agent, self._scorer.rules, games)
            if checked.is_player:
                raise InputError(f"it {checked.why_a_player}")
        except InputError as error:
            raise InputError(f"it must also answer turns that other opponents bring about, but {error}") from error
        return checked


def _snapshot(agent: Agent) -> Agent:
    return agent if agent.solved_as else snapshot_of(agent)  # A solved policy never changes, and is large.


def _cannot_be_stored(agent: Agent, why: str) -> NotStorableError:
    return NotStorableError(f"{agent.name} cannot be stored as it was logged: {why}; {CURVE_ONLY}")
