"""Chase the Ace as PettingZoo and Gymnasium environments. `__all__` is the public surface."""

import sys
from typing import Any

import gymnasium
import pettingzoo

from chase_env.environments.aec import ChaseTheAceEnv
from chase_env.environments.call_order import OrderCheckedEnv
from chase_env.environments.every_seat import EverySeatEnv
from chase_env.environments.one_seat import OneSeatEnv
from chase_env.environments.vector import ChaseVectorEnv
from chase_env.errors import InputError
from chase_env.game.observation import decode, observation_slices
from chase_env.game.rules import PASS, SWAP, Rules
from chase_env.players.policy import CardRule, Field, Policy

__all__ = [
    "PASS",
    "SWAP",
    "CardRule",
    "ChaseVectorEnv",
    "EverySeatEnv",
    "Field",
    "InputError",
    "OneSeatEnv",
    "Policy",
    "Rules",
    "decode",
    "env",
    "observation_slices",
    "raw_env",
]

__version__ = "0.1.0"

raw_env = ChaseTheAceEnv


def env(**arguments: Any) -> ChaseTheAceEnv:
    """The AEC environment, with checks on the order of calls. It takes `raw_env`'s arguments."""
    return OrderCheckedEnv(**arguments)


pettingzoo.register("aec", "chase_env/chase_the_ace-v0", entry_point="chase_env:env")
gymnasium.register(
    "chase_env/ChaseTheAce-v0", entry_point="chase_env:OneSeatEnv", vector_entry_point="chase_env:ChaseVectorEnv"
)

# A pickle names a class or a function by its module, and users' SB3 zips and torch files may name these.
for _module in (
    *("game.rules", "game.observation", "players.policy"),
    *("environments.aec", "environments.one_seat", "environments.vector", "environments.every_seat"),
):
    sys.modules[f"{__name__}.{_module.partition('.')[2]}"] = sys.modules[f"{__name__}.{_module}"]
