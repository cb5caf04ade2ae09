"""Scoring a GRU as a `RecurrentPolicy`, beside the same network as a `Player`."""

from typing import Any

import torch

import agents
from benchmarks.measuring import print_table, rates, short
from chase_env import OneSeatEnv

UNITS = 64


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell = torch.nn.GRUCell(OneSeatEnv(memory="round").observation_space.shape[0], UNITS)
        self.head = torch.nn.Linear(UNITS, 2)

    def forward(self, observations: Any, states: Any) -> Any:
        states = self.cell(observations, states)
        return self.head(states), states


class OneGameAtATime:
    memory = "round"

    def __init__(self, network: Network) -> None:
        self.network = network

    def reset(self) -> None:
        self.state = torch.zeros(1, UNITS)

    @torch.no_grad()
    def act(self, observation: Any) -> float:
        logits, self.state = self.network(torch.from_numpy(observation)[None], self.state)
        return logits.softmax(dim=1)[0, 1].item()


def main() -> None:
    torch.manual_seed(0)
    network = Network()
    recurrent = agents.as_policy(network, outputs="logits", state_size=UNITS, memory="round")
    rows = []
    for games in (10_000, 100_000):
        rate = rates(
            {
                "batches": lambda games=games: agents.evaluate(recurrent, games=games).games,
                "player": lambda: agents.evaluate(OneGameAtATime(network), games=2000).games,
            },
            repeats=3,
        )
        ratio = rate["batches"] / rate["player"]
        rows.append([f"{games:,}", short(rate["batches"]), short(rate["player"]), f"{ratio:.0f}"])
    print_table(["games", "a RecurrentPolicy's games a second", "a Player's", "ratio"], rows)
