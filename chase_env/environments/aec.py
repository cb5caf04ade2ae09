"""The PettingZoo environment: every seat is an agent."""

from typing import Any, Literal, get_args

import numpy as np
from gymnasium import logger, spaces
from numpy import empty
from pettingzoo import AECEnv

from chase_env.environments.actions import read_action
from chase_env.environments.guards import FixedRules
from chase_env.environments.single_table import KNOCKOUT, NEXT_TURN, SingleTable, add_memory, follow_turn
from chase_env.environments.step_count import step_count_for
from chase_env.errors import InputError
from chase_env.game import chance
from chase_env.game.engine import NOBODY
from chase_env.game.memory import Memory, check_memory
from chase_env.game.observation import Observations, observation_space
from chase_env.game.rewards import Reward, counts_counters
from chase_env.game.rules import Rules, one_of, resolve_rules
from chase_env.game.staging import read_stage
from chase_env.game.state import full_state, state_space
from chase_env.players.seat_memories import SeatMemories
from chase_env.rendering.renderer import FRAMES_PER_SECOND, RENDER_MODES, Frame, Renderer

Terminate = Literal["at_game_end", "on_elimination"]

FLOAT32 = np.dtype(np.float32)
ALL_LEGAL = np.ones(2, np.int8)
NONE_LEGAL = np.zeros(2, np.int8)


class ChaseTheAceEnv(FixedRules, AECEnv[str, Any, Any]):  # type: ignore[misc]  # PettingZoo ships no types.
    """The PettingZoo AEC environment: every seat is an agent, and each step is one player's turn.

    The agents are "player_0", "player_1" and so on, in the direction of play. Make it with `env`, which also checks
    the order of calls; `raw_env` is this class. `agent_iter` and `last` are PettingZoo's own.

    Args:
        reward: "win" pays once, when a player's game is decided: +1 to the winner, and -1 / (players - 1) to each of
            the others. "counter" pays -1 for each counter lost.
        terminate: "at_game_end" keeps everyone in `agents` until the game is over. "on_elimination" ends a player's
            episode when their last counter goes, which Tianshou and TorchRL take for the end of the game.
        render_mode: None, "ansi" for text, "human" to print the game as it goes, or "rgb_array" for a picture.
        action_mask: If True, an observation is a dict with the keys "observation" and "action_mask".
        memory: With "round" or "game", an observation goes on with what the player learned from the last round's
            showdown, or from all of this game's. See `View.kept` and `View.swapped`.
        rules: A `Rules`. By default five players have three counters each.
        preset: In place of `rules`, the name of a preset, such as "cuckoo". See `Rules.from_preset`.
        **rule_fields: Any field of `Rules`, such as `players=3`. It overrides `rules` or `preset`.

    Raises:
        InputError: If an argument is unknown, or its value is impossible.
    """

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
        terminate: Terminate = "at_game_end",
        render_mode: str | None = None,
        action_mask: bool = False,
        memory: Memory | None = None,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        one_of("terminate", terminate, get_args(Terminate))
        one_of("render_mode", render_mode, (None, *RENDER_MODES))
        if not isinstance(action_mask, bool | np.bool_):
            raise InputError(f"action_mask must be True or False, got {action_mask!r}")
        self._per_counter = counts_counters(reward)
        self.rules = resolve_rules(rules, preset, rule_fields)
        self._step_count = step_count_for(rules)
        players = self.rules.players
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self.observation_spaces = {
            agent: _observation_space(players, check_memory(memory), action_mask) for agent in self.possible_agents
        }
        self.action_spaces = {agent: spaces.Discrete(2) for agent in self.possible_agents}
        self.state_space = state_space(players)
        self._table = SingleTable(self.rules, memory)
        self.tables = self._table.tables
        self.seat_memories = SeatMemories(1, players)
        self.seat_memories.make_room(memory)
        self._memory = memory
        self.np_random = np.random.default_rng()
        self.renderer = Renderer(render_mode, self.possible_agents) if render_mode else None
        self._masked = action_mask
        self._retire_at_once = terminate == "on_elimination"
        self._ready: Observations | None = None  # What the player to act sees, until it is handed out.
        self._turn = NOBODY
        self._has_moved = False  # Whether there has been a step since `agent_iter` last named an agent.

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Give the space of an agent's observations.

        Args:
            agent: An agent's name, such as "player_0".

        Returns:
            A `Box` of 20 + 14 * players numbers from 0 to 1, or more with `memory`. With `action_mask`, a `Dict` of
            that and the mask.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Give the space of an agent's actions.

        Args:
            agent: An agent's name, such as "player_0".

        Returns:
            `Discrete(2)`, in which 0 passes and 1 swaps.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game.

        Args:
            seed: Fixes the deals of this game and of those that follow it.
            options: Sets up a game of your choosing. "dealer" is a seat, "counters" is a list with a number for each
                seat, and "decks" has a list of ranks for each round, top card first. Each key is optional.

        Raises:
            InputError: If the seed or the options are impossible. The game in play is left as it was.
        """
        table = self._table
        stage = table.usual_stage if options is None else read_stage(self.rules, options)
        if seed is not None:
            self.np_random = np.random.default_rng(chance.check_seed(seed))
        self._decks = stage.decks
        if self.seat_memories.are_in_use:
            self.seat_memories.forget()
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None
        self._rewards_to_clear = False
        self._has_moved = True
        self._ready = empty(table.size, FLOAT32)
        self._turn = table.start(table.tables, self.np_random.bit_generator.random_raw(), *stage, self._ready)
        self.agent_selection = self.possible_agents[self._turn]
        if self.renderer:
            self.renderer.start(self.tables)

    def observe(self, agent: str) -> Any:
        """Give all that an agent knows of this round.

        Args:
            agent: An agent's name, such as "player_0".

        Returns:
            A new float32 vector, which `decode` reads. With `action_mask`, a dict of it and the mask.

        Raises:
            InputError: If there is no such agent.
        """
        out = self._ready
        if out is not None and agent is self.possible_agents[self._turn]:
            self._ready = None  # The caller may change this array, so it is never handed out twice.
        else:
            out = self._observe_afresh(agent)
        if self._memory:
            add_memory(self.seat_memories.memories[self._memory], self.possible_agents.index(agent), out)
        if not self._masked:
            return out
        # As in PettingZoo's classic games, nothing is legal out of turn.
        to_act = self._turn != NOBODY and agent == self.possible_agents[self._turn]
        return {"observation": out, "action_mask": (ALL_LEGAL if to_act else NONE_LEGAL).copy()}

    def _observe_afresh(self, agent: str) -> Observations:
        if agent not in self.possible_agents:
            raise InputError(f"the agents are player_0 to {self.possible_agents[-1]}, got {agent!r}")
        out = empty(self._table.size, FLOAT32)
        self._table.observe(self._table.tables, self.possible_agents.index(agent), out)
        return out

    def state(self) -> Observations:
        """Give the whole table with nothing hidden, for a centralised critic.

        Returns:
            A float32 vector of seat 0's observation, the first 20 entries of each other seat's, and then the deck
            from the top, as rank / 13, padded with zeros to 52.
        """
        return full_state(self.tables)

    def step(self, action: Any) -> None:
        """Take the turn of the agent in `agent_selection`. `last` then tells what the next agent sees and has earned.

        Args:
            action: 0 to pass, or 1 to swap. For an agent whose episode has ended, None.

        Raises:
            InputError: For any other action on a turn. The game is left as it was.
        """
        try:
            agent = self.agent_selection
            has_left = self.terminations[agent] or self.truncations[agent]
        except (AttributeError, KeyError):
            if self._excuses_step():
                return
            raise
        if has_left:
            self._was_dead_step(action)
            self._has_moved = True
            return
        # A plain 0 or 1 skips a call that would take a twentieth of the step.
        swap = action if type(action) is int and 0 <= action <= 1 else read_action(action)
        if self._step_count:
            self._step_count.steps += 1
        if self.renderer:
            self.renderer.turn(self.tables, bool(swap))
        table = self._table
        if self.seat_memories.are_in_use:
            for memories in self.seat_memories.memories.values():
                if memories.size:
                    follow_turn(table.tables, table.spare, bool(swap), memories)
        seen = empty(table.size, FLOAT32)
        decks = self._decks
        per_counter = self._per_counter
        seat, event = table.play(table.tables, swap, decks, per_counter, table.shown, table.lost, table.payouts, seen)
        self._turn = seat
        self._has_moved = True
        if seat == NOBODY:
            self._ready = None
        else:
            self._ready = seen
            self.agent_selection = self.possible_agents[seat]
        self._cumulative_rewards[agent] = 0.0
        if self._rewards_to_clear:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewards_to_clear = False
        if event != NEXT_TURN:
            self._report_showdown(event == KNOCKOUT)

    def _report_showdown(self, knockout: bool) -> None:
        # One entry a seat, also for the losers: Tianshou's buffers cannot hold lists that vary in length.
        cards, counters = self._table.shown.tolist()
        losers = self._table.lost.tolist()
        infos = self.infos = {}
        for agent in self.agents:
            infos[agent] = {"showdown": {"cards": cards.copy(), "losers": losers.copy(), "counters": counters.copy()}}
        if self.renderer:
            self.renderer.showdown(self.tables)
        if knockout or self._per_counter:
            self._pay(self._table.payouts.tolist())
        if self._turn == NOBODY:
            self._retire(self.agents)
        elif knockout and self._retire_at_once:
            fallen = [seat for seat, paid in enumerate(losers) if paid and not counters[seat]]
            self._retire([self.possible_agents[seat] for seat in fallen])

    def _excuses_step(self) -> bool:
        """Decide whether a step outside a game is let pass.

        A subclass checks the order of calls here, at no cost to other steps.
        """
        return False

    def _pay(self, payouts: list[float]) -> None:
        for seat, payout in enumerate(payouts):
            if payout:
                agent = self.possible_agents[seat]
                self.rewards[agent] = payout
                self._cumulative_rewards[agent] += payout
        self._rewards_to_clear = True

    def _retire(self, agents: list[str]) -> None:
        for agent in agents:
            self.terminations[agent] = True
        self._deads_step_first()

    def render(self) -> Frame:
        """Show what everyone at the table can see.

        Returns:
            For "ansi", the last round and this one as text. For "rgb_array", a uint8 picture of shape
            (800, 1120, 3). Otherwise None.
        """
        if self.renderer is None:
            logger.warn(f"render() needs a render_mode, one of {', '.join(RENDER_MODES)}")
            return None
        return self.renderer.render()

    def close(self) -> None:
        """Do nothing: no render mode opens a window, so there is nothing to release."""


def _observation_space(players: int, memory: Memory | None, masked: bool) -> spaces.Space[Any]:
    plain = observation_space(players, memory)
    return spaces.Dict({"observation": plain, "action_mask": spaces.Box(0, 1, (2,), np.int8)}) if masked else plain
