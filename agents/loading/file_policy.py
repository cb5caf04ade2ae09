"""A user's file as an agent. It only answers observations, through its `FileProcess`."""

from dataclasses import replace
from typing import Any

import numpy as np

from agents.loading import messages
from agents.loading.python_file import FileProcess
from agents.policies.agent import Agent, agent_of
from agents.policies.trial import TrialAnswers, trials_at_any_table
from chase_env.game.memory import check_memory
from chase_env.game.observation import Observations, layout_of
from chase_env.game.rules import MAX_PLAYERS, whole_number
from chase_env.players.answers import PolicyError, Probabilities, States
from chase_env.players.play import MOST_STATE, WayToPlay
from chase_env.players.policy import card_rule_of

ROWS_KEPT = 256


class FilePolicy:
    """A policy that gets its answers from a file's process.

    The process may have to start again, as after pickling. The new one must then repeat some answers of the old one.
    """

    def __init__(self, process: FileProcess, description: dict[str, Any]) -> None:
        self.process = process
        players = description["players"] and whole_number("players", description["players"], 2, MAX_PLAYERS)
        state_size = whole_number("state_size", description["state_size"], 0, MOST_STATE)
        self._needs = state_size, players, check_memory(description["memory"])
        self._trials: list[TrialAnswers] = []
        self._checked_process: object = None

    @property
    def play(self) -> WayToPlay:
        return WayToPlay(self.process.name, self._step, *self._needs)

    def reset(self) -> None:
        self._require_same_play()
        self.process.request(messages.RESET)

    def _step(self, observations: Observations, states: States) -> tuple[Probabilities, States]:
        if not len(observations):
            return np.zeros(0), states
        self._require_same_play()
        chances, next_states = self._ask(observations, states)
        if not self._trials:
            kept = slice(ROWS_KEPT)
            self._trials = [TrialAnswers(observations[kept].copy(), states[kept].copy(), chances[kept].copy())]
        return chances, next_states

    def _ask(self, observations: Observations, states: States) -> tuple[Probabilities, States]:
        """Send each state after its observation. The reply has all the chances, and then all the next states."""
        rows = np.hstack([observations, states]) if states.size else observations
        reply = self.process.request(messages.ANSWER, rows)
        chances = np.frombuffer(reply, np.float64, len(states))
        return chances, np.frombuffer(reply[chances.nbytes :], np.float32).reshape(states.shape)

    def _require_same_play(self) -> None:
        """If the process has started again, check that it answers as before. Stop it for good if it does not."""
        running, _ = self.process.start()
        if running is self._checked_process:
            return
        self._checked_process = running
        if any(trial.rules_out(self.play.then(self._ask)) for trial in self._trials):
            self.process.stop(
                f"{self.process.name} plays otherwise than when it was first loaded, so something that it reads "
                "has changed or did not travel with it; if a compiled library opens a file, also read it in Python"
            )

    def __getstate__(self) -> dict[str, Any]:
        play = self.play
        if self._trials:  # Keep to the table that it has played at. Input of another size could break it.
            play = replace(play, players=layout_of(self._trials[0].observations.shape[1]).players)
        return vars(self) | {"_trials": self._trials[:1] + trials_at_any_table(play), "_checked_process": None}

    def __deepcopy__(self, copied: object) -> "FilePolicy":
        return self


def agent_in(process: FileProcess) -> Agent:
    """Run the file, and find out what its agent is."""
    description = process.load()
    try:
        if description["chart"]:  # It needs none of the file's code to play.
            return agent_of(card_rule_of(process.name, description["chart"]))
        policy = FilePolicy(process, description)
        agent = Agent(process.name, policy.play, loaded_from=process)
        if description["why_a_player"]:
            return replace(agent, why_a_player=str(description["why_a_player"]), reset=policy.reset)
        return agent
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise PolicyError(f"{process.name} failed: its process replied with nonsense ({error})") from error


def process_of(agent: Agent) -> FileProcess | None:
    """Return the process that answers for the agent, if it has one."""
    return agent.loaded_from if isinstance(agent.loaded_from, FileProcess) else None
