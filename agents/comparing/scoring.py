"""Scoring methods at one table. A run that holds no policy has the score that it recorded there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agents.comparing.methods import Method
from agents.naming import option
from agents.policies.agent import Agent
from agents.recording.matching import points_against
from agents.runs.record import Record
from agents.scoring.headroom import Scale
from agents.scoring.intervals import difference_of
from agents.scoring.leads import lead
from agents.scoring.scorer import Scorer
from agents.scoring.scores import Comparison, Point, Result, Score, result_at
from agents.scoring.seeds import lead_over_seeds, score_over_seeds
from chase_env.errors import InputError


class Scored(NamedTuple):
    """A method at one table, with an entry in each list for each of its seeds."""

    method: Method
    agents: list[Agent]  # As they were seated.
    scores: list[Score]

    @property
    def score(self) -> Score:
        return self.scores[0] if len(self.scores) == 1 else score_over_seeds(self.scores)

    def curves(self, scorer: Scorer) -> list[list[Point]]:
        """Return each run's curve against the table's opponents. It is empty if the run has none."""
        runs = zip(self.method.agents, self.method.records, strict=False)
        return [points_against(agent.spec.path, record, scorer) for agent, record in runs if agent.spec]

    def results(self, scale: Scale) -> list[Result]:
        """Add each seed's headroom."""
        if not self.method.records or not any(agent.only_has_a_score for agent in self.agents):
            return [*map(scale.result, self.agents, self.scores)]
        ends = zip(self.agents, self.scores, self.curves(scale.scorer), strict=True)
        return [
            replace(result_at(curve[-1], agent.name, scale.yardsticks), vs=scale.scorer.lineup.name)
            if agent.only_has_a_score
            else scale.result(agent, score)
            for agent, score, curve in ends
        ]


def score_methods(methods: Sequence[Method], scorer: Scorer) -> list[Scored]:
    """Score every seed of each method. `eval`, `compare`, `tournament`, `report` and `sweep` all do so here."""
    # Recorded scores come first, so that a run that has none here is refused before any work.
    scores = {
        agent: _recorded_score(agent, record, scorer)
        for method in methods
        for agent, record in zip(method.agents, method.records, strict=False)
        if agent.only_has_a_score
    }
    playing = [agent for method in methods for agent in method.agents if agent not in scores]
    seated = dict(zip(playing, scorer.seat_all(playing), strict=True))
    scores |= zip(seated, scorer.scores([*seated.values()]), strict=True)
    return [
        Scored(one, [seated.get(agent, agent) for agent in one.agents], [*map(scores.__getitem__, one.agents)])
        for one in methods
    ]


def _recorded_score(run: Agent, record: Record, scorer: Scorer) -> Score:
    """Return the last score of a run without a policy, if that answers the question that is asked now."""
    effort = scorer.plan.effort
    curve = points_against(run.spec.path, record, scorer) if run.spec else []
    low, high = (curve and curve[-1].score.interval) or (0, 0)
    unmet = {
        "position": effort.position is not None,
        "games": effort.games is not None,
        "precision": effort.precision is not None and high - low > 2 * effort.precision,
        "greedy": run.greedy,
    }
    if not curve or any(unmet.values()):
        asked = "".join(f", with that {option(name)}" for name, is_unmet in unmet.items() if is_unmet)
        raise InputError(
            f"{run.name} cannot take a seat: {run.why_no_seat}; "
            f"and it recorded no score against {scorer.lineup.name} at {scorer.rules}{asked}"
        )
    return replace(curve[-1].score, vs=scorer.lineup.name, rules=scorer.rules)


def lead_of(first: Method, second: Method, scorer: Scorer, are_lists: Sequence[bool] = (False, False)) -> Comparison:
    """Compare two methods over their seeds, or two agents on the same deals. A list of one run is a method too."""
    sides = first, second
    over_seeds = [is_a_list or len(side.agents) > 1 for side, is_a_list in zip(sides, are_lists, strict=True)]
    agents = [*first.agents, *second.agents]
    if not any(over_seeds) and not any(side.records and side.agents[0].only_has_a_score for side in sides):
        return lead(scorer, *scorer.seat_all(agents))
    scored = score_methods(sides, scorer)
    if any(over_seeds):
        return lead_over_seeds(
            *(one.scores if flag else one.score for one, flag in zip(scored, over_seeds, strict=True))
        )
    return difference_of(*(one.score for one in scored))
