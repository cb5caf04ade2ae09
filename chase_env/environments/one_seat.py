"""The Gymnasium environment: the learner has seat 0, and policies play the rest."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from chase_env.compiling.jit import compiled
from chase_env.environments.actions import Masks, both_actions, read_action
from chase_env.environments.aec import ChaseTheAceEnv
from chase_env.environments.guards import FixedRules
from chase_env.environments.undo import undone_on_failure
from chase_env.game import chance, engine
from chase_env.game.engine import Tables
from chase_env.game.observation import Observations, observation_space
from chase_env.game.rewards import Reward
from chase_env.game.rules import Rules, resolve_rules
from chase_env.game.staging import read_stage
from chase_env.players.policy import ask
from chase_env.players.seating import LEARNER, Charts, Opponents, Roster, chart_answer, chooses_swap, draw_seats
from chase_env.rendering.renderer import FRAMES_PER_SECOND, RENDER_MODES

LEARNER_NAME = f"player_{LEARNER}"


class OneSeatEnv(FixedRules, gymnasium.Env[Observations, Any]):
    """An episode is one seat's game, and a step is one of its turns."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(
        self,
        *,
        opponents: Opponents = None,
        reward: Reward = "win",
        render_mode: str | None = None,
        showdowns: bool = True,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        self.rules = resolve_rules(rules, preset, rule_fields)
        self._game = ChaseTheAceEnv(reward=reward, terminate="at_game_end", render_mode=render_mode, rules=self.rules)
        if self._game.renderer:
            self._game.renderer.viewer = LEARNER
        self.render_mode = render_mode
        self.observation_space = observation_space(self.rules.players)
        self.action_space = spaces.Discrete(2)
        self._roster = Roster(self.rules.players, opponents)
        self._seated = np.zeros(self.rules.players, np.int32)
        self._playing = False
        self._tells_showdowns = showdowns

    def set_opponents(self, opponents: Opponents) -> None:
        """Change the opponents, from the next game on."""
        self._roster.set_opponents(opponents, in_use=self._seated)

    opponents = property(lambda env: env._roster.opponents, set_opponents)

    def action_masks(self) -> Masks:
        """For clients that demand a mask."""
        return both_actions()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        read_stage(self.rules, options)  # A refused reset must not reseed.
        with self._undone_on_failure():
            super().reset(seed=chance.check_seed(seed))
            self._game.np_random = self.np_random
            self._game.reset(options=options)
            _draw_seats(self._game.tables, self._roster.lineups, self._seated)
            self._play_opponents()
        self._playing = True
        return self._game.observe(LEARNER_NAME), {}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no game is in play: call reset() first, and again after each episode")
        swap = read_action(action)
        with self._undone_on_failure():
            self._game.step(int(swap))
            self._play_opponents()
        game = self._game
        info = dict(game.infos[LEARNER_NAME]) if self._tells_showdowns else {}
        decided, share = _result(game.tables)
        if decided:
            self._playing = False
            info |= {"win_share": share, "is_success": share > 0}
        return game.observe(LEARNER_NAME), game._cumulative_rewards[LEARNER_NAME], decided, False, info

    def _undone_on_failure(self) -> AbstractContextManager[None]:
        if not self._roster.needs_python:
            return nullcontext()
        game = self._game
        return undone_on_failure([self, game, game.renderer], [self._seated, game.tables])

    def _play_opponents(self) -> None:
        game = self._game
        while game.agent_selection != LEARNER_NAME and not _result(game.tables)[0]:
            number = self._seated[game.tables["turn"][0]]
            policy = self._roster.policies[number]
            assert policy is not None
            if self._roster.has_chart[number]:
                probability = _read_chart(game.tables, self._roster.charts, number)
            else:
                probability = ask(policy, game.observe(game.agent_selection)[None])[0]
            game.step(int(_chooses_swap(game.tables, probability)))

    def render(self) -> Any:
        return self._game.render()


@compiled
def _draw_seats(tables: Tables, lineups: NDArray[np.int32], seated: NDArray[np.int32]) -> None:
    draw_seats(tables[0], lineups, seated)


@compiled
def _read_chart(tables: Tables, charts: Charts, number: int) -> float:
    return chart_answer(tables[0], charts, number)


@compiled
def _chooses_swap(tables: Tables, probability: float) -> bool:
    return chooses_swap(tables[0], probability)


@compiled
def _result(tables: Tables) -> tuple[bool, float]:
    return engine.is_decided(tables[0], LEARNER), engine.win_share(tables[0], LEARNER)
