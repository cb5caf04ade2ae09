"""A user's file as an agent. It only answers observations, through its `FileProcess`."""

from typing import Any

import numpy as np

from agents.loading import messages
from agents.loading.python_file import FileProcess
from agents.policies.agent import Agent, agent_of
from agents.policies.trial import Trial, trials_at_any_table
from chase_env.game.memory import check_memory
from chase_env.game.observation import Observations
from chase_env.game.rules import MAX_PLAYERS, whole_number
from chase_env.players.answers import PolicyError, Probabilities, States
from chase_env.players.play import MOST_STATE, Play
from chase_env.players.policy import card_rule_of

ROWS_KEPT = 256


class FilePolicy:
    """Asks a file's process. If that has started again, as after pickling, it must first repeat earlier answers."""

    def __init__(self, process: FileProcess, told: dict[str, Any]) -> None:
        self.process = process
        players = told["players"] and whole_number("players", told["players"], 2, MAX_PLAYERS)
        state_size = whole_number("state_size", told["state_size"], 0, MOST_STATE)
        self._needs = state_size, players, check_memory(told["memory"])
        self._trials: list[Trial] = []
        self._checked_process: object = None

    @property
    def play(self) -> Play:
        return Play(self.process.name, self._step, *self._needs)

    def reset(self) -> None:
        self._request(messages.RESET)

    def _step(self, observations: Observations, states: States) -> tuple[Probabilities, States]:
        """Send each state after its observation. The reply has all the chances, and then all the next states."""
        if not len(observations):
            return np.zeros(0), states
        reply = self._request(messages.ANSWER, np.hstack([observations, states]) if states.size else observations)
        chances = np.frombuffer(reply, np.float64, len(states))
        if not self._trials:
            self._trials = [
                Trial(observations[:ROWS_KEPT].copy(), states[:ROWS_KEPT].copy(), chances[:ROWS_KEPT].copy())
            ]
        return chances, np.frombuffer(reply[chances.nbytes :], np.float32).reshape(states.shape)

    def _request(self, subject: int, rows: Any = ()) -> bytes:
        running, _ = self.process.start()
        if running is not self._checked_process:
            self._checked_process = running
            if any(trial.rules_out(self.play) for trial in self._trials):
                self.process.stop(
                    f"{self.process.name} plays otherwise than when it was first loaded, so something that it reads "
                    "has changed or did not travel with it; if a compiled library opens a file, also read it in Python"
                )
        return self.process.request(subject, rows)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_trials": self._trials[:1] + trials_at_any_table(self.play), "_checked_process": None}

    def __deepcopy__(self, copied: object) -> "FilePolicy":
        return self


def agent_in(process: FileProcess) -> Agent:
    """Run the file, and find out what its agent is."""
    told = process.load()
    try:
        if told["chart"]:  # It needs none of the file's code to play.
            return agent_of(card_rule_of(process.name, told["chart"]))
        why = str(told["why_a_player"]) if told["why_a_player"] else None
        policy = FilePolicy(process, told)
        return Agent(
            process.name, policy.play, loaded_from=process, why_a_player=why, reset=policy.reset if why else None
        )
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise PolicyError(f"{process.name} failed: its process replied with nonsense ({error})") from error


def process_of(agent: Agent) -> FileProcess | None:
    """Return the process that answers for the agent, if it has one."""
    return agent.loaded_from if isinstance(agent.loaded_from, FileProcess) else None
