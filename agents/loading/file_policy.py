"""A user's file as an agent. It only answers observations, through its `FileProcess`."""

from typing import Any

import numpy as np

from agents.loading import messages
from agents.loading.python_file import FileProcess
from agents.policies.agent import Agent
from chase_env import CardRule
from chase_env.game.memory import check_memory
from chase_env.game.observation import Observations
from chase_env.game.rules import KING, MAX_PLAYERS, whole_number
from chase_env.players.padding import unpadded
from chase_env.players.policy import MOST_STATE, PolicyError, Probabilities, States


class _InAFile:
    def __init__(self, process: FileProcess, told: dict[str, Any]) -> None:
        self.process = process
        self.name = process.name
        self.memory = check_memory(told["memory"])
        self.players = told["players"] and whole_number("players", told["players"], 2, MAX_PLAYERS)

    def contents(self) -> list[bytes]:
        """Return what its fingerprint covers."""
        return [self.process.spec.name.encode(), *sorted(self.process.files().values())]


class FilePolicy(_InAFile):
    def swap_probability(self, observations: Observations) -> Probabilities:
        if not len(observations):
            return np.zeros(0)
        return np.frombuffer(self.process.request(messages.ANSWER, observations), np.float64)

    def reset(self) -> None:
        self.process.request(messages.RESET)


class RecurrentFilePolicy(_InAFile):
    def __init__(self, process: FileProcess, told: dict[str, Any]) -> None:
        super().__init__(process, told)
        self.state_size = whole_number("state_size", told["state_size"], 1, MOST_STATE)

    def step(self, observations: Observations, states: States) -> tuple[Probabilities, States]:
        """Send each state after its observation. The reply has all the chances, and then all the next states."""
        if not len(observations):
            return np.zeros(0), states
        reply = self.process.request(messages.ANSWER, np.concatenate([observations, states], axis=1))
        chances = np.frombuffer(reply, np.float64, len(states))
        return chances, np.frombuffer(reply, np.float32, offset=chances.nbytes).reshape(states.shape)


def agent_in(process: FileProcess) -> Agent:
    """Run the file, and find out what its agent is."""
    told = process.load()
    try:
        if told["chart"]:  # It needs none of the file's code to play.
            return Agent(process.name, _card_rule(process.name, told["chart"]))
        why = str(told["why_a_player"]) if told["why_a_player"] else None
        if told["state_size"]:
            return Agent(process.name, RecurrentFilePolicy(process, told), why_a_player=why)
        policy = FilePolicy(process, told)
        return Agent(process.name, policy, why_a_player=why, reset=policy.reset if why else None)
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise PolicyError(f"{process.name} failed: its process replied with nonsense ({error})") from error


def process_of(agent: Agent) -> FileProcess | None:
    """Return the process that answers for the agent, if it has one."""
    own = unpadded(agent.plays)
    return own.process if isinstance(own, _InAFile) else None


def _card_rule(name: str, charts: Any) -> CardRule:
    rules = [CardRule(name, chart.item) for chart in np.array(charts, np.float64).reshape(-1, KING + 1, KING + 1)]
    return rules[0] if len(rules) == 1 else CardRule.by_survivors(name, rules)
