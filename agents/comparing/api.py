"""The public functions that compare agents and methods."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.comparing.matrix import payoff_matrix
from agents.comparing.methods import agents_of, methods_of
from agents.comparing.opponents import by_trained_opponents
from agents.comparing.scoring import lead_of
from agents.comparing.tournament import Tournament
from agents.loading.table import chosen_in, public, set_table
from agents.progress import Progress, on_the_line
from agents.scoring.plan import Effort
from agents.scoring.scores import Comparison
from chase_env import Rules
from chase_env.errors import InputError


@public
def compare(
    a: Any,
    b: Any,
    vs: Any = None,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    precision: float | None = None,
    progress: Progress = on_the_line,
) -> Comparison:
    """Find how much more often one agent wins than another, against the same opponents.

    If the answer is sampled, both agents play the same deals, which makes its interval narrower.

    A list stands for a method, with one finished run for each seed. Its win rate is the interquartile mean of theirs,
    and the interval then covers the luck of the seeds. If that interval leaves out 0, one method is the better. A run
    that holds no policy has the score that it recorded, if that was against the same opponents under the same rules.

    Args:
        a: The first agent, which is anything that `evaluate` takes; or a list of one method's runs.
        b: The second agent, or a list of another method's runs.
        vs: The opponents: one agent for all the other seats, a list with one for each, or a `chase_env.Field`. By
            default they are those that the runs trained against, or else "threshold:6".
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        position: The agent's place in the first round: 0 acts first, and players - 1 deals. By default it is random.
        games: Count the wins in this many games, even where an exact answer is possible.
        seed: Fixes the deals of a sampled answer.
        precision: Where the answer must be sampled, go on until half of its interval's width is this small.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `Comparison`, whose `difference` is positive if `a` is the better. It names its opponents and its rules.

    Raises:
        InputError: If an argument is impossible, an agent cannot be loaded or fails, or `vs` is not given and the runs
            trained against different opponents.

    Example:
        >>> import agents
        >>> round(agents.compare("informed:7", "threshold:7").difference, 4)
        0.0292
    """
    sides = methods_of([a, b])
    if len(sides) != 2:
        listed = "; ".join(side.name for side in sides)
        raise InputError(f"compare takes two methods, and these are {len(sides)}: {listed}; list the runs of two")
    if vs is None:
        lineups = [lineup for lineup, _ in by_trained_opponents(sides)]
        vs = lineups[0]
        if len(lineups) > 1:
            raise InputError(
                f"the runs trained against different opponents, {vs.name} and {lineups[1].name}; "
                "name the opponents with vs="
            )
    agents = agents_of(sides)
    are_lists = [isinstance(side, list | tuple) for side in (a, b)]
    is_paired = len(agents) == 2 and not any(are_lists)
    effort = Effort(position=position, games=games, seed=seed, paired=is_paired, precision=precision)
    scorer = set_table(agents, vs, chosen_in(rules), effort, progress)
    return replace(lead_of(sides[0], sides[1], scorer, are_lists), vs=scorer.lineup.name, rules=scorer.rules)


@public
def tournament(
    agents: Sequence[Any] | Mapping[str, Any],
    against: Sequence[Any] | Mapping[str, Any] | None = None,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    precision: float | None = None,
    progress: Progress = on_the_line,
) -> Tournament:
    """Score each of several agents or methods against each of several opponents.

    Args:
        agents: The rows, as a list or as a dict by name. Each is anything that `evaluate` takes, or a method: a list
            of finished runs that differ only in their seed. A sweep's folder stands for its methods.
        against: The columns, as a list or as a dict by name. Each is a `vs` of `evaluate`, or a method, one of whose
            seeds is then drawn to fill the table. By default they are the agents themselves.
        rules: The table. By default it is the one that a trained agent was made for, or else five players.
        games: Count the wins in this many games for each cell, even where an exact answer is possible.
        seed: Fixes the deals of sampled scores.
        precision: Where a score must be sampled, go on until half of its interval's width is this small.
        progress: Called now and then with what is being done, and the share of it that is done.

    Returns:
        A `Tournament`, whose `win_rates` are the payoff matrix. `to_latex()` and `to_markdown()` print it.

    Raises:
        InputError: If an argument is impossible, or an agent cannot be loaded or fails.

    Example:
        >>> import agents
        >>> agents.tournament(["informed:7", "threshold:7"], against=["threshold:4", "threshold:8"]).win_rates.round(3)
        array([[0.248, 0.268],
               [0.239, 0.223]])
    """
    _require_entries("agents", agents)
    if against is not None:
        _require_entries("against", against)
    effort = Effort(games=games, seed=seed, precision=precision)
    return payoff_matrix(methods_of(agents), against, chosen_in(rules), effort, progress)


def _require_entries(argument: str, entries: Any) -> None:
    if not isinstance(entries, list | tuple | Mapping) or not len(entries):
        raise InputError(f"{argument} must be a list or a dict with one or more entries, got {reprlib.repr(entries)}")
