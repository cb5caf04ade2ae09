"""Win rates and exploitability."""

import reprlib
from collections.abc import Sequence
from typing import Any

from agents.loading.load import load, load_lineup
from agents.loading.table import chosen_in, public, rules_for, set_table
from agents.policies.lineup import DEFAULT_OPPONENT, Lineup, split_vs
from agents.progress import Progress, on_the_line
from agents.scoring.limits import refuse
from agents.scoring.plan import Effort, ScoringPlan
from agents.scoring.scorer import Scorer, exploitability_of, seat_opponents
from agents.scoring.scores import Score
from chase_env import Rules
from chase_env.errors import InputError


@public
def evaluate(
    agent: Any,
    vs: Any = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    solve_best: bool = False,
    precision: float | None = None,
    progress: Progress = on_the_line,
) -> Score:
    """Find how often an agent wins: exactly if that is possible, and otherwise by playing games.

    A score is sampled if the table is too large to solve, or if the agent tosses coins or remembers earlier turns.
    The result says which it is, and why.

    Args:
        agent: A name such as "threshold:7", a run folder, a function of an observation, a policy, or a live
            Stable-Baselines3 model. An object with `act(observation)` serves too. For a bare network, see `as_policy`.
        vs: The opponents: one agent for all the other seats, a list with one for each, or a `chase_env.Field`.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        position: The agent's place in the first round: 0 acts first, and players - 1 deals. By default it is random.
        games: Count the wins in this many games, even where an exact answer is possible.
        seed: Fixes the deals of a sampled score.
        solve_best: Solve for perfect play even where that takes long, as at nine or ten players. Knowing it makes a
            good agent's sampled score about ten times as precise.
        precision: If the score must be sampled, go on until half of its interval's width is this small, such as 0.0001.
            It takes the sharpest method that the table allows, where `games` only counts wins.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `Score`, whose `win_rate` is from 0 to 1.

    Raises:
        InputError: If an argument is impossible, or an agent cannot be loaded or fails.

    Example:
        >>> import agents
        >>> from chase_env import Rules, decode
        >>> agents.evaluate("threshold:7")
        <Score 20.416% against threshold:6 at 5 players, 3 counters (exact)>
        >>> score = agents.evaluate(lambda obs: decode(obs).card <= 7, rules=Rules(players=3))
        >>> round(score.win_rate, 4), score.method
        (0.3484, 'exact')
    """
    loaded = load(agent)
    effort = Effort(position=position, games=games, seed=seed, solve_best=bool(solve_best), precision=precision)
    scorer = set_table([loaded], vs, chosen_in(rules), effort, progress)
    return scorer.score(scorer.seat(loaded))


@public
def exact_win_rate(policy: Any, opponents: Any, rules: Rules | None = None, position: int | None = None) -> float:
    """Find a policy's true chance of winning. Unlike `evaluate`, this never samples.

    Args:
        policy: Any agent whose choice depends on the observation alone.
        opponents: One agent for all the other seats, a list with one for each, or a `chase_env.Field`.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        position: The agent's place in the first round: 0 acts first, and players - 1 deals. By default it is random.

    Returns:
        The win rate, from 0 to 1.

    Raises:
        TooLargeError: If the table is too large to solve, or the policy tosses coins or remembers.
        InputError: If an argument is impossible, or an agent cannot be loaded or fails.

    Example:
        >>> import agents
        >>> round(agents.exact_win_rate("best", "threshold:6"), 4)
        0.2394
    """
    agent = load(policy)
    scorer = set_table([agent], opponents, chosen_in(rules), Effort(position))
    return scorer.win_rates([scorer.seat(agent)], position)[0]


@public
def exploitability(policy: Any, rules: Rules | None = None, progress: Progress = on_the_line) -> float:
    """Find how much a perfect player would gain at a table where everyone else plays one policy.

    Args:
        policy: Any agent whose choice depends on the observation alone.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        The perfect player's win rate, less the fair share of 1 / players. It is 0 for an equilibrium.

    Raises:
        TooLargeError: If the table is too large to solve.
        InputError: If an argument is impossible, or an agent cannot be loaded or fails.

    Example:
        >>> import agents
        >>> round(agents.exploitability("threshold:6"), 4)
        0.0394
    """
    if split_vs(policy)[0] != "alike":
        raise InputError("exploitability is of one policy at every seat; for a policy a seat, use nash_conv")
    agent = load(policy)
    return exploitability_of(agent, rules_for([agent], chosen_in(rules)), progress)


@public
def nash_conv(policies: Sequence[Any], rules: Rules | None = None, progress: Progress = on_the_line) -> float:
    """Find how far a table of different policies is from a Nash equilibrium.

    Args:
        policies: A list with one agent for each seat, in the order of play.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        The win rate that each seat would gain if it alone changed to perfect play, summed over the seats.

    Raises:
        TooLargeError: If the table is too large to solve.
        InputError: If there is not one policy for each seat, or one cannot be loaded or fails.

    Example:
        >>> import agents
        >>> from chase_env import Rules
        >>> round(agents.nash_conv(["informed:7", "threshold:6", "random"], Rules(players=3)), 3)
        0.322
    """
    if split_vs(policies)[0] != "seats":
        raise InputError(f"nash_conv takes a list with one policy for each seat, got {reprlib.repr(policies)}")
    everyone = load_lineup(policies)
    rules = rules_for(everyone.members, chosen_in(rules))
    if len(policies) != rules.players:
        raise InputError(
            f"a table of {rules.players} needs {rules.players} policies, one a seat, got {len(policies)}; "
            "name one for each, or give rules with that many players"
        )
    for others in _each_seats_opponents(everyone):
        refuse(ScoringPlan(rules, others).why_not("response", "nash_conv"))
    lineups = _each_seats_opponents(seat_opponents(everyone, rules, progress))
    optima = {
        others: Scorer(ScoringPlan(rules, others), others, progress).optimum() for others in dict.fromkeys(lineups)
    }
    return sum(optima[others] for others in lineups) - 1  # As they play now, the seats' win rates add up to one.


def _each_seats_opponents(everyone: Lineup) -> list[Lineup]:
    seats = everyone.members
    return [Lineup("seats", seats[seat + 1 :] + seats[:seat]) for seat in range(len(seats))]
