"""The public function that explains an agent."""

from collections.abc import Mapping
from typing import Any

from agents.explaining.lessons import Explanation, explanation_of
from agents.loading.load import load
from agents.loading.table import chosen_in, public, set_table
from agents.naming import option
from agents.policies.agent import Agent
from agents.policies.lineup import DEFAULT_OPPONENT
from agents.progress import Progress, on_the_line
from agents.scoring.headroom import HeadroomScale
from agents.scoring.plan import Effort
from chase_env import Rules
from chase_env.game.rules import whole_number

MOST_LESSONS = 20


@public
def explain(
    agent: Any,
    vs: Any = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    seed: int = 0,
    lessons: int = 3,
    *,
    progress: Progress = on_the_line,
) -> Explanation:
    """Name the few habits that cost an agent most, and prove each by the win rate after it.

    The win rates are exact wherever the agent's is. Elsewhere a lesson counts only if it surely wins more on the same
    deals.

    Args:
        agent: Anything that `evaluate` takes.
        vs: The opponents: one agent for all the other seats, a list with one for each, or a `chase_env.Field`.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        seed: Fixes the deals of sampled games.
        lessons: The most lessons to give, from 1 to 20.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        An `Explanation`. Print it to read the lessons.

    Raises:
        InputError: If an argument is impossible, or an agent cannot be loaded or fails.

    Example:
        >>> import agents
        >>> lesson = agents.explain("threshold:7").lessons[0]
        >>> lesson.text, round(lesson.win_rate, 4)
        ('Pass if you gave away a lower card than you hold.', 0.2334)
        >>> lesson.action, lesson.code
        (0, '0 < view.lowest_given < view.card')
    """
    return explain_under(load(agent), vs, chosen_in(rules), Effort(seed=seed), lessons, progress)


def explain_under(
    agent: Agent, vs: Any, chosen: Mapping[str, Any], effort: Effort, lessons: int, progress: Progress
) -> Explanation:
    """Do what `explain` does, with only the `chosen` fields of the rules given."""
    lessons = whole_number(option("lessons"), lessons, 1, MOST_LESSONS)
    scorer = set_table([agent], vs, chosen, effort._replace(asks_again=True), progress)
    scorer = scorer.solving_best(scorer.plan.best_takes_seconds)
    return explanation_of(scorer.seat(agent), HeadroomScale(scorer), lessons)
