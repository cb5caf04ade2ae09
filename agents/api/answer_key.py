"""The solver's answers about one table, for a program that asks many questions."""

from collections.abc import Sequence
from typing import Any

from agents.exact.round import Floats
from agents.exact.strategy import for_any_shape
from agents.loading.held import to_policy
from agents.loading.load import load
from agents.loading.snapshot import copy_if_possible
from agents.loading.table import chosen_in, public, set_table
from agents.loading.watching import note_solver_use
from agents.policies.agent import Agent
from agents.policies.lineup import join_vs
from agents.progress import Progress, on_the_line, progress_line
from agents.scoring.builtins import BEST, MEMORYLESS, MYOPIC, Builtin
from agents.scoring.scorer import Scorer
from chase_env import Policy, Rules
from chase_env.game.observation import Observations

# Before each question, an opponent must repeat this many of its earlier answers, in case it has been trained since.
TURNS_BEFORE_A_QUESTION = 500


def with_copied_opponents(live: Scorer) -> Scorer:
    """Copy a scorer's opponents, so that its answers stay true while the user goes on training one."""
    return Scorer(live.plan, live.lineup.map(copy_if_possible), live.progress)


class AnswerKey:
    """Exact answers about one seat at a table, against fixed opponents or a field.

    Keep one key to ask many questions: the work that depends on the opponents is done once. Nothing is sampled, so a
    question about a table that is too large to solve raises `TooLargeError`.

    The key copies its opponents, so you can go on training them. If one cannot be copied and then changes, the next
    question raises `InputError`.

    Args:
        rules: The table. With None, it is the one that the opponents were trained for, or else five players.
        opponents: One agent for all the other seats, a list with one for each, or a `chase_env.Field`. A field has
            `win_rate`, `win_rates`, `optimum`, `exploitability` and `memoryless`.
        progress: Called now and then with what is being done, and the share of it that is done.

    Attributes:
        rules: The table's `chase_env.Rules`.
        opponents: The key's copy of the opponents.

    Example:
        >>> import agents
        >>> from chase_env import OneSeatEnv, Rules
        >>> key = agents.AnswerKey(Rules(), "threshold:6")
        >>> round(key.optimum(), 4), round(key.win_rate("threshold:7"), 4)
        (0.2394, 0.2042)
        >>> observation, info = OneSeatEnv().reset(seed=0)
        >>> key.chances(observation[None]).round(3)
        array([[0.266, 0.198]])
    """

    @public
    def __init__(self, rules: Rules | None, opponents: Any, progress: Progress = on_the_line) -> None:
        self._scorer = with_copied_opponents(set_table([], opponents, chosen_in(rules), progress=progress))
        self.rules = self._scorer.rules
        lineup = self._scorer.lineup
        self.opponents = join_vs(lineup.seating, [*map(to_policy, lineup.members)], lineup.odds)

    def win_rate(self, policy: Any, position: int | None = None) -> float:
        """Find a policy's exact win rate against these opponents.

        Args:
            policy: Any agent whose choice depends on the observation alone.
            position: The place in the first round: 0 acts first, and players - 1 deals. By default it is random.

        Returns:
            The win rate, from 0 to 1.

        Raises:
            TooLargeError: If the table is too large to solve, or the policy tosses coins or remembers.
            InputError: If the policy cannot be loaded or fails, or the position is impossible.
        """
        return self.win_rates([policy], position)[0]

    @progress_line()
    def win_rates(self, policies: Sequence[Any], position: int | None = None) -> list[float]:
        """Find several policies' exact win rates. That is quicker than asking for each in turn.

        Args:
            policies: A list of agents whose choices depend on the observation alone.
            position: The place in the first round: 0 acts first, and players - 1 deals. By default it is random.

        Returns:
            A list with each policy's win rate.

        Raises:
            TooLargeError: If the table is too large to solve, or a policy tosses coins or remembers.
            InputError: If a policy cannot be loaded or fails, or the position is impossible.
        """
        scorer = self._checked()
        return scorer.win_rates([scorer.seat(load(policy)) for policy in policies], position)

    @progress_line()
    def optimum(self, position: int | None = None) -> float:
        """Find the win rate of perfect play against these opponents.

        Args:
            position: The place in the first round: 0 acts first, and players - 1 deals. By default it is random.

        Returns:
            The win rate of `best`, from 0 to 1. Against a field it is that of `oracle`, who is told the seating.
            That is a bound, which no real player need reach.

        Raises:
            TooLargeError: If the table is too large to solve.
            InputError: If the position is impossible.
        """
        return self._checked().optimum(position)

    def exploitability(self) -> float:
        """Find how much perfect play gains against these opponents.

        Returns:
            The `optimum`, less the fair share of 1 / players.

        Raises:
            TooLargeError: If the table is too large to solve.
        """
        return self.optimum() - 1 / self.rules.players

    @property
    def best(self) -> Policy:
        """The policy that wins most often against these opponents, which is perfect play."""
        return to_policy(self._answer(BEST))

    @property
    def myopic(self) -> Policy:
        """The policy that is least likely to lose each round. It ignores the counters, and is nearly perfect."""
        return to_policy(self._answer(MYOPIC))

    @property
    def memoryless(self) -> Policy:
        """The best policy of the observation that policy iteration finds against a field. Otherwise it is `best`."""
        return to_policy(self._answer(MEMORYLESS))

    def chances(self, observations: Observations) -> Floats:
        """Find the chance of winning the game after each action, with perfect play from then on.

        Args:
            observations: One observation at the player's turn, or an array of them with any leading shape.

        Returns:
            For each observation, the chances after a pass and after a swap. They are NaN if these opponents never play
            in a way that leads to it.

        Raises:
            TooLargeError: If the table is too large to solve.
            InputError: If the observations are not from a table of this size.
        """
        return for_any_shape(self._answer(BEST).play.source.action_values, observations)

    def risks(self, observations: Observations) -> Floats:
        """Find the chance of losing this round after each action.

        Args:
            observations: One observation at the player's turn, or an array of them with any leading shape.

        Returns:
            For each observation, the chances after a pass and after a swap. They are NaN if these opponents never play
            in a way that leads to it.

        Raises:
            TooLargeError: If the table is too large to solve.
            InputError: If the observations are not from a table of this size.
        """
        return for_any_shape(self._answer(MYOPIC).play.source.action_values, observations)

    @progress_line()
    def _answer(self, builtin: Builtin) -> Agent:
        note_solver_use()
        return self._checked().solved(builtin)

    def _checked(self) -> Scorer:
        self._scorer.require_same_opponents(TURNS_BEFORE_A_QUESTION)
        return self._scorer
