"""Chase the Ace as PettingZoo and Gymnasium environments. `__all__` is the public surface."""

from typing import Any

import gymnasium
import pettingzoo

from chase_env.aec import ChaseTheAceEnv
from chase_env.call_order import OrderCheckedEnv
from chase_env.errors import InputError
from chase_env.every_seat import EverySeatEnv
from chase_env.observation import decode, observation_slices
from chase_env.one_seat import OneSeatEnv
from chase_env.policy import CardRule, Field, Policy
from chase_env.rules import PASS, SWAP, Rules
from chase_env.vector import ChaseVectorEnv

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

raw_env = ChaseTheAceEnv


def env(**arguments: Any) -> ChaseTheAceEnv:
    """The AEC environment, with checks on the order of calls. It takes `raw_env`'s arguments."""
    return OrderCheckedEnv(**arguments)


pettingzoo.register("aec", "chase_env/chase_the_ace-v0", entry_point="chase_env:env")
gymnasium.register(
    "chase_env/ChaseTheAce-v0", entry_point="chase_env:OneSeatEnv", vector_entry_point="chase_env:ChaseVectorEnv"
)
