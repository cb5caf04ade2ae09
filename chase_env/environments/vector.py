"""The native Gymnasium vector environment: the learner's seat at thousands of tables."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from threading import RLock
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray

from chase_env.environments.actions import Masks, both_actions, read_actions
from chase_env.environments.admission import admit
from chase_env.environments.batch import BUSY_TABLES, MAX_TABLES, PLAY_AGAIN, Batch, Indices
from chase_env.environments.guards import RESET_NEEDED, OneCallAtATime, locked
from chase_env.environments.step_count import step_count_for
from chase_env.environments.undo import undone_on_failure
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.memory import Memory, check_memory
from chase_env.game.observation import Observations, observation_size, observation_space
from chase_env.game.rewards import Reward
from chase_env.game.rules import Rules, resolve_rules, whole_number
from chase_env.game.staging import read_stage
from chase_env.players.seating import NOT_DRAWN, Opponents, Roster

StepResult = tuple[Observations, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]


class ChaseVectorEnv(OneCallAtATime, VectorEnv[Observations, Any, Any]):
    """The Gymnasium vector environment: the learner's seat at many tables at once.

    It plays as `OneSeatEnv` does, and far faster than many copies of that. For Stable-Baselines3, use
    `agents.ChaseVecEnv`. `gymnasium.make_vec("chase_env/ChaseTheAce-v0")` makes it with Gymnasium's own default,
    `autoreset_mode="NextStep"`.

    Args:
        num_envs: The number of tables, up to 100,000.
        opponents: One `Policy` or `RecurrentPolicy` for all the other seats, a list with one for each seat from the
            learner's left, or a `Field`. By default they swap a 6 or lower. A name such as "random" serves too.
        reward: "win" pays once, when a player's game is decided: +1 to the winner, and -1 / (players - 1) to each of
            the others. "counter" pays -1 for each counter lost.
        autoreset_mode: With "SameStep", the default, a finished table starts its next game in the same step, so every
            observation asks for a real decision. Some of Gymnasium's wrappers need "NextStep".
        render_mode: Must be None: this environment does not render.
        max_episode_steps: Must be None: every game is played to its end.
        memory: With "round" or "game", an observation goes on with what the player learned from the last round's
            showdown, or from all of this game's. See `View.kept` and `View.swapped`.
        rules: A `Rules`. By default five players have three counters each.
        preset: In place of `rules`, the name of a preset, such as "cuckoo". See `Rules.from_preset`.
        **rule_fields: Any field of `Rules`, such as `players=3`. It overrides `rules` or `preset`.

    Raises:
        InputError: If an argument is unknown, its value is impossible, or an opponent cannot play.

    Example:
        >>> from chase_env import ChaseVectorEnv, decode
        >>> envs = ChaseVectorEnv(100, reward="counter")
        >>> observations, infos = envs.reset(seed=0)
        >>> observations, rewards, terminated, truncated, infos = envs.step(decode(observations).card <= 7)
        >>> observations.shape, rewards.shape
        ((100, 90), (100,))
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponents: Opponents = None,
        reward: Reward = "win",
        autoreset_mode: AutoresetMode | str = "SameStep",
        render_mode: None = None,
        max_episode_steps: None = None,
        memory: Memory | None = None,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        if render_mode is not None:
            raise InputError("the native vector environment does not render; pass vectorization_mode='sync'")
        if max_episode_steps is not None:
            raise InputError(
                "the native vector environment plays every game to its end; to cut games short, "
                f"use make_vec(..., vectorization_mode='sync', max_episode_steps={max_episode_steps})"
            )
        if autoreset_mode not in ("SameStep", "NextStep", AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP):
            raise InputError(f"autoreset_mode must be SameStep or NextStep, got {autoreset_mode!r}")
        self.rules = resolve_rules(rules, preset, rule_fields)
        self._step_count = step_count_for(rules)
        self._same_step = AutoresetMode(autoreset_mode) is AutoresetMode.SAME_STEP
        self.num_envs = whole_number("the number of tables", num_envs, 1, MAX_TABLES)
        roster = Roster(self.rules, None)
        busy = self.num_envs >= BUSY_TABLES
        self._batch = Batch(
            self.rules, self.num_envs, roster, reward, restarts=self._same_step, busy=busy, memory=check_memory(memory)
        )
        self._lock = RLock()
        self.set_opponents(opponents)
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.single_observation_space = observation_space(self.rules.players, memory)
        self.single_action_space = spaces.Discrete(2)
        size = observation_size(self.rules.players, memory)
        self.observation_space = spaces.Box(0.0, 1.0, (self.num_envs, size), np.float32)
        self.action_space = spaces.MultiDiscrete(np.full(self.num_envs, 2))

    @locked
    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents. Each table finishes its game with those that it has.

        Args:
            opponents: One policy for all the other seats, a list with one for each, or a `Field`.

        Raises:
            InputError: If one of them cannot play at this table, or the list has the wrong length.
        """
        batch = self._batch
        batch.roster.set_opponents(opponents, batch.seated, partial(admit, self.rules, batch.seat_memories))

    opponents = property(lambda env: env._batch.roster.opponents, set_opponents, doc="Whom new games are against.")

    def _policies(self) -> list[Any]:
        return [*self._batch.roster.policies, self.opponents]

    def action_masks(self) -> Masks:
        """Say which actions are legal, for libraries that ask.

        Returns:
            Booleans of shape (num_envs, 2), all True, because a pass and a swap are always legal.
        """
        return both_actions(self.num_envs)

    @locked
    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start a new game at every table.

        Args:
            seed: One number, or a list with one for each table.
            options: Sets up each table's first game, as in `ChaseTheAceEnv.reset`. With "reset_mask", a boolean for
                each table, only the tables that it marks start again.

        Returns:
            The observations, with a row for each table, and empty infos.

        Raises:
            InputError: If the seed or the options are impossible, or an opponent fails.
        """
        stage = read_stage(self.rules, options)
        only = self._read_mask((options or {}).get("reset_mask"))
        with self._undone_on_failure():
            if isinstance(seed, Sequence | np.ndarray):
                if len(seed) != self.num_envs:
                    raise InputError(f"seed must be one number or a list of {self.num_envs}, got {len(seed)}")
                generators = [np.random.default_rng(chance.check_seed(table_seed)) for table_seed in seed]
                keys = np.concatenate([chance.new_keys(generator, 1) for generator in generators])
                super().reset(seed=int(keys[0]))  # For later resets.
            else:
                super().reset(seed=chance.check_seed(seed))
                keys = chance.new_keys(self.np_random, self.num_envs)
            self._is_ready = False
            observations = self._batch.start(keys, stage, only)
            self._is_ready = True
        return observations, {}

    def _read_mask(self, mask: Any) -> Indices | None:
        if mask is None:
            return None
        mask = np.asarray(mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one a table, got {mask.dtype} {mask.shape}")
        if not self._is_ready and not mask.all():
            raise ResetNeeded("the first reset() must be of every table; leave out reset_mask")
        return None if mask.all() else np.flatnonzero(mask)

    @locked
    def step(self, actions: Any) -> StepResult:
        """Take the learner's turn at every table, and play on until its next.

        Args:
            actions: For each table, 0 to pass or 1 to swap.

        Returns:
            `observations, rewards, terminated, truncated, infos`, with a row for each table. Where a game has ended,
            its last observation is in `infos["final_obs"]`, and its result in `infos["final_info"]["win_share"]`.
            With "NextStep", the result is in `infos["win_share"]`. Against a `Field`, "opponents" lies beside it.

        Raises:
            InputError: For any other actions, or if an opponent fails. The games are left as they were.
            gymnasium.error.ResetNeeded: Before the first reset, and after a step that Ctrl-C interrupted.
        """
        if not self._is_ready:
            raise ResetNeeded(RESET_NEEDED)
        swaps = read_actions(actions, self.num_envs)
        with self._undone_on_failure():
            return self._step(swaps)

    def _undone_on_failure(self) -> AbstractContextManager[None]:
        batch = self._batch
        return undone_on_failure([self, batch], batch.arrays()) if batch.roster.needs_python else nullcontext()

    def _step(self, swaps: NDArray[np.bool_]) -> StepResult:
        batch = self._batch
        ledger = self._batch.ledger
        answers = swaps.astype(np.float64)
        decisions = self.num_envs
        if not self._same_step:
            answers[ledger.ended] = PLAY_AGAIN
            decisions -= int(np.count_nonzero(ledger.ended))
        self._is_ready = False
        observations = batch.play(answers)
        self._is_ready = True
        if self._step_count:
            self._step_count.steps += decisions
        ended = ledger.ended
        infos: dict[str, Any] = {}
        finished = np.flatnonzero(ended)
        if len(finished):
            infos = {"win_share": ledger.win_shares.copy(), "_win_share": ended.copy()}
            were_drawn = ended & (ledger.opponents[:, -1] != NOT_DRAWN)
            if were_drawn.any():
                infos |= {
                    "opponents": np.where(were_drawn[:, None], ledger.opponents[:, 1:], 0),
                    "_opponents": were_drawn,
                }
            if self._same_step:
                final = np.empty(self.num_envs, object)  # None, but for the tables that ended.
                final[finished] = np.fromiter(batch.last_seen.take(finished, 0), object, len(finished))
                infos = {
                    "final_obs": final,
                    "_final_obs": ended.copy(),
                    "final_info": infos,
                    "_final_info": ended.copy(),
                }
            else:
                observations[finished] = batch.last_seen[finished]
        return observations, ledger.rewards.copy(), ended.copy(), np.zeros(self.num_envs, np.bool_), infos


def for_make_vec(num_envs: int = 1, **arguments: Any) -> ChaseVectorEnv:
    """Make what the id stands for. Gymnasium's wrappers expect a finished table to start again in the next step."""
    arguments.setdefault("autoreset_mode", AutoresetMode.NEXT_STEP)
    return ChaseVectorEnv(num_envs, **arguments)
