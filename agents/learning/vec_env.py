"""Stable-Baselines3's `VecEnv`, on the native vector environment."""

from dataclasses import asdict
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from chase_env import ChaseVectorEnv, Rules
from chase_env.errors import InputError
from chase_env.game.observation import Observations


class BatchedVecEnv(VecEnv):
    """The parts of `VecEnv` that assume separate environments, for tables that are one object."""

    def __init__(self, env: Any, num_envs: int) -> None:
        self.env = env
        super().__init__(num_envs, env.single_observation_space, spaces.Discrete(2))

    def step_async(self, actions: NDArray[Any]) -> None:
        """Keep the actions for `step_wait`. Most programs call `step`, which does both.

        Args:
            actions: For each table, 0 to pass or 1 to swap.
        """
        self.actions = actions

    def close(self) -> None:
        """Do nothing: there is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Read an attribute of the environment, such as "rules".

        Args:
            attr_name: The attribute's name.
            indices: Which tables to answer for. By default all.

        Returns:
            A list with the same value for each table.
        """
        of_one_table: dict[str, Any] = {"render_mode": None, "observation_space": self.observation_space}
        of_one_table["action_space"] = self.action_space
        value = of_one_table[attr_name] if attr_name in of_one_table else getattr(self.env, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call a method of the environment, such as "set_opponents", once for all the tables.

        Args:
            method_name: The method's name.
            *args: Its positional arguments.
            indices: Must be all of the tables, as it is by default, unless the method is "action_masks".
            **kwargs: Its keyword arguments.

        Returns:
            A list with the result for each table.

        Raises:
            InputError: If `indices` leaves some tables out.
        """
        if method_name == "action_masks":  # This is the only method that has an answer for each table.
            return list(self.env.action_masks()[list(self._get_indices(indices))])
        self._require_all(indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Say whether the tables have a Gymnasium wrapper, which they never do. Use SB3's `VecEnv` wrappers.

        Args:
            wrapper_class: The wrapper to look for.
            indices: Which tables to answer for. By default all.

        Returns:
            A list with False for each table.
        """
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the tables are one environment, so a change applies to all of them; leave out indices")


class ChaseVecEnv(BatchedVecEnv):
    """The learner's seat at many tables, as a Stable-Baselines3 `VecEnv`. It is far faster than `make_vec_env`.

    Args:
        num_envs: The number of tables, or a `chase_env.ChaseVectorEnv` that is already made.
        **arguments: Those of `chase_env.ChaseVectorEnv`, such as `reward` and `players`.

    Raises:
        InputError: If an argument is unknown, or its value is impossible.

    Example:
        >>> import agents
        >>> from stable_baselines3 import PPO
        >>> env = agents.ChaseVecEnv(64, opponents="informed:6", reward="counter")
        >>> model = PPO("MlpPolicy", env, gamma=0.0, n_steps=16, batch_size=512).learn(1024)
    """

    def __init__(self, num_envs: int | ChaseVectorEnv = 1, **arguments: Any) -> None:
        if arguments.get("render_mode") is not None:
            raise InputError(
                "ChaseVecEnv does not render; use Stable-Baselines3's "
                f"make_vec_env('chase_env/ChaseTheAce-v0', env_kwargs={{'render_mode': {arguments['render_mode']!r}}})"
            )
        if isinstance(num_envs, ChaseVectorEnv) and arguments:
            raise InputError(
                f"that environment is already made, so give {', '.join(arguments)} to ChaseVectorEnv instead"
            )
        env = num_envs if isinstance(num_envs, ChaseVectorEnv) else ChaseVectorEnv(num_envs, **arguments)
        if env.metadata["autoreset_mode"] is not gymnasium.vector.AutoresetMode.SAME_STEP:
            raise InputError(
                "Stable-Baselines3 resets in the same step; write ChaseVecEnv(num_envs), without autoreset_mode"
            )
        super().__init__(env, env.num_envs)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute for all the tables. New "opponents" take their seats at each table's next game.

        Args:
            attr_name: The attribute's name.
            value: Its new value.
            indices: Must be all of the tables, as it is by default.

        Raises:
            InputError: For some of the tables only, or for what cannot be changed, such as the rules or the reward.
        """
        if attr_name in (*asdict(Rules()), "preset", "reward", "autoreset_mode", "num_envs", "memory"):
            raise InputError(f"{attr_name} cannot be changed; make a new ChaseVecEnv({attr_name}=...), and use set_env")
        super().set_attr(attr_name, value, indices)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Set the seed of the next `reset`.

        Args:
            seed: One number, from which every table gets its own deals.

        Returns:
            A list with that seed for each table.
        """
        # SB3's own would draw from NumPy's global generator when there is no seed.
        self._seeds = [seed] * self.num_envs
        return self._seeds

    def reset(self) -> Observations:
        """Start a new game at every table.

        Returns:
            The observations, with a row for each table.

        Raises:
            InputError: If `set_options` has given the tables different options.
        """
        if any(options != self._options[0] for options in self._options if options is not self._options[0]):
            raise InputError("the tables share one staged game; give set_options one dict")
        observations, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        """Play the actions that `step_async` kept. A finished table starts its next game in the same step.

        Returns:
            `observations, rewards, dones, infos`. A finished table's info has "terminal_observation", "win_share" and
            "is_success", and against a `chase_env.Field` also "opponents".

        Raises:
            InputError: If an action is not 0 or 1, or an opponent fails.
        """
        observations, rewards, ended, _, final = self.env.step(self.actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if final:
            shares = final["final_info"]["win_share"][ended].tolist()
            for table, last_seen, share in zip(np.flatnonzero(ended), final["final_obs"][ended], shares, strict=True):
                infos[table] = {
                    "terminal_observation": last_seen,
                    "TimeLimit.truncated": False,
                    "win_share": share,
                    "is_success": share > 0,
                }
            for table in np.flatnonzero(final["final_info"].get("_opponents", ())):
                infos[table]["opponents"] = final["final_info"]["opponents"][table].tolist()
        return observations, rewards.astype(np.float32), ended, infos


class QuietVecEnv(ChaseVecEnv):
    """A VecEnv without infos, which take time to build. Our learners need none, since no game is truncated."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, _, _ = self.env.step(self.actions)
        return observations, rewards.astype(np.float32), ended, [{}] * self.num_envs
