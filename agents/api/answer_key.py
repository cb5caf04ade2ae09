"""The solver's answers about one table, for a program that asks many questions."""

import sys
from collections.abc import Sequence
from typing import Any

from agents.api.scoring import load_table
from agents.evaluation.evaluator import Evaluator
from agents.exact.round import Floats
from agents.loading.load import load
from agents.loading.snapshot import Snapshot
from agents.progress import Progress, silent
from chase_env import Policy, Rules
from chase_env.game.observation import Observations

SOLVER_USED = "agents.solver_used"  # An audit event, raised when the solver's choices or values are handed out.


def with_copied_opponents(live: Evaluator) -> Evaluator:
    """So that answers stay true while the user goes on training an opponent."""
    return Evaluator(live.plan, live.lineup.map(lambda one: Snapshot(one, live.rules).recall()), live.progress)


class AnswerKey:
    """The truth about one seat at a table of `opponents`: one for all, or a list with one for each other seat.

    A `position` is the player's place in the first round: 0 acts first, and None is uniform. The key keeps a copy of
    the opponents as they are now. If it cannot, and they change, it raises a ValueError. Nothing is ever sampled:
    past the limits, it raises TooLargeError.
    """

    def __init__(self, rules: Rules | None, opponents: Any, progress: Progress = silent) -> None:
        self._evaluator = with_copied_opponents(load_table([], opponents, rules, progress)[0])
        self.rules = self._evaluator.rules
        self.opponents = self._evaluator.lineup.policies

    def win_rate(self, policy: Any, position: int | None = None) -> float:
        return self.win_rates([policy], position)[0]

    def win_rates(self, policies: Sequence[Any], position: int | None = None) -> list[float]:
        """Several policies share the work that depends on the opponents alone."""
        return self._evaluator.win_rates([self._evaluator.seat(load(policy)) for policy in policies], position)

    def optimum(self, position: int | None = None) -> float:
        """The win rate of `best`."""
        return self._evaluator.optimum(position)

    def exploitability(self) -> float:
        """How far `best` gets above a fair share against these opponents."""
        return self.optimum() - 1 / self.rules.players

    @property
    def best(self) -> Policy:
        """The policy that wins most."""
        return self._answer("best")

    @property
    def myopic(self) -> Policy:
        """The policy that is least likely to lose each round."""
        return self._answer("myopic")

    def chances(self, observations: Observations) -> Floats:
        """[batch, action]: the chance of winning after a pass and after a swap, then playing `best`.

        NaN at a turn that these opponents never bring about.
        """
        with self._evaluator.probing():
            return self._answer("best").action_values(observations)

    def risks(self, observations: Observations) -> Floats:
        """[batch, action]: the chance of losing this round's showdown after a pass and after a swap. NaN likewise."""
        with self._evaluator.probing():
            return self._answer("myopic").action_values(observations)

    def _answer(self, word: str) -> Any:
        sys.audit(SOLVER_USED)
        return self._evaluator.solved(word).policy
