"""The Gymnasium environment with numbered states, in the convention of FrozenLake and Taxi."""

from dataclasses import asdict
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from agents.api.answer_key import with_copied_opponents
from agents.exact.strategy import for_any_shape
from agents.loading.held import to_policy
from agents.loading.load import load_lineup
from agents.mdp.policy import Outputs, StatePolicy, read_table
from agents.mdp.states import UNKNOWN, Features
from agents.mdp.transitions import require_a_table, tabulate
from agents.policies.agent import agent_of
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.progress import progress_line
from agents.scoring.plan import make_plan
from agents.scoring.scorer import scorer_for
from chase_env import OneSeatEnv, Policy, Rules
from chase_env.environments.guards import FixedRules
from chase_env.errors import InputError
from chase_env.game.observation import Observations
from chase_env.game.rewards import Reward, counts_counters
from chase_env.game.rules import KING, PRESETS, resolve_rules, whole_number

SMALL_TABLE = {"players": 3, "counters": 2}


class TabularEnv(FixedRules, gymnasium.Env[Any, Any]):
    """One seat's game with numbered states and an exact transition table, as in Gymnasium's FrozenLake.

    A state is every seat's counters, the player's position, and what the player notices of the round. The last state
    is the end of the player's game. Its id is "agents:chase_env/ChaseTheAceTabular-v0".

    Args:
        vs: The opponents: one agent for all the other seats, or a list with one for each.
        reward: "win" or "counter", as in `chase_env.OneSeatEnv`.
        features: What the player notices of a round. By default that is the card, and whether it is higher than one
            given away. Give a function from a batch of observations to one whole number each, or "all" to keep the
            whole observation.
        render_mode: None, "ansi", "human" or "rgb_array".
        rules: A `chase_env.Rules`. By default three players have two counters each.
        preset: In place of `rules`, the name of a preset, such as "cuckoo".
        **rule_fields: Any field of `chase_env.Rules`, such as `players=4`.

    Attributes:
        P: `P[state][action]` is a list of `(probability, next_state, reward, terminated)`.
        initial_state_distrib: The chance of each state at the player's first turn.

    Raises:
        TooLargeError: If the table could have more than ten million transitions.
        InputError: If an argument is unknown, or its value is impossible.

    Example:
        >>> import agents
        >>> env = agents.TabularEnv()
        >>> state, info = env.reset(seed=0)
        >>> len(env.P), state
        (641, 603)
        >>> round(sum(probability for probability, *_ in env.P[state][1]), 6)
        1.0
    """

    metadata = OneSeatEnv.metadata
    observation_space: spaces.Discrete[Any]

    @progress_line()
    def __init__(
        self,
        vs: Any = DEFAULT_OPPONENT,
        reward: Reward = "win",
        *,
        features: Features = None,
        render_mode: str | None = None,
        rules: Rules | None = None,
        preset: str | None = None,
        **rule_fields: Any,
    ) -> None:
        counts_counters(reward)
        keeps_all = isinstance(features, str) and features == "all"
        if features is not None and not callable(features) and not keeps_all:
            raise InputError(f'features must be a function of a batch of observations, or "all", got {features!r}')
        defaults = SMALL_TABLE | PRESETS.get(str(preset), {}) if rules is None else {}
        self.rules = resolve_rules(rules, preset, defaults | rule_fields)
        lineup = load_lineup(vs)
        require_a_table(make_plan(self.rules, lineup), 1 if callable(features) else KING)
        scorer = with_copied_opponents(scorer_for([], lineup, self.rules))
        self._game = OneSeatEnv(
            opponents=scorer.lineup.policies,
            reward=reward,
            render_mode=render_mode,
            rules=rules,  # The caller's own object, by which the suite counts steps.
            **asdict(self.rules),
        )
        self._states, self.P, self.initial_state_distrib = tabulate(scorer.seatings.only, features, reward)
        scorer.require_same_opponents()
        self._met: dict[bytes, int] = {}  # Finding a state takes several times as long as playing a step.
        self.render_mode = render_mode
        self.observation_space = spaces.Discrete(len(self.P))
        self.action_space = spaces.Discrete(2)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        """Start a new game.

        Args:
            seed: Fixes the deals of this game and of those that follow it.
            options: Sets up the dealer, the counters or the decks, as in `chase_env.ChaseTheAceEnv.reset`.

        Returns:
            The first state's number, and an info as in `chase_env.OneSeatEnv.reset`.

        Raises:
            InputError: If the seed or the options are impossible.
        """
        observation, info = self._game.reset(seed=seed, options=options)
        self._np_random, self._np_random_seed = self._game.np_random, self._game.np_random_seed
        return self.state_of(observation), info

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Take a turn in a real game, and play on until the next.

        Args:
            action: 0 to pass, or 1 to swap.

        Returns:
            `state, reward, terminated, truncated, info`, as in `chase_env.OneSeatEnv.step`.

        Raises:
            InputError: For any other action.
            gymnasium.error.ResetNeeded: If no game is in play.
        """
        observation, reward, terminated, truncated, info = self._game.step(action)
        return self.state_of(observation), reward, terminated, truncated, info

    def render(self) -> Any:
        """Show the table as the player sees it.

        Returns:
            Text for "ansi", a picture for "rgb_array", and otherwise None.
        """
        return self._game.render()

    def describe(self, state: int) -> str:
        """Put a state into words.

        Args:
            state: The state's number.

        Returns:
            One line of text.

        Raises:
            InputError: If there is no such state.
        """
        return self._states.describe(whole_number("state", state, 0, self._states.end))

    def state_of(self, observations: Observations) -> Any:
        """Find the states that the other environments' observations fall in.

        Args:
            observations: One observation or a batch, each at the player's turn.

        Returns:
            The state's number as an `int`, or for a batch an array of them.

        Raises:
            InputError: If these rules and opponents never lead to one of the observations.
        """
        observations = np.asarray(observations, np.float32)
        if observations.ndim != 1:
            return for_any_shape(self._find, observations).astype(np.int64)
        if (key := observations.tobytes()) not in self._met:
            self._met[key] = int(self._find(observations[None])[0])
        return self._met[key]

    def _find(self, observations: Observations) -> Any:
        found = self._states.find(observations)
        if (found == UNKNOWN).any():
            raise InputError(
                "an observation is in no state of this TabularEnv: it is not a turn that these rules and opponents "
                "bring about, or the features do not depend on the observation alone"
            )
        return found

    def policy(self, table: Any, outputs: Outputs | None = None) -> Policy:
        """Turn your table, or a function of the state, into a policy that can be scored or seated in any environment.

        It passes where the Q-values are equal, and in a state that a dict leaves out. Other opponents may lead to a
        turn that is in no state, and there it plays "informed:6".

        Args:
            table: An array, a list or a dict by state, which is copied; or a function of the state. Each entry is an
                action, the chance of a swap, or a pair for a pass and a swap. A dict may also be by `(state, action)`.
            outputs: What the pairs are. Of two "values", the higher is played, and a "probability" is played as it
                is. By default they are values, and a table whose pairs look like probabilities is refused.

        Returns:
            A `chase_env.Policy`.

        Raises:
            InputError: If the table has another shape, or holds NaN or an impossible chance.
        """
        policy = StatePolicy(self._states, read_table(table, len(self.P), outputs))
        return to_policy(agent_of(policy, "table", rules=self.rules))
