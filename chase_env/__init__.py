"""Chase the Ace as PettingZoo and Gymnasium environments.

`env` makes the PettingZoo environment, in which you play every seat. In `OneSeatEnv` you play one seat against fixed
opponents, and `ChaseVectorEnv` and `EverySeatEnv` play thousands of tables at once. The actions are `PASS` (0) and
`SWAP` (1), and `decode` reads an observation.
"""

from typing import Any

import gymnasium
import pettingzoo

from chase_env.environments.aec import ChaseTheAceEnv
from chase_env.environments.call_order import OrderCheckedEnv
from chase_env.environments.every_seat import EverySeatEnv
from chase_env.environments.one_seat import OneSeatEnv
from chase_env.environments.vector import ChaseVectorEnv
from chase_env.errors import InputError
from chase_env.game.observation import View, decode, observation_slices
from chase_env.game.rules import PASS, SWAP, Rules
from chase_env.players.field import Field
from chase_env.players.policy import CardRule, Player, Policy, RecurrentPolicy

__all__ = [
    "PASS",
    "SWAP",
    "CardRule",
    "ChaseTheAceEnv",
    "ChaseVectorEnv",
    "EverySeatEnv",
    "Field",
    "InputError",
    "OneSeatEnv",
    "Player",
    "Policy",
    "RecurrentPolicy",
    "Rules",
    "View",
    "decode",
    "env",
    "observation_slices",
    "raw_env",
]

__version__ = "0.5.0"

raw_env = ChaseTheAceEnv


def env(**arguments: Any) -> ChaseTheAceEnv:
    """Make the PettingZoo AEC environment, in which every seat is an agent.

    Args:
        **arguments: Those of `ChaseTheAceEnv`, such as `players`, `counters`, `reward` and `render_mode`.

    Returns:
        A `ChaseTheAceEnv` that raises PettingZoo's usual errors for calls out of order, such as a step before a reset.

    Raises:
        InputError: If an argument is unknown, or its value is impossible.

    Example:
        >>> import chase_env
        >>> env = chase_env.env(players=3)
        >>> env.reset(seed=0)
        >>> for agent in env.agent_iter():
        ...     observation, reward, terminated, truncated, info = env.last()
        ...     if terminated:
        ...         print(agent, reward)
        ...     env.step(None if terminated else int(chase_env.decode(observation).card <= 6))
        player_0 1.0
        player_1 -0.5
        player_2 -0.5
    """
    return OrderCheckedEnv(**arguments)


pettingzoo.register("aec", "chase_env/chase_the_ace-v0", entry_point="chase_env:env")
gymnasium.register(
    "chase_env/ChaseTheAce-v0",
    entry_point="chase_env:OneSeatEnv",
    vector_entry_point="chase_env.environments.vector:for_make_vec",
)
