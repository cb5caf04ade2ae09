"""The PettingZoo environment: every seat is an agent."""

from typing import Any, Literal, get_args

import numpy as np
from gymnasium import logger, spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from chase_env import chance, engine
from chase_env.actions import read_action
from chase_env.engine import NOBODY, Decks, Tables
from chase_env.errors import InputError
from chase_env.jit import compiled
from chase_env.observation import Observations, observation_size, observation_space, observe
from chase_env.rendering import FRAMES_PER_SECOND, RENDER_MODES, Frame, Renderer
from chase_env.rewards import Reward, counts_counters, showdown_reward
from chase_env.rules import Rules, one_of, resolve_rules
from chase_env.staging import read_stage
from chase_env.state import full_state, state_space

Terminate = Literal["on_elimination", "at_game_end"]

# Rows of the report that a showdown hands to Python, one column a seat.
SHOWN, LOST, COUNTERS = range(3)


class ChaseTheAceEnv(AECEnv[str, Any, Any]):  # type: ignore[misc]  # PettingZoo ships no types.
    """Chase the Ace, one turn a step: 0 passes and 1 swaps. docs/environment.md has the details."""

    metadata = {  # noqa: RUF012
        "name": "chase_the_ace_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": FRAMES_PER_SECOND,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        *,
        reward: Reward = "win",
        terminate: Terminate = "on_elimination",
        render_mode: str | None = None,
        action_mask: bool = False,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        one_of("terminate", terminate, get_args(Terminate))
        one_of("render_mode", render_mode, (None, *RENDER_MODES))
        if not isinstance(action_mask, bool | np.bool_):
            raise InputError(f"action_mask must be True or False, got {action_mask!r}")
        self.rules = resolve_rules(rules, preset, rule_fields)
        players = self.rules.players
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self.observation_spaces = {agent: _observation_space(players, action_mask) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(2) for agent in self.possible_agents}
        self.state_space = state_space(players)
        self.tables = engine.new_tables(self.rules, 1)
        self.np_random = np.random.default_rng()
        self.renderer = Renderer(render_mode, self.possible_agents) if render_mode else None
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._size = observation_size(players)
        self._masked = action_mask
        self._per_counter = counts_counters(reward)
        self._retire_at_once = terminate == "on_elimination"
        self._report = np.zeros((3, players), np.int64)
        self._payouts = np.zeros(players)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        stage = read_stage(self.rules, options)
        if seed is not None:
            self.np_random = np.random.default_rng(chance.check_seed(seed))
        self._decks = stage.decks
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._rewards_to_clear = False
        self.agent_selection = self.possible_agents[_start(self.tables, chance.new_keys(self.np_random, 1), *stage)]
        if self.renderer:
            self.renderer.start(self.tables)

    def observe(self, agent: str) -> Any:
        """An observation; with `action_mask`, a dict of it and the mask."""
        try:
            seat = self._seats[agent]
        except KeyError:
            raise InputError(f"the agents are player_0 to {self.possible_agents[-1]}, got {agent!r}") from None
        out = np.empty(self._size, np.float32)
        _observe_seat(self.tables, seat, out)
        if not self._masked:
            return out
        # As in PettingZoo's classic games, nothing is legal out of turn.
        return {"observation": out, "action_mask": np.full(2, self.tables["turn"][0] == seat, np.int8)}

    def state(self) -> Observations:
        return full_state(self.tables)

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        next_seat = _take_turn(self.tables, read_action(action))
        self._cumulative_rewards[agent] = 0.0
        if self._rewards_to_clear:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewards_to_clear = False
        if self.renderer:
            self.renderer.turn(self.tables, self._seats[agent])
        if next_seat == NOBODY:
            self._finish_round()
        else:
            self.agent_selection = self.possible_agents[next_seat]

    def _finish_round(self) -> None:
        next_seat = _finish_round(self.tables, self._decks, self._per_counter, self._report, self._payouts)
        cards, lost, counters = self._report.tolist()
        # One entry a seat, also for the losers: Tianshou's buffers cannot hold lists that vary in length.
        losers = list(map(bool, lost))
        self.infos = {
            agent: {"showdown": {"cards": cards.copy(), "losers": losers.copy(), "counters": counters.copy()}}
            for agent in self.agents
        }
        if self.renderer:
            self.renderer.showdown(self.tables)

        if next_seat == NOBODY:
            retiring = self.agents
        else:
            self.agent_selection = self.possible_agents[next_seat]
            retiring = [self.possible_agents[seat] for seat, paid in enumerate(lost) if paid and not counters[seat]]
        if retiring or self._per_counter:
            self._pay()
        if retiring and (self._retire_at_once or next_seat == NOBODY):
            self.terminations.update(dict.fromkeys(retiring, True))
            self._deads_step_first()

    def _pay(self) -> None:
        for agent, payout in zip(self.possible_agents, self._payouts.tolist(), strict=True):
            if payout:
                self.rewards[agent] = payout
                self._cumulative_rewards[agent] += payout
        self._rewards_to_clear = True

    def render(self) -> Frame:
        if self.renderer is None:
            logger.warn(f"render() needs a render_mode, one of {', '.join(RENDER_MODES)}")
            return None
        return self.renderer.render()

    def close(self) -> None:
        """There is nothing to release: no mode opens a window."""


def _observation_space(players: int, masked: bool) -> spaces.Space[Any]:
    plain = observation_space(players)
    return spaces.Dict({"observation": plain, "action_mask": spaces.Box(0, 1, (2,), np.int8)}) if masked else plain


@compiled
def _start(tables: Tables, keys: NDArray[np.uint64], dealer: int, counters: NDArray[np.int8], decks: Decks) -> int:
    engine.start_game(tables[0], keys[0], dealer, counters, decks)
    return tables[0].turn


@compiled
def _observe_seat(tables: Tables, seat: int, out: Observations) -> None:
    observe(tables[0], seat, out)


@compiled
def _take_turn(tables: Tables, swap: bool) -> int:
    engine.take_turn(tables[0], swap)
    return tables[0].turn


@compiled
def _finish_round(
    tables: Tables, decks: Decks, per_counter: bool, report: NDArray[np.int64], payouts: NDArray[np.float64]
) -> int:
    table = tables[0]
    engine.finish_round(table, decks)
    for seat in range(table.players):
        report[SHOWN, seat] = table.seats[seat].shown
        report[LOST, seat] = table.seats[seat].lost
        report[COUNTERS, seat] = table.seats[seat].counters
        payouts[seat] = showdown_reward(table, seat, per_counter)
    return table.turn
