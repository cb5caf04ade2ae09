"""The Gymnasium environment: the learner has seat 0, and policies play the rest."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled
from chase_env.environments.actions import Masks, both_actions, read_action
from chase_env.environments.admission import admit
from chase_env.environments.aec import ChaseTheAceEnv
from chase_env.environments.guards import FixedRules
from chase_env.environments.step_count import step_count_for
from chase_env.environments.undo import undone_on_failure
from chase_env.game import chance, engine
from chase_env.game.engine import Tables
from chase_env.game.memory import Memory
from chase_env.game.observation import Observations, observation_space, without_memory
from chase_env.game.rewards import Reward
from chase_env.game.rules import Rules, resolve_rules
from chase_env.game.staging import read_stage
from chase_env.players.seat_memories import ONLY_TABLE
from chase_env.players.seating import (
    LEARNER,
    NOT_DRAWN,
    Charts,
    Lots,
    Opponents,
    Roster,
    chart_answer,
    chooses_swap,
    draw_seats,
)
from chase_env.rendering.renderer import FRAMES_PER_SECOND, RENDER_MODES

LEARNER_NAME = f"player_{LEARNER}"
NO_SHOWDOWN = {"cards": 0, "losers": False, "counters": 0}


class BySeat(list[Any]):
    """An info's entries for each seat. Minari records these as one row, where it would take a plain list apart."""


class Blanks(tuple[Any, ...]):
    """What an info holds until it has news. Minari takes its shape from the first info, which must hold no list."""

    shape = property(lambda entries: (len(entries),))


class OneSeatEnv(FixedRules, gymnasium.Env[Observations, Any]):
    """The Gymnasium environment: the learner has seat 0, and fixed policies play the other seats.

    An episode is the learner's game, and a step is one of its turns. Its id is "chase_env/ChaseTheAce-v0".

    Args:
        opponents: One `Policy` or `RecurrentPolicy` for all the other seats, a list with one for each seat from the
            learner's left, or a `Field`. By default they swap a 6 or lower. A name such as "random" serves too.
        reward: "win" pays once, when a player's game is decided: +1 to the winner, and -1 / (players - 1) to each of
            the others. "counter" pays -1 for each counter lost.
        render_mode: None, "ansi" for text, "human" to print the game as it goes, or "rgb_array" for a picture.
        showdowns: If False, the infos leave out the cards that were shown at the end of each round.
        memory: With "round" or "game", an observation goes on with what the player learned from the last round's
            showdown, or from all of this game's. See `View.kept` and `View.swapped`.
        rules: A `Rules`. By default five players have three counters each.
        preset: In place of `rules`, the name of a preset, such as "cuckoo". See `Rules.from_preset`.
        **rule_fields: Any field of `Rules`, such as `players=3`. It overrides `rules` or `preset`.

    Raises:
        InputError: If an argument is unknown, its value is impossible, or an opponent cannot play.

    Example:
        >>> from chase_env import OneSeatEnv, decode
        >>> env = OneSeatEnv(players=3)
        >>> observation, info = env.reset(seed=0)
        >>> terminated = False
        >>> while not terminated:
        ...     observation, reward, terminated, truncated, info = env.step(int(decode(observation).card <= 7))
        >>> reward, info["win_share"]
        (1.0, 1.0)
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(
        self,
        *,
        opponents: Opponents = None,
        reward: Reward = "win",
        render_mode: str | None = None,
        showdowns: bool = True,
        memory: Memory | None = None,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        self.rules = resolve_rules(rules, preset, rule_fields)
        self._step_count = step_count_for(rules)
        self._game = ChaseTheAceEnv(reward=reward, render_mode=render_mode, memory=memory, rules=self.rules)
        if self._game.renderer:
            self._game.renderer.viewer = LEARNER
        self.render_mode = render_mode
        self.observation_space = observation_space(self.rules.players, memory)
        self.action_space = spaces.Discrete(2)
        self._roster = Roster(self.rules, None)
        self._seated = np.zeros(self.rules.players, np.int32)
        self._drawn = np.zeros_like(self._seated)
        self._playing = False
        self._tells_showdowns = showdowns
        self._no_showdown = {name: Blanks([blank] * self.rules.players) for name, blank in NO_SHOWDOWN.items()}
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents. A game in play goes on with those that it has.

        Args:
            opponents: One policy for all the other seats, a list with one for each, or a `Field`.

        Raises:
            InputError: If one of them cannot play at this table, or the list has the wrong length.
        """
        self._roster.set_opponents(opponents, self._seated, partial(admit, self.rules, self._game.seat_memories))

    opponents = property(lambda env: env._roster.opponents, set_opponents, doc="Whom new games are against.")

    def action_masks(self) -> Masks:
        """Say which actions are legal, for libraries that ask, such as sb3-contrib.

        Returns:
            Two booleans, both True, because a pass and a swap are always legal.
        """
        return both_actions()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start a new game, and play the opponents' turns up to the learner's first.

        Args:
            seed: Fixes the deals of this game and of those that follow it.
            options: Sets up the dealer, the counters or the decks, as in `ChaseTheAceEnv.reset`.

        Returns:
            The learner's observation, and an info with the keys that `step` gives.

        Raises:
            InputError: If the seed or the options are impossible, or an opponent fails.
        """
        read_stage(self.rules, options)  # A refused reset must not reseed.
        with self._undone_on_failure():
            super().reset(seed=chance.check_seed(seed))
            self._game.np_random = self.np_random
            self._game.reset(options=options)
            _draw_seats(self._game.tables, self._roster.lots, self._seated, self._drawn)
            self._play_opponents()
        self._playing = True
        return self._game.observe(LEARNER_NAME), self._info(False, 0.0)

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        """Take the learner's turn, and play on until its next turn or the end of its game.

        Args:
            action: 0 to pass, or 1 to swap.

        Returns:
            `observation, reward, terminated, truncated, info`. No game is truncated. The info has "win_share",
            which is 0 until the last step: then it is 1 for a win, or 1 / k for a win that k players share. Against a
            `Field` it also has "opponents": -1 until the last step, and then the index of each other seat's member.

        Raises:
            InputError: For any other action, or if an opponent fails. The game is left as it was.
            gymnasium.error.ResetNeeded: If no game is in play.
        """
        if not self._playing:
            raise ResetNeeded("no game is in play: call reset() first, and again after each episode")
        swap = read_action(action)
        with self._undone_on_failure():
            self._game.step(int(swap))
            self._play_opponents()
        if self._step_count:
            self._step_count.steps += 1
        game = self._game
        decided, share = _result(game.tables)
        self._playing = not decided
        return (
            game.observe(LEARNER_NAME),
            game._cumulative_rewards[LEARNER_NAME],
            decided,
            False,
            self._info(decided, share),
        )

    def _info(self, decided: bool, share: float) -> dict[str, Any]:
        """Make an info. Its keys and shapes never change, since libraries that record infos rely on that."""
        info: dict[str, Any] = {}
        if self._tells_showdowns:
            told = self._game.infos[LEARNER_NAME].get("showdown", {})
            info["showdown"] = self._no_showdown | {name: BySeat(entries) for name, entries in told.items()}
        info |= {"win_share": share, "is_success": share > 0}
        if self._drawn[-1] != NOT_DRAWN:
            if decided:
                info["opponents"] = BySeat(self._drawn[1:].tolist())
            else:
                info["opponents"] = Blanks([NOT_DRAWN] * (self.rules.players - 1))
        return info

    def _undone_on_failure(self) -> AbstractContextManager[None]:
        if not self._roster.needs_python:
            return nullcontext()
        game = self._game
        arrays = [self._seated, self._drawn, game.tables, *game.seat_memories.arrays()]
        return undone_on_failure([self, game, game.renderer], arrays)

    def _play_opponents(self) -> None:
        game = self._game
        while game.agent_selection != LEARNER_NAME and not _result(game.tables)[0]:
            number = self._seated[game.tables["turn"][0]]
            if self._roster.has_chart[number]:
                probability = _read_chart(game.tables, self._roster.charts, number)
            else:
                seen = without_memory(game.observe(game.agent_selection))[None]
                probability = game.seat_memories.ask(self._roster.policies[number], game.tables, ONLY_TABLE, seen)[0]
            game.step(int(_chooses_swap(game.tables, probability)))

    def render(self) -> Any:
        """Show the table as the learner sees it.

        Returns:
            Text for "ansi", a picture for "rgb_array", and otherwise None.
        """
        return self._game.render()


@compiled
def _draw_seats(tables: Tables, lots: Lots, seated: NDArray[np.int32], drawn: NDArray[np.int32]) -> None:
    draw_seats(tables[0], lots, seated, drawn)


@compiled
def _read_chart(tables: Tables, charts: Charts, number: int) -> float:
    return chart_answer(tables[0], charts, number)


@compiled
def _chooses_swap(tables: Tables, probability: float) -> bool:
    return chooses_swap(tables[0], probability)


@compiled
def _result(tables: Tables) -> tuple[bool, float]:
    return engine.is_decided(tables[0], LEARNER), engine.win_share(tables[0], LEARNER)
