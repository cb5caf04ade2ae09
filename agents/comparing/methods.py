"""Scoring contenders at one table. A run that holds no policy has the score that it recorded there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.comparing.contenders import Contender, Group
from agents.loading.table_rules import rules_for
from agents.naming import either
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.recording.matching import points_against
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Point, Score
from chase_env import Rules
from chase_env.errors import InputError


def playing_agents(contenders: Sequence[Contender]) -> list[Agent]:
    """List those that can take a seat."""
    return [one.agent for one in contenders if not one.has_only_a_curve]


def rules_for_all(rows: Sequence[Group], lineups: Sequence[Lineup], chosen: Mapping[str, Any]) -> Rules:
    """Settle the one table at which every row meets every lineup."""
    agents = [member.agent for row in rows for member in row.members]
    return rules_for([*agents, *(member for lineup in lineups for member in lineup.members)], chosen)


def scores_of(contenders: Sequence[Contender], scorer: Scorer) -> list[Score]:
    # Recorded scores come first, so that a run that has none here is refused before any work.
    recorded = {
        one: last_point(one.agent, curve_against(one, scorer), scorer).score
        for one in contenders
        if one.has_only_a_curve
    }
    played = iter(scorer.scores(scorer.seat_all(playing_agents(contenders))))
    scores = [recorded[one] if one in recorded else next(played) for one in contenders]
    return [replace(score, vs=scorer.lineup.name, rules=scorer.rules) for score in scores]


def curve_against(contender: Contender, scorer: Scorer) -> list[Point]:
    spec = contender.agent.spec
    return points_against(spec.path, contender.record, scorer) if spec and contender.record else []


def last_point(run: Agent, curve: list[Point], scorer: Scorer) -> Point:
    """Return the last score that a run without a policy recorded against these opponents, under these rules."""
    position = scorer.plan.effort.position
    if position is None and curve:
        return curve[-1]
    where = f"{scorer.lineup.name} at {scorer.rules}" + ("" if position is None else f", from position {position}")
    raise InputError(f"{run.name} cannot take a seat: {run.why_no_seat}; and it recorded no score against {where}")


def single_agents(rows: Sequence[Group]) -> list[Agent]:
    """Return each row's one agent, for a job that seats them. A method, or a run without a policy, is refused."""
    for row in rows:
        if len(row.members) > 1:
            fix = either("against=", "--against")
            raise InputError(f"{row.name} is several runs, so it cannot take a seat; name the opponents with {fix}")
        if row.members[0].has_only_a_curve:
            row.members[0].agent.require_seat()
    return playing_agents([row.members[0] for row in rows])
