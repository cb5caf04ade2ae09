"""The public functions that compare agents and methods."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.comparing.contenders import list_methods
from agents.comparing.matrix import payoff_matrix
from agents.comparing.methods import playing_agents, rules_for_all, scores_of, single_agents
from agents.comparing.opponents import NoCommonOpponentsError, trained_opponents
from agents.comparing.tournament import Tournament
from agents.loading.load import load_lineup, load_lineups
from agents.loading.table_rules import chosen_in, takes_rules
from agents.policies.lineup import Lineup
from agents.progress import Progress, silent
from agents.scoring.intervals import difference_of
from agents.scoring.leads import lead
from agents.scoring.plan import Effort, make_plan
from agents.scoring.scorer import make_scorer
from agents.scoring.scores import Comparison
from agents.scoring.seeds import lead_over_seeds
from chase_env import Rules
from chase_env.errors import InputError


@takes_rules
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
    progress: Progress = silent,
) -> Comparison:
    """Find how much more often one agent wins than another, against the same opponents.

    If the answer is sampled, both agents play the same deals, which makes its interval narrower.

    A list stands for a method, with one run for each seed. Its win rate is the interquartile mean of theirs, and the
    interval then covers the luck of the seeds. If that interval leaves out 0, one method is the better. A run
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
    sides = list_methods([a, b])
    if len(sides) != 2:
        listed = "; ".join(side.name for side in sides)
        raise InputError(f"compare takes two methods, and these are {len(sides)}: {listed}; list the runs of two")
    everyone = [*sides[0].members, *sides[1].members]
    try:
        lineup = trained_opponents(everyone) if vs is None else load_lineup(vs)
    except NoCommonOpponentsError as error:
        raise InputError(f"{error}; name the opponents with vs=") from error
    rules = rules_for_all(sides, [lineup], chosen_in(rules))
    are_methods = [
        isinstance(named, list | tuple) or len(side.members) > 1 for named, side in zip((a, b), sides, strict=True)
    ]
    entrants = playing_agents(everyone)
    effort = Effort(position, games, seed, paired=not any(are_methods), precision=precision)
    scorer = make_scorer(make_plan(rules, lineup, effort, entrants), lineup, progress)
    if any(are_methods):
        scores = scores_of(everyone, scorer)
        first, second = scores[: len(sides[0].members)], scores[len(sides[0].members) :]
        result = lead_over_seeds(first if are_methods[0] else first[0], second if are_methods[1] else second[0])
    elif len(entrants) == 2:
        result = lead(scorer, *scorer.seat_all(entrants))
    else:
        result = difference_of(*scores_of(everyone, scorer))
    return replace(result, vs=scorer.lineup.name, rules=rules)


@takes_rules
def tournament(
    agents: Sequence[Any] | Mapping[str, Any],
    against: Sequence[Any] | Mapping[str, Any] | None = None,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    precision: float | None = None,
    progress: Progress = silent,
) -> Tournament:
    """Score each of several agents or methods against each of several opponents.

    Args:
        agents: The rows, as a list or as a dict by name. Each is anything that `evaluate` takes, or a method: a list
            of runs that differ only in their seed. A sweep's folder stands for its methods.
        against: The columns, as a list or as a dict by name. Each is a `vs` of `evaluate`. By default they are the
            agents themselves.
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
    for name, named in {"agents": agents, "against": agents if against is None else against}.items():
        if not isinstance(named, list | tuple | Mapping) or not len(named):
            raise InputError(f"{name} must be a list or a dict with one or more entries, got {reprlib.repr(named)}")
    rows = list_methods(agents)
    titles = [str(key) for key in against] if isinstance(against, Mapping) else None
    if against is None:
        lineups = [Lineup("alike", (agent,)) for agent in single_agents(rows)]
        titles = [row.name for row in rows]
    else:
        lineups = load_lineups(against.values() if isinstance(against, Mapping) else against)
    rules = rules_for_all(rows, lineups, chosen_in(rules))
    return payoff_matrix(rows, lineups, rules, Effort(games=games, seed=seed, precision=precision), progress, titles)
